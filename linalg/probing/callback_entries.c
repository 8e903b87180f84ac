/* Giving a callback its entries, from its pattern or its grid. */
#include "linalg/probing/callback_entries.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/array.h"
#include "linalg/operator/callback.h"
#include "linalg/operator/probe.h"
#include "linalg/operator/vector.h"
#include "linalg/probing/coloured_products.h"
#include "linalg/sparse/csr_transfer.h"
#include "linalg/sparse/pattern.h"

typedef struct grid {
  int ndim;
  int64_t shape[KR_MAX_NDIM], reach[KR_MAX_NDIM];
} grid;

/* A grid, or else a coloured pattern whose arrays are in `indices`. */
typedef struct kr_structure {
  grid grid;
  kr_colouring colouring;
  int32_t indices[];
} kr_structure;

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

static kr_status probe_grid(kr_operator *op, const grid *g) {
  static const form forms[] = {{false, false}, {false, true}, {true, false}, {true, true}};
  int64_t wrong_row = INT64_MAX;
  for (int k = 0; k < (g->ndim > 1 ? 4 : 2) && wrong_row >= 0; k++) {
    KR_TRY(try_form(op, g, forms[k], &wrong_row));
  }
  return wrong_row < 0 ? KR_OK
         : wrong_row == INT64_MAX
             ? refuse_colours()
             : refuse_entries(g->ndim > 1 ? "the stencil's reach (are the axes in order?)"
                                          : "the stencil's reach",
                              wrong_row);
}

static kr_status find_entries(kr_operator *op, const kr_structure *structure) {
  if (!structure->colouring.of_column) {
    return probe_grid(op, &structure->grid);
  }
  int64_t wrong_row = -1;
  KR_TRY(probe(op, &structure->colouring, &wrong_row));
  return wrong_row < 0 ? KR_OK : refuse_entries("the pattern", wrong_row);
}

/* The operator keeps the structure if it gives the entries. Otherwise it is freed. */
static kr_status adopt(kr_operator *op, kr_structure *structure) {
  kr_probing_state *state = kr_probing_state_of(op);
  const kr_status status = find_entries(op, structure);
  free(status == KR_OK ? state->structure : structure);
  state->structure = status == KR_OK ? structure : state->structure;
  return status;
}

static kr_status copy_colouring(const kr_colouring *colouring, kr_structure **out) {
  const kr_device_csr *pattern = &colouring->pattern;
  const size_t counts[] = {(size_t)pattern->rows + 1, (size_t)pattern->nonzeros,
                           (size_t)pattern->cols};
  KR_TRY(kr_host_allocate(1, sizeof **out + (counts[0] + counts[1] + counts[2]) * sizeof(int32_t),
                          (void **)out));
  kr_colouring *copy = &(*out)->colouring;
  *copy = *colouring;
  int32_t **const arrays[] = {&copy->pattern.row_ptr, &copy->pattern.col_idx, &copy->of_column};
  int32_t *next = (*out)->indices;
  for (int k = 0; k < 3; next += counts[k++]) {
    *arrays[k] = counts[k] > 0 ? memcpy(next, *arrays[k], counts[k] * sizeof *next) : next;
  }
  return KR_OK;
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

  kr_structure *structure = NULL;
  KR_TRY(copy_colouring(&colouring, &structure));
  kr_arena_end(&on_cpu);
  return adopt(op, structure);
}

kr_status kr_operator_set_pattern(kr_operator *op, const kr_sparse *pattern) {
  return kr_prefix_error(__func__, set_pattern(op, pattern));
}

static kr_status set_grid(kr_operator *op, int ndim, const int64_t *shape, const int64_t *reach) {
  KR_TRY(check_callback(op));
  kr_array points;
  KR_TRY(kr_array_describe(NULL, op->info.dtype, ndim, shape, KR_C_ORDER, &points));
  KR_REQUIRE(op->is_square && kr_element_count(&points) == op->info.rows && op->info.rows > 0,
             "the grid has %" PRId64 " points, but the operator is %" PRId64 "x%" PRId64,
             kr_element_count(&points), op->info.rows, op->info.cols);
  KR_REQUIRE(reach || ndim == 0, "the reach is null");
  grid g = {.ndim = ndim};
  for (int axis = 0; axis < ndim; axis++) {
    KR_REQUIRE(reach[axis] >= 0, "a reach is %" PRId64 "; it cannot be negative", reach[axis]);
    g.shape[axis] = shape[axis];
    g.reach[axis] = reach[axis];
  }

  kr_structure *structure = NULL;
  KR_TRY(kr_host_allocate(1, sizeof *structure, (void **)&structure));
  structure->grid = g;
  return adopt(op, structure);
}

kr_status kr_operator_set_grid(kr_operator *op, int ndim, const int64_t *shape,
                               const int64_t *reach) {
  return kr_prefix_error(__func__, set_grid(op, ndim, shape, reach));
}

/* Repeats the check that the entries passed when they were found. */
static kr_status compare_product(kr_operator *op, void *u, void *image, bool *agrees) {
  const kr_dtype dtype = op->info.dtype;
  const kr_matvec a = kr_matvec_of(op, dtype);
  KR_TRY(kr_vector_randomize(op->context, (kr_space){dtype, op->info.cols}, KR_CHECK_SEED, u));
  KR_TRY(kr_matvec_apply(&a, u, image));

  const kr_row_task task = {KR_ROWS_COMPARE,
                            {dtype, .rows = op->info.rows},
                            .matrix = op->sparse_entries->matrix,
                            .dtype = dtype,
                            .in = u,
                            .b = image};
  kr_row_extremes found;
  KR_TRY(KR_BACKEND(op->context, sparse.row_task, &task, &found));
  *agrees = found.of[KR_CONTRAST] <= 2 * kr_probe_tolerance(dtype);
  return KR_OK;
}

static kr_status update_entries(kr_operator *op, kr_probing_state *state) {
  const int64_t bytes = kr_aligned_bytes(
      kr_space_bytes((kr_space){op->info.dtype, kr_max(op->info.rows, op->info.cols)}));
  kr_scratch_lease lease;
  bool agrees = false;
  KR_TRY(kr_scratch_acquire(op->context, &state->vectors, 2 * bytes, &lease));
  char *vectors = lease.block.data;
  KR_TRY(kr_scratch_release(op->context, &lease,
                            compare_product(op, vectors, vectors + bytes, &agrees)));
  return agrees ? KR_OK
                : kr_prefix_error("the callback has changed", find_entries(op, state->structure));
}

kr_status kr_callback_update_entries(kr_operator *op) {
  kr_probing_state *state = kr_probing_state_of(op);
  if (!state->structure || op->info.rows == 0) {
    return KR_OK;
  }
  pthread_mutex_lock(&state->lock);
  const kr_status status = update_entries(op, state);
  pthread_mutex_unlock(&state->lock);
  return status;
}
