/* A counting sort by row, a sort of each row by column, and a merge of duplicates. */
#include "linalg/pattern.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/error.h"
#include "kernels/memory.h"
#include "linalg/coordinates.h"

/* A column above a source, so that sorting also fixes the order in which duplicates add up. */
typedef uint64_t key;

static key make_key(int32_t column, uint32_t source) {
  return (key)column << 32 | source;
}

static int32_t column_of(key k) {
  return (int32_t)(k >> 32);
}

static bool is_mirrored(const kr_sparse *matrix, const kr_coordinates *c, int64_t k) {
  return matrix->one_triangle && c->rows[k] != c->cols[k];
}

static bool is_in_csr_order(const kr_coordinates *c) {
  for (int64_t k = 1; k < c->count; k++) {
    if (c->rows[k] < c->rows[k - 1] ||
        (c->rows[k] == c->rows[k - 1] && c->cols[k] <= c->cols[k - 1])) {
      return false;
    }
  }
  return true;
}

/* Sets the row starts and the count of sources, with duplicates still apart. */
static kr_status count_rows(const kr_sparse *matrix, const kr_coordinates *c, kr_pattern *out) {
  KR_TRY(kr_host_allocate(matrix->rows + 1, sizeof *out->csr.starts, (void **)&out->csr.starts));
  int32_t *starts = out->csr.starts;
  out->source_count = c->count;
  for (int64_t k = 0; k < c->count; k++) {
    starts[c->rows[k] + 1]++;
    if (is_mirrored(matrix, c, k)) {
      starts[c->cols[k] + 1]++;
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

static void deal_into_rows(const kr_sparse *matrix, const kr_coordinates *c, int32_t *starts,
                           key *keys) {
  const uint32_t mirror = matrix->symmetry == KR_HERMITIAN ? KR_SOURCE_CONJUGATE : 0;
  for (int64_t k = 0; k < c->count; k++) {
    keys[starts[c->rows[k]]++] = make_key(c->cols[k], (uint32_t)k);
    if (is_mirrored(matrix, c, k)) {
      keys[starts[c->cols[k]]++] = make_key(c->rows[k], (uint32_t)k | mirror);
    }
  }
  /* Each start has run on to the next row's. */
  memmove(starts + 1, starts, (size_t)matrix->rows * sizeof *starts);
  starts[0] = 0;
}

static int compare_keys(const void *a, const void *b) {
  return (*(const key *)a > *(const key *)b) - (*(const key *)a < *(const key *)b);
}

static void sort_row(key *keys, int64_t count) {
  for (int64_t k = 1; k < count; k++) {
    if (keys[k] < keys[k - 1]) {
      qsort(keys, (size_t)count, sizeof *keys, compare_keys);
      return;
    }
  }
}

static kr_status merge_duplicates(int64_t rows, key *keys, kr_pattern *out) {
  kr_assembly *assembly = &out->assembly;
  KR_TRY(kr_host_allocate(out->source_count, sizeof(int32_t), (void **)&out->csr.columns));
  KR_TRY(kr_host_allocate(out->source_count, sizeof(uint32_t), (void **)&assembly->sources));
  KR_TRY(kr_host_allocate(out->source_count + 1, sizeof(int32_t), (void **)&assembly->starts));

  int32_t entries = 0;
  int32_t begin = 0;
  for (int64_t row = 0; row < rows; row++) {
    const int32_t end = out->csr.starts[row + 1];
    sort_row(keys + begin, end - begin);
    for (int32_t k = begin; k < end; k++) {
      assembly->sources[k] = (uint32_t)keys[k];
      if (k == begin || column_of(keys[k]) != column_of(keys[k - 1])) {
        assembly->starts[entries] = k;
        out->csr.columns[entries++] = column_of(keys[k]);
      }
    }
    out->csr.starts[row + 1] = entries;
    begin = end;
  }
  assembly->starts[entries] = begin;
  out->nonzeros = entries;

  if (entries == out->source_count) {
    free(assembly->starts);
    assembly->starts = NULL;
  }
  return KR_OK;
}

static kr_status sort_entries(const kr_sparse *matrix, kr_coordinates *c, kr_pattern *out) {
  KR_TRY(count_rows(matrix, c, out));
  if (out->source_count == c->count && is_in_csr_order(c)) {
    out->nonzeros = c->count;
    out->csr.columns = c->cols;
    c->cols = NULL;
    return KR_OK;
  }

  key *keys = NULL;
  KR_TRY(kr_host_allocate(out->source_count, sizeof *keys, (void **)&keys));
  deal_into_rows(matrix, c, out->csr.starts, keys);
  const kr_status status = merge_duplicates(matrix->rows, keys, out);
  free(keys);
  return status;
}

kr_status kr_pattern_of(const kr_sparse *matrix, kr_pattern *out) {
  *out = (kr_pattern){0};
  kr_coordinates coordinates;
  kr_status status = kr_coordinates_of(matrix, &coordinates);
  if (status == KR_OK) {
    status = sort_entries(matrix, &coordinates, out);
  }
  kr_coordinates_destroy(&coordinates);
  return status;
}

void kr_pattern_destroy(kr_pattern *pattern) {
  free(pattern->csr.starts);
  free(pattern->csr.columns);
  free(pattern->assembly.starts);
  free(pattern->assembly.sources);
}
