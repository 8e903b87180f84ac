/* Giving a callback its entries, from its pattern or its grid. */
#include <inttypes.h>
#include <stdlib.h>

#include "linalg/array/array.h"
#include "linalg/operator/callback.h"
#include "linalg/probing/coloured_products.h"
#include "linalg/sparse/csr_transfer.h"
#include "linalg/sparse/pattern.h"

static kr_status check_callback(const kr_operator *op) {
  KR_TRY(kr_check_is_callback(op));
  if (op->context->ranks) {
    return KR_FAIL(KR_UNSUPPORTED, "probing does not span ranks; give the diagonal instead");
  }
  return kr_check_csr_size(kr_max(op->info.rows, op->info.cols));
}

/* Gives the operator its entries, unless it finds a wrong row. */
static kr_status probe(kr_operator *op, const kr_colouring *colouring, int64_t *wrong_row) {
  kr_budget budget = {.context = op->context};
  KR_SCOPED_DEVICE_ARENA(arena, &budget, op->context);
  KR_SCOPED_ARENA(payer, &budget);
  kr_device_csr entries;
  KR_TRY(kr_recover_entries(&arena, op, colouring, &entries, wrong_row));
  if (*wrong_row >= 0) {
    return KR_OK;
  }
  kr_operator *stored = NULL;
  const kr_adoption how = {op->info.dtype, KR_LAYOUT_LEAN, &payer};
  KR_TRY(kr_operator_finish(kr_operator_adopt_csr(&arena, &entries, how, &stored), &stored));
  kr_operator_destroy(op->sparse_entries);
  op->sparse_entries = stored;
  op->has_entries = true;
  op->info.nonzeros = stored->info.nonzeros;
  op->version++;
  return KR_OK;
}

static kr_status refuse_entries(const char *given, int64_t row) {
  return KR_FAIL(KR_INVALID_ARGUMENT,
                 "row %" PRId64
                 " (counting from 1) has entries outside %s, or is not linear, or is "
                 "not finite",
                 row + 1, given);
}

static kr_status refuse_colours(void) {
  return KR_FAIL(KR_UNSUPPORTED, "the rows are so long that it would take over %d products",
                 KR_MAX_COLOURS);
}

static kr_status set_pattern(kr_operator *op, const kr_sparse *given) {
  KR_TRY(check_callback(op));
  KR_REQUIRE(given, "the pattern is null");
  KR_REQUIRE(given->rows == op->info.rows && given->cols == op->info.cols,
             "the pattern is %" PRId64 "x%" PRId64 ", but the operator is %" PRId64 "x%" PRId64,
             given->rows, given->cols, op->info.rows, op->info.cols);
  kr_sparse with_values = *given;
  const kr_array *indices = given->format == KR_CSC ? &given->row_index : &given->col_index;
  with_values.values = (kr_array){&(double){1}, NULL, KR_F64, 1, .shape = {indices->shape[0]}};

  kr_budget budget = {.context = op->context};
  KR_SCOPED_ARENA(arena, &budget);
  KR_SCOPED_DEVICE_ARENA(on_cpu, &budget, kr_context_resolve(NULL));
  kr_pattern pattern;
  KR_TRY(kr_pattern_of(&on_cpu, &with_values, &pattern));
  kr_colouring colouring = {.pattern = pattern.csr};
  KR_TRY(kr_colour_pattern(&arena, &colouring));
  KR_TRY(colouring.count > KR_MAX_COLOURS ? refuse_colours() : KR_OK);

  int64_t wrong_row = -1;
  KR_TRY(probe(op, &colouring, &wrong_row));
  return wrong_row < 0 ? KR_OK : refuse_entries("the pattern", wrong_row);
}

kr_status kr_operator_set_pattern(kr_operator *op, const kr_sparse *pattern) {
  return kr_prefix_error(__func__, set_pattern(op, pattern));
}

typedef struct grid {
  int ndim;
  const int64_t *shape, *reach;
} grid;

/* The forms of stencil that are tried, from the one with the fewest offsets on. */
typedef struct form {
  bool has_corners; /* it may step along several axes at once */
  bool wraps;
} form;

