/* The eigenvalues of the Lanczos matrix, T = Q diag(values) Q^T, with Q kept as a list of Givens
   rotations. That takes O(m^2) work for m rows, where forming Q would take O(m^3). */
#ifndef KRAIT_SOLVERS_FUNCTIONS_TRIDIAGONAL_H
#define KRAIT_SOLVERS_FUNCTIONS_TRIDIAGONAL_H

#include "solvers/spectral/process.h"

/* It starts zeroed, and can be reused. */
typedef struct kr_tridiagonal {
  int64_t size;
  double *values;  /* in no order */
  double *weights; /* Q^T e_1 */
  kr_list sweeps, rotations;
} kr_tridiagonal;

kr_status kr_diagonalize(const kr_lanczos_column *t, int64_t size, kr_tridiagonal *out);
void kr_tridiagonal_release(kr_tridiagonal *t);

/* y = Q y */
void kr_tridiagonal_rotate(const kr_tridiagonal *t, double complex *y);

#endif
