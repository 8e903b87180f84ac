#include "linalg/csr/host_csr.h"

double complex kr_entry_at(const kr_host_csr *a, int32_t row, int32_t column) {
  const int32_t first = a->row_ptr[row];
  const int32_t k = first + kr_count_below(a->col_idx + first, kr_row_length(a, row), column);
  return k < a->row_ptr[row + 1] && a->col_idx[k] == column ? kr_value_at(a, k) : 0;
}

kr_status kr_csr_reserve(kr_arena *arena, kr_host_csr *a, int64_t count) {
  if (count <= a->capacity && a->values) {
    return KR_OK;
  }
  KR_TRY(kr_check_csr_size(count));
  const int64_t capacity = kr_max(count, a->capacity + a->capacity / 4);
  KR_TRY(kr_arena_resize(arena, capacity, sizeof *a->col_idx, (void **)&a->col_idx));
  KR_TRY(kr_arena_resize(arena, capacity * a->reals_per_entry, sizeof *a->values,
                         (void **)&a->values));
  a->capacity = capacity;
  return KR_OK;
}

kr_status kr_csr_create(kr_arena *arena, int64_t rows, int64_t cols, int reals, int64_t capacity,
                        kr_host_csr *out) {
  KR_TRY(kr_check_csr_size(kr_max(rows, cols)));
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
  return positions[0][row] >= positions[1][column];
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
  const kr_device_csr given = kr_csr_view(a);
  kr_device_csr adjoint;
  KR_TRY(kr_device_csr_adjoint(arena, &given, &adjoint));
  *out = kr_host_view(&adjoint);
  return KR_OK;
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
  const kr_device_csr terms[] = {kr_csr_view(a), kr_csr_view(b)};
  kr_device_csr sum;
  KR_TRY(kr_device_csr_add(arena, &terms[0], (kr_complex){creal(factor), cimag(factor)}, &terms[1],
                           offset, &sum));
  *out = kr_host_view(&sum);
  return KR_OK;
}

kr_status kr_spgemm(kr_arena *arena, const kr_host_csr *a, const kr_host_csr *b, kr_host_csr *out) {
  kr_device_csr product;
  KR_TRY(kr_device_spgemm(arena, &(kr_csr_product){2, {kr_csr_view(a), kr_csr_view(b)}}, INFINITY,
                          &product));
  *out = kr_host_view(&product);
  return KR_OK;
}

double kr_spgemm_work(const kr_host_csr *a, const kr_host_csr *b) {
  int64_t work = 0;
  for (int32_t k = 0; k < kr_csr_nnz(a); k++) {
    work += kr_row_length(b, a->col_idx[k]);
  }
  return (double)work;
}

double kr_off_diagonal_sum(const kr_host_csr *a, int32_t row) {
  double sum = 0;
  KR_FOR_ROW(k, a, row) {
    sum += a->col_idx[k] != row ? kr_magnitude_at(a, k) : 0;
  }
  return sum;
}