static int compare(const void *a, const void *b) {
  return (*(const int32_t *)a > *(const int32_t *)b) - (*(const int32_t *)a < *(const int32_t *)b);
}

static void sort_and_merge(int32_t *offsets, int32_t *count) {
  qsort(offsets, (size_t)*count, sizeof *offsets, compare);
  int32_t kept = 1;
  for (int32_t k = 1; k < *count; k++) {
    offsets[kept] = offsets[k];
    kept += offsets[k] != offsets[kept - 1];
  }
  *count = kept;
}

/* Adds each step along an axis to each offset so far or, without corners, to zero alone. */
static kr_status add_axis(kr_arena *arena, const grid *g, form f, int axis, int64_t stride,
                          kr_colouring *out) {
  const int64_t n = g->shape[axis];
  const int64_t reach = kr_min(kr_min(g->reach[axis], n - 1), KR_MAX_COLOURS);
  const int32_t bases = f.has_corners ? out->offset_count : 1;
  int32_t *offsets = out->offsets;
  KR_TRY(kr_arena_resize(arena, out->offset_count + 4 * reach * bases, sizeof *offsets,
                         (void **)&offsets));
  out->offsets = offsets;
  for (int32_t k = 0; k < bases; k++) {
    for (int64_t step = -reach; step <= reach; step++) {
      const int64_t base = f.has_corners ? offsets[k] : 0;
      const int64_t around = step < 0 ? step + n : step - n;
      for (int way = 0; step != 0 && way <= f.wraps; way++) {
        offsets[out->offset_count++] = (int32_t)(base + stride * (way ? around : step));
      }
    }
  }
  sort_and_merge(offsets, &out->offset_count);
  return KR_OK;
}

/* `*wrong_row` is unchanged if the form would take too many products. */
static kr_status try_form(kr_operator *op, const grid *g, form f, int64_t *wrong_row) {
  kr_budget budget = {.context = op->context};
  KR_SCOPED_ARENA(arena, &budget);
  int32_t *zero = NULL;
  KR_TRY(KR_ARENA_ALLOC(&arena, zero, 1));
  kr_colouring colouring = {.offset_count = 1, .offsets = zero};
  int64_t stride = 1;
  for (int axis = g->ndim - 1; axis >= 0; stride *= g->shape[axis--]) {
    KR_TRY(add_axis(&arena, g, f, axis, stride, &colouring));
    if (colouring.offset_count > 2 * KR_MAX_COLOURS) {
      return KR_OK;
    }
  }
  kr_colour_offsets((int32_t)op->info.cols, &colouring);
  return colouring.count > KR_MAX_COLOURS ? KR_OK : probe(op, &colouring, wrong_row);
}

static kr_status set_grid(kr_operator *op, const grid *g) {
  KR_TRY(check_callback(op));
  kr_array points;
  KR_TRY(kr_array_describe(NULL, op->info.dtype, g->ndim, g->shape, KR_C_ORDER, &points));
  KR_REQUIRE(op->is_square && kr_element_count(&points) == op->info.rows && op->info.rows > 0,
             "the grid has shape %s, but the operator is %" PRId64 "x%" PRId64,
             kr_format_shape(&points).text, op->info.rows, op->info.cols);
  KR_REQUIRE(g->reach || g->ndim == 0, "the reach is null");
  for (int axis = 0; axis < g->ndim; axis++) {
    KR_REQUIRE(g->reach[axis] >= 0, "a reach is %" PRId64 "; it cannot be negative",
               g->reach[axis]);
  }

  static const form forms[] = {{false, false}, {false, true}, {true, false}, {true, true}};
  int64_t wrong_row = INT64_MAX;
  for (int k = 0; k < (g->ndim > 1 ? 4 : 2) && wrong_row >= 0; k++) {
    KR_TRY(try_form(op, g, forms[k], &wrong_row));
  }
  return wrong_row < 0            ? KR_OK
         : wrong_row == INT64_MAX ? refuse_colours()
                                  : refuse_entries("the stencil's reach", wrong_row);
}

kr_status kr_operator_set_grid(kr_operator *op, int ndim, const int64_t *shape,
                               const int64_t *reach) {
  return kr_prefix_error(__func__, set_grid(op, &(grid){ndim, shape, reach}));
}
