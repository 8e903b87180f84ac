#include "linalg/csr/host_csr.h"

#include <inttypes.h>

#include "linalg/array/shape.h"

double complex kr_entry_at(const kr_host_csr *a, int32_t row, int32_t column) {
  int32_t k = a->row_ptr[row];
  for (int32_t count = kr_row_length(a, row); count > 1; count -= count / 2) {
    k += a->col_idx[k + count / 2] <= column ? count / 2 : 0;
  }
  return k < a->row_ptr[row + 1] && a->col_idx[k] == column ? kr_value_at(a, k) : 0;
}

static kr_status check_size(int64_t count) {
  if (count > KR_MAX_INDEX) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "it would need a matrix with %" PRId64 " rows or entries; the limit is %d",
                   count, KR_MAX_INDEX);
  }
  return KR_OK;
}

kr_status kr_csr_reserve(kr_arena *arena, kr_host_csr *a, int64_t count) {
  if (count <= a->capacity && a->values) {
    return KR_OK;
  }
  KR_TRY(check_size(count));
  const int64_t capacity = kr_max(count, a->capacity + a->capacity / 4);
  KR_TRY(kr_arena_resize(arena, capacity, sizeof *a->col_idx, (void **)&a->col_idx));
  KR_TRY(kr_arena_resize(arena, capacity * a->reals_per_entry, sizeof *a->values,
                         (void **)&a->values));
  a->capacity = capacity;
  return KR_OK;
}

kr_status kr_csr_create(kr_arena *arena, int64_t rows, int64_t cols, int reals, int64_t capacity,
                        kr_host_csr *out) {
  KR_TRY(check_size(kr_max(rows, cols)));
  *out = (kr_host_csr){(int32_t)rows, (int32_t)cols, .reals_per_entry = reals};
  KR_TRY(KR_ARENA_ALLOC(arena, out->row_ptr, rows + 1));
  return kr_csr_reserve(arena, out, capacity);
}

void kr_csr_drop(kr_arena *arena, kr_host_csr *a) {
  kr_arena_drop(arena, a->row_ptr);
  kr_arena_drop(arena, a->col_idx);
  kr_arena_drop(arena, a->values);
  *a = (kr_host_csr){0};
}

kr_status kr_csr_selection_matrix(kr_arena *arena, int32_t rows, int32_t cols, int reals,
                                  const int32_t *picks, const double *scales, kr_host_csr *out) {
  KR_TRY(kr_csr_create(arena, rows, cols, reals, rows, out));
  for (int32_t row = 0; row < rows; row++) {
    const int32_t column = picks ? picks[row] : row;
    kr_put_entry(out, row, column, scales ? scales[column] : 1);
    out->row_ptr[row + 1] = row + 1;
  }
  return KR_OK;
}

static bool is_kept(int32_t *const positions[2], int32_t row, int32_t column) {
  return !positions || positions[0][row] >= positions[1][column];
}

kr_status kr_csr_lower_adjoint(kr_arena *arena, const kr_host_csr *a, int32_t *const positions[2],
                               kr_host_csr *out) {
  *out = (kr_host_csr){a->cols, a->rows, .reals_per_entry = a->reals_per_entry};
  KR_TRY(KR_ARENA_ALLOC(arena, out->row_ptr, (int64_t)out->rows + 1));
  int32_t *next = out->row_ptr + 1; /* next[i] advances from the start of row i to its end */
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      next[a->col_idx[k]] += is_kept(positions, row, a->col_idx[k]);
    }
  }
  int32_t count = 0;
  for (int32_t row = 0; row < out->rows; row++) {
    const int32_t length = next[row];
    next[row] = count;
    count += length;
  }

  KR_TRY(kr_csr_reserve(arena, out, count));
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      if (is_kept(positions, row, a->col_idx[k])) {
        kr_put_entry(out, next[a->col_idx[k]]++, row, conj(kr_value_at(a, k)));
      }
    }
  }
  return KR_OK;
}

