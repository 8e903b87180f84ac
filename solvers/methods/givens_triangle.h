/* GMRES's upper triangular R, from Givens rotations. Its diagonal is real and positive. */
#ifndef KRAIT_SOLVERS_METHODS_GIVENS_TRIANGLE_H
#define KRAIT_SOLVERS_METHODS_GIVENS_TRIANGLE_H

#include <complex.h>
#include <stdint.h>

#include "kernels/krylov/stages.h"
#include "solvers/methods/condition_estimate.h"

/* y = R^-1 y */
void kr_givens_r_solve(const double complex *r, int64_t n, double complex *y);

/* Raises the estimates by three steps of the power method on R, and one on R^-1 from the solution
   `y`. `work` has n elements. */
void kr_givens_r_estimate(const double complex *r, int64_t n, const double complex *y,
                          double complex *work, kr_estimates *estimates);

#endif
