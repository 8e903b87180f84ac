/* kr_operator_stencil. On several ranks each slab's rows are written out as a distributed matrix.
 */
#include "linalg/sparse/stencil.h"
#include "linalg/csr/device_csr.h"
#include "linalg/distributed/matrix.h"

static kr_status check_ranks_agree(kr_context *context, const kr_stencil *s) {
  double ends = 0; /* as digits */
  for (int axis = 0; axis < s->ndim; axis++) {
    ends = 100 * ends + 10 * s->boundary[axis][0] + s->boundary[axis][1];
  }
  const kr_named_value values[] = {{"ndim", s->ndim},
                                   {"shape[1]", s->ndim > 1 ? (double)s->shape[1] : 0},
                                   {"shape[2]", s->ndim > 2 ? (double)s->shape[2] : 0},
                                   {"their boundaries", ends}};
  return kr_check_same_on_ranks(context, values, sizeof values / sizeof *values);
}

/* The point of the whole grid that an offset reads from `at`, or -1 for none. */
static int64_t neighbour_of(const kr_stencil *whole, const int64_t *at, const int32_t *offset) {
  int64_t point = 0;
  for (int axis = 0; axis < whole->ndim && axis < 3 && point >= 0; axis++) {
    const int64_t folded = kr_stencil_fold(whole, axis, at[axis] + offset[axis]);
    point = folded < 0 ? -1 : point * whole->shape[axis] + folded;
  }
  return point;
}

typedef struct listing {
  int64_t points;
  int32_t *starts, *picks;
  int64_t *columns;
} listing;

static void list_rows(const kr_stencil *whole, int64_t first_layer, const listing *l) {
  const bool is_constant = whole->coefficients.ndim == 1;
  int64_t at[3] = {first_layer, 0, 0};
  for (int32_t row = 0, count = 0; row < l->points; l->starts[++row] = count) {
    for (int32_t k = 0; k < whole->count; k++) {
      l->columns[count] = neighbour_of(whole, at, whole->offsets + (int64_t)k * whole->ndim);
      l->picks[count] = is_constant ? k : k * (int32_t)l->points + row;
      count += l->columns[count] >= 0;
    }
    int axis = whole->ndim - 1;
    while (++at[axis] == whole->shape[axis] && axis > 0) {
      at[axis--] = 0;
    }
  }
}

static kr_status write_out(kr_context *context, const kr_stencil *slab, int64_t points,
                           kr_operator **out) {
  kr_budget budget = {.context = context};
  KR_SCOPED_ARENA(scratch, &budget);
  kr_columns_map layers;
  KR_TRY(check_ranks_agree(context, slab));
  KR_TRY(kr_columns_map_create(&scratch, slab->shape[0], &layers));
  kr_stencil whole = *slab;
  whole.shape[0] = layers.starts[layers.ranks];
  KR_REQUIRE(whole.shape[0] > 0, "shape[0] is 0 on every rank");

  listing l = {.points = points};
  KR_TRY(kr_check_csr_size(points * slab->count));
  KR_TRY(KR_ARENA_ALLOC(&scratch, l.starts, points + 1));
  KR_TRY(KR_ARENA_ALLOC(&scratch, l.picks, points * slab->count));
  KR_TRY(KR_ARENA_ALLOC(&scratch, l.columns, points * slab->count));
  list_rows(&whole, kr_first_column(&layers), &l);

  kr_sparse rows = {KR_CSR, slab->symmetry, .rows = points, .cols = 1};
  for (int axis = 0; axis < whole.ndim; axis++) {
    rows.cols *= whole.shape[axis];
  }
  rows.row_index = kr_array_vector(NULL, l.starts, KR_I32, points + 1);
  rows.col_index = kr_array_vector(NULL, l.columns, KR_I64, l.starts[points]);
  rows.values =
      kr_array_vector(NULL, &(kr_complex){0, 0}, slab->coefficients.dtype, l.starts[points]);
  rows.values.strides[0] = 0;
  return kr_distributed_build(context, &rows, points,
                              &(kr_value_source){&slab->coefficients, l.picks}, out);
}

static kr_status build(kr_context *context, const kr_stencil *stencil, kr_operator **out) {
  int64_t points = 0;
  KR_TRY(kr_check_stencil(stencil, kr_ranks_of(context) != NULL, &points));
  return (kr_ranks_of(context) ? write_out : kr_stencil_build)(context, stencil, points, out);
}

kr_status kr_operator_stencil(kr_context *context, const kr_stencil *stencil, kr_operator **out) {
  KR_RETURN_JOINT_OPERATOR(context, out, build(context, stencil, out));
}
