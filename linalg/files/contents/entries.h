/* A growing list of values on the host, with their positions from 0 if `has_indices`. */
#ifndef KRAIT_LINALG_FILES_CONTENTS_ENTRIES_H
#define KRAIT_LINALG_FILES_CONTENTS_ENTRIES_H

#include "kernels/base/dtype.h"
#include "kernels/base/error.h"

typedef struct kr_entries {
  kr_dtype dtype;
  bool has_indices;
  int64_t count, capacity;
  int32_t *rows, *cols;
  void *values;
} kr_entries;

void kr_entries_destroy(kr_entries *entries);

/* Ensures capacity for `more` further entries. */
kr_status kr_entries_grow(kr_entries *entries, int64_t more);

/* Overwrites the entries from index `first` on with those of `more`. */
void kr_entries_overwrite(const kr_entries *entries, int64_t first, const kr_entries *more);

static inline kr_status kr_entries_add(kr_entries *e, int64_t row, int64_t col, kr_complex value) {
  KR_TRY(e->count < e->capacity ? KR_OK : kr_entries_grow(e, 1));
  if (e->has_indices) {
    e->rows[e->count] = (int32_t)row;
    e->cols[e->count] = (int32_t)col;
  }
  kr_store(e->values, e->dtype, e->count++, value);
  return KR_OK;
}

/* Whether a dense element becomes a sparse entry. A zero does not, unless it is -0. */
static inline bool kr_is_entry(kr_complex value) {
  return value.re != 0 || value.im != 0 || signbit(value.re) || signbit(value.im);
}

#endif
