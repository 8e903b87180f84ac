/* From entries in any order to the CSR pattern of the whole matrix, on the matrix's device. */
#ifndef KRAIT_LINALG_SPARSE_PATTERN_H
#define KRAIT_LINALG_SPARSE_PATTERN_H

#include "krait/sparse.h"
#include "linalg/csr/device_csr.h"

typedef struct kr_pattern {
  kr_device_csr csr;
  kr_assembly assembly;
} kr_pattern;

/* Checks all of `matrix`. The arrays of `out` are blocks of the arena, which is a device's. */
kr_status kr_pattern_of(kr_arena *arena, const kr_sparse *matrix, kr_pattern *out);

#endif
