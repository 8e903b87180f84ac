/* The positions of a caller's CSR, CSC or COO entries, checked and converted to int32 pairs. */
#ifndef KRAIT_LINALG_SPARSE_COORDINATES_H
#define KRAIT_LINALG_SPARSE_COORDINATES_H

#include <stdbool.h>

#include "krait/sparse.h"

/* Element k of a contiguous KR_I32 or KR_I64 array on the host. */
static inline int64_t kr_index_at(const kr_array *array, int64_t k) {
  return array->dtype == KR_I32 ? ((const int32_t *)array->data)[k]
                                : ((const int64_t *)array->data)[k];
}

/* Refuses an index outside [base, base + extent) in a 1-D array that suits kr_index_at. */
kr_status kr_check_indices(const char *name, const kr_array *indices, int64_t extent, int base);

/* Zero-based indices on the host. Borrowed indices belong to the caller, and are read-only. */
typedef struct kr_index_array {
  int32_t *at;
  bool is_borrowed;
} kr_index_array;

void kr_indices_destroy(kr_index_array *indices);

/* The checked `row_index` as it is: starts for KR_CSR. The caller destroys `out` in any case. */
kr_status kr_read_row_index(const kr_sparse *matrix, kr_index_array *out);

/* In the order of the values. */
typedef struct kr_coordinates {
  int64_t count;
  kr_index_array rows, cols;
} kr_coordinates;

/* Checks all of `matrix`. The caller destroys `out`, also after a failure. */
kr_status kr_coordinates_of(const kr_sparse *matrix, kr_coordinates *out);
void kr_coordinates_destroy(kr_coordinates *coordinates);

/* Checks all of `matrix` but the values of its indices. */
kr_status kr_check_description(const kr_sparse *matrix);

#endif
