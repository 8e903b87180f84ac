/* The positions of a caller's sparse entries, checked and in one form whatever form they came
   in. */
#ifndef KRAIT_LINALG_SPARSE_COORDINATES_H
#define KRAIT_LINALG_SPARSE_COORDINATES_H

#include <stdbool.h>

#include "krait/sparse.h"

/* Of a contiguous KR_I32 or KR_I64 array on the host. */
static inline int64_t kr_index_at(const kr_array *array, int64_t k) {
  return array->dtype == KR_I32 ? ((const int32_t *)array->data)[k]
                                : ((const int64_t *)array->data)[k];
}

/* Refuses such an array, of one axis, if it has an index outside base to base + extent - 1. */
kr_status kr_check_indices(const char *name, const kr_array *indices, int64_t extent, int base);

/* Zeroed 32-bit indices that are about to be filled, for free(). `out` points to their pointer. */
kr_status kr_allocate_indices(int64_t count, void *out);

/* On the host, and from 0. Borrowed ones are the caller's own, and are only to be read. */
typedef struct kr_indices {
  int32_t *at;
  bool is_borrowed;
} kr_indices;

/* Leaves them empty. */
void kr_indices_destroy(kr_indices *indices);

/* In the order of the values. */
typedef struct kr_coordinates {
  int64_t count;
  kr_indices rows, cols;
} kr_coordinates;

/* Checks all of `matrix`. The caller destroys `out`, also after a failure. */
kr_status kr_coordinates_of(const kr_sparse *matrix, kr_coordinates *out);
void kr_coordinates_destroy(kr_coordinates *coordinates);

/* That in two halves. Between them, a compressed axis still holds its starts. */
kr_status kr_read_indices(const kr_sparse *matrix, kr_coordinates *out);
kr_status kr_complete_coordinates(const kr_sparse *matrix, kr_coordinates *c);

#endif
