/* The arguments of the passes in csr.inc. */
#ifndef KRAIT_KERNELS_SETUP_CSR_H
#define KRAIT_KERNELS_SETUP_CSR_H

#include "kernels/ops/device_csr.h"

typedef struct kr_csr_pair {
  kr_device_csr a, b;
} kr_csr_pair;

/* out = A + factor B, with B's top-left entry at row offset[0] and column offset[1]. */
typedef struct kr_csr_sum {
  kr_device_csr a, b, out;
  double factor[2]; /* its real part, and its imaginary one */
  int32_t offset[2];
} kr_csr_sum;

/* Row i of `out` gets a one in column picks[i]. Any rows from `count` on take the last columns. */
typedef struct kr_column_selection {
  const int32_t *picks;
  int32_t count;
  kr_device_csr out;
} kr_column_selection;

/* Each item is an entry. The columns from `own` on are ghosts, which index the last array. */
typedef struct kr_ghost_marking {
  const int32_t *columns;
  int32_t own;
  uint64_t *marks;
} kr_ghost_marking;

typedef struct kr_ghost_renumbering {
  const int32_t *columns;
  int32_t *out, own;
  const int32_t *numbers;
} kr_ghost_renumbering;

#endif
