/* A counting sort by row, a sort of each row by column, and a merge of duplicates. */
#include "linalg/sparse/pattern.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/error.h"
#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"

static bool is_mirrored(const kr_sparse *matrix, const kr_coordinates *c, int64_t k) {
  return matrix->one_triangle && c->rows.at[k] != c->cols.at[k];
}

/* Compares (row, column) as one key, to avoid an unpredictable branch at the end of each row. */
static bool is_in_csr_order(const kr_sparse *matrix, const kr_coordinates *c) {
  int64_t last = -1;
  for (int64_t k = 0; k < c->count; k++) {
    const int64_t position = (int64_t)c->rows.at[k] << 32 | c->cols.at[k];
    if (position <= last || is_mirrored(matrix, c, k)) {
      return false;
    }
    last = position;
  }
  return true;
}

/* Whether CSR rows are sorted with no duplicates: columns may fail to rise only at a row start. */
static bool has_rising_columns(int64_t rows, const int32_t *starts, const int32_t *columns) {
  const int32_t count = starts[rows];
  int32_t falls = 0;
#pragma omp simd reduction(+ : falls)
  for (int32_t k = 1; k < count; k++) {
    falls += columns[k] <= columns[k - 1];
  }
  for (int64_t row = 1; row < rows; row++) {
    const int32_t k = starts[row];
    if (k > starts[row - 1] && k < count) {
      falls -= columns[k] <= columns[k - 1];
    }
  }
  return falls == 0;
}

static kr_indices take(kr_indices *from) {
  const kr_indices taken = *from;
  *from = (kr_indices){0};
  return taken;
}

static void take_columns(kr_coordinates *c, kr_pattern *out) {
  out->nonzeros = out->source_count = c->count;
  out->columns = take(&c->cols);
}

static void find_starts(int64_t rows, const kr_coordinates *c, int32_t *starts) {
  for (int64_t k = 0; k < c->count; k++) {
    starts[c->rows.at[k] + 1] = (int32_t)k + 1;
  }
  for (int64_t row = 0; row < rows; row++) {
    starts[row + 1] = (int32_t)kr_max(starts[row], starts[row + 1]); /* for an empty row */
  }
}

/* Sets the row starts and `source_count`, counting duplicates separately. */
static kr_status count_rows(const kr_sparse *matrix, const kr_coordinates *c, kr_pattern *out) {
  int32_t *starts = out->starts.at;
  out->source_count = c->count;
  for (int64_t k = 0; k < c->count; k++) {
    starts[c->rows.at[k] + 1]++;
    if (is_mirrored(matrix, c, k)) {
      starts[c->cols.at[k] + 1]++;
      out->source_count++;
    }
  }
  if (out->source_count > KR_MAX_INDEX) {
    return KR_FAIL(KR_UNSUPPORTED, "the two triangles have %" PRId64 " entries; the limit is %d",
                   out->source_count, KR_MAX_INDEX);
  }
  for (int64_t row = 0; row < matrix->rows; row++) {
    starts[row + 1] += starts[row];
  }
  return KR_OK;
}

static void append_to_row(kr_pattern *out, int32_t row, int32_t column, uint32_t source) {
  const int32_t at = out->starts.at[row]++;
  out->columns.at[at] = column;
  out->sources.at[at] = (int32_t)source;
}

static void scatter_into_rows(const kr_sparse *matrix, const kr_coordinates *c, kr_pattern *out) {
  const uint32_t mirror = matrix->symmetry == KR_HERMITIAN ? KR_SOURCE_CONJUGATE : 0;
  for (int64_t k = 0; k < c->count; k++) {
    append_to_row(out, c->rows.at[k], c->cols.at[k], (uint32_t)k);
    if (is_mirrored(matrix, c, k)) {
      append_to_row(out, c->cols.at[k], c->rows.at[k], (uint32_t)k | mirror);
    }
  }
  /* Each row's start has advanced to the next row's start, so shift them back. */
  int32_t *starts = out->starts.at;
  memmove(starts + 1, starts, (size_t)matrix->rows * sizeof *starts);
  starts[0] = 0;
}

/* column << 32 | source, so that sorting also fixes the order in which duplicates are summed. */
typedef uint64_t key;

static int compare_keys(const void *a, const void *b) {
  return (*(const key *)a > *(const key *)b) - (*(const key *)a < *(const key *)b);
}

