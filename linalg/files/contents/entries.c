#include "linalg/files/contents/entries.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"

void kr_entries_destroy(kr_entries *entries) {
  free(entries->rows);
  free(entries->cols);
  free(entries->values);
}

static kr_status resize(int64_t count, size_t size, void **data) {
  KR_TRY(kr_host_resize(count, size, data));
  kr_prefer_huge_pages(*data, (double)count * (double)size);
  return KR_OK;
}

/* Grows by only a quarter, since realloc remaps a large block's pages without copying them. */
kr_status kr_entries_grow(kr_entries *e, int64_t more) {
  const int64_t least = 1024;
  if (e->count + more <= e->capacity) {
    return KR_OK;
  }
  const int64_t capacity = e->count + kr_max(more, kr_max(least, e->count / 4));
  if (e->has_indices) {
    KR_TRY(resize(capacity, sizeof *e->rows, (void **)&e->rows));
    KR_TRY(resize(capacity, sizeof *e->cols, (void **)&e->cols));
  }
  KR_TRY(resize(capacity, (size_t)kr_dtype_size(e->dtype), &e->values));
  e->capacity = capacity;
  return KR_OK;
}

void kr_entries_overwrite(const kr_entries *e, int64_t first, const kr_entries *more) {
  if (more->count == 0) {
    return;
  }
  if (e->has_indices) {
    memcpy(e->rows + first, more->rows, (size_t)more->count * sizeof *e->rows);
    memcpy(e->cols + first, more->cols, (size_t)more->count * sizeof *e->cols);
  }
  const int64_t size = kr_dtype_size(e->dtype);
  memcpy((char *)e->values + first * size, more->values, (size_t)(more->count * size));
}
