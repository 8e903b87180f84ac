#include "linalg/csr/host_csr.h"

#include <inttypes.h>
#include <string.h>

#include "linalg/array/shape.h"

double complex kr_entry_at(const kr_rows *a, int32_t row, int32_t column) {
  KR_FOR_ROW(k, a, row) {
    if (a->columns[k] >= column) {
      return a->columns[k] == column ? kr_value_at(a, k) : 0;
    }
  }
  return 0;
}

static kr_status check_size(int64_t count) {
  if (count > KR_MAX_INDEX) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "it would need a matrix with %" PRId64 " rows or entries; the limit is %d",
                   count, KR_MAX_INDEX);
  }
  return KR_OK;
}

kr_status kr_rows_reserve(kr_arena *arena, kr_rows *a, int64_t count) {
  if (count <= a->capacity && a->values) {
    return KR_OK;
  }
  KR_TRY(check_size(count));
  const int64_t capacity = kr_max(count, a->capacity + a->capacity / 4);
  KR_TRY(kr_arena_resize(arena, capacity, sizeof *a->columns, (void **)&a->columns));
  KR_TRY(kr_arena_resize(arena, capacity * a->parts, sizeof *a->values, (void **)&a->values));
  a->capacity = capacity;
  return KR_OK;
}

kr_status kr_rows_create(kr_arena *arena, int64_t rows, int64_t cols, int parts, int64_t capacity,
                         kr_rows *out) {
  KR_TRY(check_size(kr_max(rows, cols)));
  *out = (kr_rows){(int32_t)rows, (int32_t)cols, .parts = parts};
  KR_TRY(KR_TAKE(arena, out->starts, rows + 1));
  return kr_rows_reserve(arena, out, capacity);
}

void kr_rows_drop(kr_arena *arena, kr_rows *a) {
  kr_arena_drop(arena, a->starts);
  kr_arena_drop(arena, a->columns);
  kr_arena_drop(arena, a->values);
  *a = (kr_rows){0};
}

kr_status kr_rows_picker(kr_arena *arena, int32_t rows, int32_t cols, int parts,
                         const int32_t *picks, const double *scales, kr_rows *out) {
  KR_TRY(kr_rows_create(arena, rows, cols, parts, rows, out));
  for (int32_t row = 0; row < rows; row++) {
    const int32_t column = picks ? picks[row] : row;
    kr_put_entry(out, row, column, scales ? scales[column] : 1);
    out->starts[row + 1] = row + 1;
  }
  return KR_OK;
}

kr_status kr_rows_adjoint(kr_arena *arena, const kr_rows *a, kr_rows *out) {
  KR_TRY(kr_rows_create(arena, a->cols, a->rows, a->parts, kr_rows_count(a), out));
  int32_t *next = out->starts + 1; /* each runs on from its row's start to the following one's */
  for (int32_t k = 0; k < kr_rows_count(a); k++) {
    next[a->columns[k]]++;
  }
  for (int32_t row = 0, start = 0; row < out->rows; row++) {
    const int32_t length = next[row];
    next[row] = start;
    start += length;
  }
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      kr_put_entry(out, next[a->columns[k]]++, row, conj(kr_value_at(a, k)));
    }
  }
  return KR_OK;
}

static int32_t pick(const kr_selection *selection, int32_t k) {
  return selection->picks ? selection->picks[k] : k;
}

static double scale_of(const kr_selection *selection, int32_t old) {
  return selection->scales ? selection->scales[old] : 1;
}

kr_status kr_rows_select(kr_arena *arena, const kr_rows *a, kr_selection rows, kr_selection cols,
                         kr_rows *out) {
  KR_SCRATCH(scratch, arena->budget);
  int32_t *renamed = NULL;
  KR_TRY(kr_arena_indices(&scratch, a->cols, &renamed));
  for (int32_t column = 0; column < cols.count; column++) {
    renamed[pick(&cols, column)] = column;
  }
  int64_t most = 0;
  for (int32_t row = 0; row < rows.count; row++) {
    most += kr_row_length(a, pick(&rows, row));
  }

  KR_TRY(kr_rows_create(arena, rows.count, cols.count, a->parts, most, out));
  for (int32_t row = 0, count = 0; row < rows.count; row++) {
    const double scale = scale_of(&rows, pick(&rows, row));
    KR_FOR_ROW(k, a, pick(&rows, row)) {
      const int32_t old = a->columns[k];
      if (renamed[old] >= 0) {
        kr_put_entry(out, count++, renamed[old], scale * kr_value_at(a, k) * scale_of(&cols, old));
      }
    }
    out->starts[row + 1] = count;
  }
  return KR_OK;
}

kr_status kr_rows_add(kr_arena *arena, const kr_rows *a, double complex factor, const kr_rows *b,
                      const int64_t place[2], kr_rows *out) {
  const int64_t most = (int64_t)kr_rows_count(a) + kr_rows_count(b);
  KR_TRY(kr_rows_create(arena, a->rows, a->cols, a->parts, most, out));
  for (int32_t row = 0, count = 0; row < a->rows; row++) {
    const bool is_in_b = row >= place[0] && row < place[0] + b->rows;
    int32_t i = a->starts[row];
    int32_t j = is_in_b ? b->starts[row - place[0]] : 0;
    const int32_t b_end = is_in_b ? b->starts[row - place[0] + 1] : 0;
    while (i < a->starts[row + 1] || j < b_end) {
      const int64_t in_a = i < a->starts[row + 1] ? a->columns[i] : a->cols;
      const int64_t in_b = j < b_end ? b->columns[j] + place[1] : a->cols;
      double complex sum = in_a <= in_b ? kr_value_at(a, i++) : 0;
      sum += in_b <= in_a ? factor * kr_value_at(b, j++) : 0;
      kr_put_entry(out, count++, (int32_t)kr_min(in_a, in_b), sum);
    }
    out->starts[row + 1] = count;
  }
  return KR_OK;
}

double kr_product_work(const kr_rows *a, const kr_rows *b) {
  int64_t work = 0;
  for (int32_t k = 0; k < kr_rows_count(a); k++) {
    work += kr_row_length(b, a->columns[k]);
  }
  return (double)work;
}

/* Shell's sort, which for a short row is insertion. */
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

double kr_off_diagonal_sum(const kr_rows *a, int32_t row) {
  double sum = 0;
  KR_FOR_ROW(k, a, row) {
    sum += a->columns[k] != row ? kr_size_at(a, k) : 0;
  }
  return sum;
}
