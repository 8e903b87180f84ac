/* From entries in any order to the CSR pattern of the whole matrix, on the host. */
#ifndef KRAIT_LINALG_SPARSE_PATTERN_H
#define KRAIT_LINALG_SPARSE_PATTERN_H

#include "kernels/ops/sliced_matrix.h"
#include "linalg/sparse/coordinates.h"

typedef struct kr_pattern {
  int64_t nonzeros;
  kr_indices starts, columns;
  int64_t source_count;
  kr_indices source_starts, sources; /* as in kr_assembly */
} kr_pattern;

/* Checks all of `matrix`. The caller destroys `out`, also after a failure. */
kr_status kr_pattern_of(const kr_sparse *matrix, kr_pattern *out);
void kr_pattern_destroy(kr_pattern *pattern);

#endif
