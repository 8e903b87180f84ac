/* Scalings D_r A D_c that bring a matrix's largest entries to about 1. */
#ifndef KRAIT_LINALG_ORDERING_SCALING_H
#define KRAIT_LINALG_ORDERING_SCALING_H

#include "linalg/csr/host_csr.h"

/* A square matrix with the diagonals of D_r and D_c. */
typedef struct kr_equilibrated {
  const kr_host_csr *a;
  double *scales[2];
} kr_equilibrated;

typedef enum kr_equilibration {
  KR_EQUILIBRATE_GENERAL,
  KR_EQUILIBRATE_SYMMETRIC, /* with D_r = D_c */
  KR_EQUILIBRATE_DEFINITE   /* the same, starting from the diagonal */
} kr_equilibration;

/* Allocates and computes D_r and D_c, so that every row and column has an infinity norm near 1. */
kr_status kr_equilibrate(kr_arena *arena, const kr_host_csr *a, kr_equilibration kind,
                         double *scales[2]);

/* MC64: matches rows to columns so as to maximise the product of the matched magnitudes. It refines
   `scales`, which equilibrate A, so that matched entries become 1 and no entry is larger, to a
   factor of sqrt 2. Rows that stay unmatched get the remaining columns. */
kr_status kr_max_product_matching(kr_budget *budget, const kr_host_csr *a, double *const scales[2],
                                  int32_t *matching);

#endif
