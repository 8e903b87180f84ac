#include "linalg/probing/coloured_products.h"

#include "linalg/array/array.h"
#include "linalg/operator/probe.h"
#include "linalg/operator/vector.h"

/* Greedy, in the order of the columns. */
kr_status kr_colour_pattern(kr_arena *arena, kr_colouring *colouring) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const kr_device_csr *a = &colouring->pattern;
  kr_device_csr columns;
  int32_t *barred_for = NULL; /* by colour: the last column that could not have it */
  KR_TRY(kr_device_csr_adjoint(&scratch, a, &columns));
  KR_TRY(kr_arena_indices(&scratch, KR_MAX_COLOURS + 1, &barred_for));
  KR_TRY(KR_ARENA_ALLOC(arena, colouring->of_column, a->cols));

  colouring->count = 0;
  for (int32_t col = 0; col < a->cols && colouring->count <= KR_MAX_COLOURS; col++) {
    for (int32_t k = columns.row_ptr[col]; k < columns.row_ptr[col + 1]; k++) {
      for (const int32_t *other = a->col_idx + a->row_ptr[columns.col_idx[k]]; *other < col;
           other++) {
        barred_for[colouring->of_column[*other]] = col;
      }
    }
    int32_t colour = 0;
    while (barred_for[colour] == col) {
      colour++;
    }
    colouring->of_column[col] = colour;
    colouring->count = (int32_t)kr_max(colouring->count, colour + 1);
  }
  return KR_OK;
}

static bool have_distinct_remainders(const kr_colouring *colouring, int32_t modulus) {
  bool is_taken[KR_MAX_COLOURS] = {false};
  for (int32_t k = 0; k < colouring->offset_count; k++) {
    const int32_t remainder = (colouring->offsets[k] % modulus + modulus) % modulus;
    if (is_taken[remainder]) {
      return false;
    }
    is_taken[remainder] = true;
  }
  return true;
}

/* A column's colour is its remainder by the least number that keeps the offsets apart. */
void kr_colour_offsets(int32_t cols, kr_colouring *colouring) {
  int32_t count = (int32_t)kr_min(colouring->offset_count, cols);
  while (count < cols && count <= KR_MAX_COLOURS && !have_distinct_remainders(colouring, count)) {
    count++;
  }
  colouring->count = count;
}

/* Replaces `*indices` with a copy in the arena, unless it is null. */
static kr_status move_indices(kr_arena *arena, int64_t count, int32_t **indices) {
  const kr_array from = kr_array_vector(NULL, *indices, KR_I32, count);
  if (!from.data) {
    return KR_OK;
  }
  KR_TRY(KR_ARENA_ALLOC(arena, *indices, count));
  return kr_copy(&from, (kr_array[]){kr_array_vector(arena->device, *indices, KR_I32, count)});
}

static kr_status move_colouring(kr_arena *arena, kr_colouring *c) {
  KR_TRY(move_indices(arena, c->pattern.rows + 1L, &c->pattern.row_ptr));
  KR_TRY(move_indices(arena, c->pattern.nonzeros, &c->pattern.col_idx));
  KR_TRY(move_indices(arena, c->pattern.cols, &c->of_column));
  return move_indices(arena, c->offset_count, &c->offsets);
}

static kr_status take_products(kr_arena *arena, kr_operator *op, kr_probing *p) {
  const kr_matvec a = kr_matvec_of(op, p->dtype);
  const kr_space space = {p->dtype, p->out.cols};
  const int64_t image_bytes = kr_space_bytes((kr_space){p->dtype, p->out.rows});
  const int32_t count = p->colouring.count;
  KR_TRY(kr_arena_resize(arena, kr_space_bytes(space), 1, &p->u));
  KR_TRY(kr_arena_resize(arena, (count + 1) * image_bytes, 1, &p->images));
  for (p->colour = 0; p->colour <= count; p->colour++) {
    KR_TRY(p->colour < count ? KR_PASS(arena, mark_colour, kr_items(space.length), p)
                             : kr_vector_randomize(op->context, space, KR_CHECK_SEED, p->u));
    KR_TRY(kr_matvec_apply(&a, p->u, (char *)p->images + p->colour * image_bytes));
  }
  return KR_OK;
}

kr_status kr_recover_entries(kr_arena *arena, kr_operator *op, const kr_colouring *colouring,
                             kr_device_csr *out, int64_t *wrong_row) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const kr_operator_info *info = &op->info;
  const int32_t rows = (int32_t)info->rows;
  kr_probing p = {*colouring, info->dtype, .tolerance = kr_probe_tolerance(info->dtype),
                  .out = kr_csr_shape(rows, (int32_t)info->cols, kr_reals_per_entry(info->dtype))};
  KR_TRY(move_colouring(&scratch, &p.colouring));
  KR_TRY(take_products(&scratch, op, &p));

  const kr_extent extent = {rows, info->rows * (colouring->count + 1), kr_is_complex(info->dtype)};
  kr_totals totals;
  KR_TRY(KR_PASS_WITH_TOTALS(arena, check_probed_row, extent, &p, &totals));
  *wrong_row = totals.maxima[0] > 0 ? rows - (int64_t)totals.maxima[0] : -1;
  KR_TRY(*wrong_row < 0 ? KR_BUILD_CSR(arena, write_probed_row, extent, &p) : KR_OK);
  *out = p.out;
  return KR_OK;
}
