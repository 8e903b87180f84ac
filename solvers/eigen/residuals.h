/* The true residuals of eigenpairs, and the test that they must pass. */
#ifndef KRAIT_SOLVERS_EIGEN_RESIDUALS_H
#define KRAIT_SOLVERS_EIGEN_RESIDUALS_H

#include "solvers/eigen/subspace.h"

/* Sets the problem's `unit` and `rounding`. */
kr_status kr_measure_operators(kr_eigenproblem *e);

/* Sets each pair's value and residual from the subspace's products, and leaves A x - value B x in
   `residuals`, which may be the images. */
kr_status kr_measure_pairs(const kr_eigenproblem *e, const kr_subspace *s,
                           const kr_basis *residuals, kr_eigenpair *pairs);

/* Sets each pair's rounding, with a product. `work` has two vectors. */
kr_status kr_measure_rounding(kr_eigenproblem *e, const kr_subspace *s, const kr_basis *work,
                              kr_eigenpair *pairs);

/* Both, for the pairs that were found. */
kr_status kr_check_pairs(kr_eigenproblem *e);

/* The residual of one of the first `count` pairs, over the most that may pass. */
double kr_excess_of(const kr_eigenproblem *e, const kr_eigenpair *pairs, int64_t count, int64_t k);

/* Whether a pair is missing or fails the test, and a method may still mend that. */
bool kr_falls_short(const kr_eigenproblem *e);

/* Whether the eigenvalue is zero to working precision. */
bool kr_is_null(const kr_eigenproblem *e, const kr_eigenpair *pairs, int64_t count, int64_t k);

#endif
