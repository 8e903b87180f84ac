#include "solvers/batch/member_pattern.h"

#include <inttypes.h>

#include "linalg/sparse/pattern.h"

static kr_status dense_pattern(kr_arena *arena, int64_t rows, kr_device_csr *out) {
  KR_REQUIRE(rows * rows <= KR_MAX_INDEX, "a member of %" PRId64 " rows is too large", rows);
  *out = (kr_device_csr){(int32_t)rows, (int32_t)rows, .nonzeros = (int32_t)(rows * rows)};
  KR_TRY(KR_ARENA_ALLOC(arena, out->row_ptr, rows + 1));
  KR_TRY(KR_ARENA_ALLOC(arena, out->col_idx, out->nonzeros));
  for (int32_t row = 0; row <= out->rows; row++) {
    out->row_ptr[row] = row * out->rows;
  }
  for (int32_t k = 0, col = 0; k < out->nonzeros; k++) {
    out->col_idx[k] = col;
    col = col + 1 < out->rows ? col + 1 : 0;
  }
  return KR_OK;
}

static kr_status find_starts(kr_arena *arena, const kr_device_csr *a, kr_member_pattern *out) {
  const int64_t slices = kr_divide_up(a->rows, KR_SLICE_ROWS);
  KR_TRY(KR_ARENA_ALLOC(arena, out->starts, slices + 1));
  for (int32_t row = 0; row < a->rows; row++) {
    int32_t *start = out->starts + row / KR_SLICE_ROWS;
    const int64_t end = start[0] + (int64_t)KR_SLICE_ROWS * (a->row_ptr[row + 1] - a->row_ptr[row]);
    KR_REQUIRE(end <= KR_MAX_INDEX, "a member of %d rows and %d entries is too large", a->rows,
               a->nonzeros);
    start[1] = (int32_t)kr_max(start[1], end);
  }
  out->slots = out->starts[slices];
  return KR_OK;
}

static int32_t slot_at(const kr_member_pattern *p, int32_t row, int32_t step) {
  return p->starts[row / KR_SLICE_ROWS] + step * KR_SLICE_ROWS + row % KR_SLICE_ROWS;
}

/* Rows are taken in order, so the search for a mirror image only moves forward in its row. */
static kr_status fill_slots(kr_arena *arena, const kr_device_csr *a, kr_member_pattern *out) {
  int32_t *passed = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, passed, a->rows));
  KR_TRY(KR_ARENA_ALLOC(arena, out->columns, out->slots));
  KR_TRY(kr_arena_indices(arena, out->slots, &out->mirrors));
  KR_TRY(kr_arena_indices(arena, out->slots, &out->entries));
  KR_TRY(kr_arena_indices(arena, a->rows, &out->diagonals));
  for (int32_t row = 0; row < a->rows; row++) {
    for (int32_t k = a->row_ptr[row]; k < a->row_ptr[row + 1]; k++) {
      const int32_t col = a->col_idx[k];
      const int32_t slot = slot_at(out, row, k - a->row_ptr[row]);
      const int32_t *other = a->col_idx + a->row_ptr[col];
      const int32_t length = a->row_ptr[col + 1] - a->row_ptr[col];
      while (passed[col] < length && other[passed[col]] < row) {
        passed[col]++;
      }
      const bool has_mirror = passed[col] < length && other[passed[col]] == row;
      out->columns[slot] = col;
      out->entries[slot] = k;
      out->mirrors[slot] = has_mirror ? slot_at(out, col, passed[col]) : -1;
      out->diagonals[row] = col == row ? slot : out->diagonals[row];
    }
  }
  return KR_OK;
}

/* Replaces `*indices` with a copy on the device, unless it is null. */
static kr_status upload(kr_scope *scope, kr_context *context, int64_t count, int32_t **indices) {
  kr_array array = kr_array_vector(NULL, *indices, KR_I32, count);
  KR_TRY(*indices ? kr_scope_copy(scope, context, &array, &array) : KR_OK);
  *indices = array.data;
  return KR_OK;
}

kr_status kr_member_pattern_of(kr_scope *scope, kr_context *context, const kr_sparse *one,
                               int64_t rows, kr_member_pattern *out) {
  kr_budget uncounted = {.context = kr_context_resolve(NULL)};
  KR_SCOPED_ARENA(arena, &uncounted);
  KR_SCOPED_DEVICE_ARENA(on_cpu, &uncounted, uncounted.context);
  kr_pattern given = {0};
  KR_TRY(one ? kr_pattern_of(&on_cpu, one, &given) : dense_pattern(&arena, rows, &given.csr));
  *out = (kr_member_pattern){(int32_t)rows, .is_dense = !one, .assembly = given.assembly};
  KR_TRY(find_starts(&arena, &given.csr, out));
  KR_TRY(fill_slots(&arena, &given.csr, out));

  const int32_t entries = given.csr.nonzeros;
  const int32_t sources = given.assembly.starts ? given.assembly.starts[entries] : entries;
  KR_TRY(upload(scope, context, kr_divide_up(rows, KR_SLICE_ROWS) + 1, &out->starts));
  KR_TRY(upload(scope, context, out->slots, &out->columns));
  KR_TRY(upload(scope, context, out->slots, &out->mirrors));
  KR_TRY(upload(scope, context, out->slots, &out->entries));
  KR_TRY(upload(scope, context, rows, &out->diagonals));
  KR_TRY(upload(scope, context, entries + 1L, &out->assembly.starts));
  return upload(scope, context, sources, (int32_t **)&out->assembly.sources);
}