kr_status kr_csr_adjoint(kr_arena *arena, const kr_host_csr *a, kr_host_csr *out) {
  return kr_csr_lower_adjoint(arena, a, NULL, out);
}

static int32_t pick(const kr_selection *selection, int32_t k) {
  return selection->picks ? selection->picks[k] : k;
}

static double scale_of(const kr_selection *selection, int32_t old) {
  return selection->scales ? selection->scales[old] : 1;
}

kr_status kr_csr_select(kr_arena *arena, const kr_host_csr *a, kr_selection rows, kr_selection cols,
                        kr_host_csr *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  int32_t *renamed = NULL;
  KR_TRY(kr_arena_indices(&scratch, a->cols, &renamed));
  for (int32_t column = 0; column < cols.count; column++) {
    renamed[pick(&cols, column)] = column;
  }
  int64_t most = 0;
  for (int32_t row = 0; row < rows.count; row++) {
    most += kr_row_length(a, pick(&rows, row));
  }

  KR_TRY(kr_csr_create(arena, rows.count, cols.count, a->reals_per_entry, most, out));
  for (int32_t row = 0, count = 0; row < rows.count; row++) {
    const double scale = scale_of(&rows, pick(&rows, row));
    KR_FOR_ROW(k, a, pick(&rows, row)) {
      const int32_t old = a->col_idx[k];
      if (renamed[old] >= 0) {
        kr_put_entry(out, count++, renamed[old], scale * kr_value_at(a, k) * scale_of(&cols, old));
      }
    }
    out->row_ptr[row + 1] = count;
  }
  return KR_OK;
}

kr_status kr_csr_add(kr_arena *arena, const kr_host_csr *a, double complex factor,
                     const kr_host_csr *b, const int64_t offset[2], kr_host_csr *out) {
  const int64_t most = (int64_t)kr_csr_nnz(a) + kr_csr_nnz(b);
  KR_TRY(kr_csr_create(arena, a->rows, a->cols, a->reals_per_entry, most, out));
  for (int32_t row = 0, count = 0; row < a->rows; row++) {
    const bool is_in_b = row >= offset[0] && row < offset[0] + b->rows;
    int32_t i = a->row_ptr[row];
    int32_t j = is_in_b ? b->row_ptr[row - offset[0]] : 0;
    const int32_t b_end = is_in_b ? b->row_ptr[row - offset[0] + 1] : 0;
    while (i < a->row_ptr[row + 1] || j < b_end) {
      const int64_t in_a = i < a->row_ptr[row + 1] ? a->col_idx[i] : a->cols;
      const int64_t in_b = j < b_end ? b->col_idx[j] + offset[1] : a->cols;
      double complex sum = in_a <= in_b ? kr_value_at(a, i++) : 0;
      sum += in_b <= in_a ? factor * kr_value_at(b, j++) : 0;
      kr_put_entry(out, count++, (int32_t)kr_min(in_a, in_b), sum);
    }
    out->row_ptr[row + 1] = count;
  }
  return KR_OK;
}

double kr_spgemm_work(const kr_host_csr *a, const kr_host_csr *b) {
  int64_t work = 0;
  for (int32_t k = 0; k < kr_csr_nnz(a); k++) {
    work += kr_row_length(b, a->col_idx[k]);
  }
  return (double)work;
}

/* Shell sort, which is an insertion sort for fewer than 32 indices. */
void kr_sort_indices(int32_t *columns, int32_t count) {
  int32_t gap = 1;
  while (gap < count / 16) {
    gap = 3 * gap + 1;
  }
  for (; gap > 0; gap /= 3) {
    for (int32_t k = gap; k < count; k++) {
      const int32_t column = columns[k];
      int32_t at = k;
      for (; at >= gap && columns[at - gap] > column; at -= gap) {
        columns[at] = columns[at - gap];
      }
      columns[at] = column;
    }
  }
}

double kr_off_diagonal_sum(const kr_host_csr *a, int32_t row) {
  double sum = 0;
  KR_FOR_ROW(k, a, row) {
    sum += a->col_idx[k] != row ? kr_magnitude_at(a, k) : 0;
  }
  return sum;
}
