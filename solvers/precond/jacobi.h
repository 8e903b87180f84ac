/* The Jacobi preconditioner on absolute values, M = |diag(A - shift I)|, which is positive definite
   for any A. kernels/matrix_entries.h says what stands in for a zero or negligible diagonal
   entry. */
#ifndef KRAIT_SOLVERS_PRECOND_JACOBI_H
#define KRAIT_SOLVERS_PRECOND_JACOBI_H

#include <complex.h>

#include "linalg/operator.h"

/* Makes `*m` apply M^-1 to vectors of `dtype`, for an `a` that has a matrix. `*m` is null or from
   an earlier call with the same `a`, and is recomputed only if something has changed. `*spread` is
   the ratio of M's largest entry to its smallest. */
kr_status kr_jacobi_refresh(kr_operator *a, double complex shift, kr_dtype dtype, kr_operator **m,
                            double *spread);

#endif