static void sort_keys(key *keys, int64_t count) {
  const int64_t most_to_insert = 32;
  if (count > most_to_insert) {
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    return;
  }
  for (int64_t k = 1; k < count; k++) {
    const key next = keys[k];
    int64_t at = k;
    for (; at > 0 && keys[at - 1] > next; at--) {
      keys[at] = keys[at - 1];
    }
    keys[at] = next;
  }
}

/* Returns the number of duplicate entries in the row. */
static int64_t sort_row(int32_t *columns, int32_t *sources, int64_t count, key *keys) {
  int64_t rising = 1;
  while (rising < count && columns[rising] > columns[rising - 1]) {
    rising++;
  }
  if (rising >= count) {
    return 0;
  }
  for (int64_t k = 0; k < count; k++) {
    keys[k] = (key)columns[k] << 32 | (uint32_t)sources[k];
  }
  sort_keys(keys, count);
  int64_t repeats = 0;
  for (int64_t k = 0; k < count; k++) {
    columns[k] = (int32_t)(keys[k] >> 32);
    sources[k] = (int32_t)(uint32_t)keys[k];
    repeats += k > 0 && columns[k] == columns[k - 1];
  }
  return repeats;
}

static kr_status sort_rows(int64_t rows, kr_pattern *out) {
  const int32_t *starts = out->starts.at;
  int64_t longest = 0;
  for (int64_t row = 0; row < rows; row++) {
    longest = kr_max(longest, starts[row + 1] - starts[row]);
  }
  key *keys = NULL;
  KR_TRY(kr_host_allocate(longest, sizeof *keys, (void **)&keys));
  for (int64_t row = 0; row < rows; row++) {
    out->nonzeros -= sort_row(out->columns.at + starts[row], out->sources.at + starts[row],
                              starts[row + 1] - starts[row], keys);
  }
  free(keys);
  return KR_OK;
}

static kr_status merge_duplicates(int64_t rows, kr_pattern *out) {
  int32_t *columns = out->columns.at;
  KR_TRY(kr_allocate_indices(out->nonzeros + 1, &out->source_starts.at));
  int32_t entries = 0;
  int32_t begin = 0;
  for (int64_t row = 0; row < rows; row++) {
    const int32_t end = out->starts.at[row + 1];
    for (int32_t k = begin; k < end; k++) {
      if (k == begin || columns[k] != columns[entries - 1]) {
        out->source_starts.at[entries] = k;
        columns[entries++] = columns[k];
      }
    }
    out->starts.at[row + 1] = entries;
    begin = end;
  }
  out->source_starts.at[entries] = begin;
  return KR_OK;
}

static kr_status sort_entries(const kr_sparse *matrix, kr_coordinates *c, kr_pattern *out) {
  if (matrix->format == KR_CSR && !matrix->one_triangle &&
      has_rising_columns(matrix->rows, c->rows.at, c->cols.at)) {
    out->starts = take(&c->rows);
    take_columns(c, out);
    return KR_OK;
  }

  KR_TRY(kr_complete_coordinates(matrix, c));
  KR_TRY(kr_allocate_indices(matrix->rows + 1, &out->starts.at));
  if (is_in_csr_order(matrix, c)) {
    find_starts(matrix->rows, c, out->starts.at);
    take_columns(c, out);
    return KR_OK;
  }

  KR_TRY(count_rows(matrix, c, out));
  out->nonzeros = out->source_count;
  KR_TRY(kr_allocate_indices(out->source_count, &out->columns.at));
  KR_TRY(kr_allocate_indices(out->source_count, &out->sources.at));
  scatter_into_rows(matrix, c, out);
  KR_TRY(sort_rows(matrix->rows, out));
  return out->nonzeros < out->source_count ? merge_duplicates(matrix->rows, out) : KR_OK;
}

kr_status kr_pattern_of(const kr_sparse *matrix, kr_pattern *out) {
  *out = (kr_pattern){0};
  KR_SCOPED(kr_coordinates_destroy) kr_coordinates coordinates = {0};
  KR_TRY(kr_read_indices(matrix, &coordinates));
  return sort_entries(matrix, &coordinates, out);
}

void kr_pattern_destroy(kr_pattern *pattern) {
  kr_indices_destroy(&pattern->starts);
  kr_indices_destroy(&pattern->columns);
  kr_indices_destroy(&pattern->source_starts);
  kr_indices_destroy(&pattern->sources);
}
