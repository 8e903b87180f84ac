/* Preconditioners whose inverse is a positive diagonal, which the passes of MINRES and CG apply
   themselves.

   Jacobi raises entries that are too small to divide by. One under 1e-4 of its row's largest
   becomes the sum of |a_ij|^2 / |a_jj|, the diagonal of a saddle point's approximate Schur
   complement. One with |a_ii a_jj| < |a_ij|^2, which no definite matrix has, becomes |a_ij|^2 /
   |a_jj|, but no more than |a_ij|. */
#ifndef KRAIT_SOLVERS_PRECOND_DIAGONAL_H
#define KRAIT_SOLVERS_PRECOND_DIAGONAL_H
#include "solvers/precond/precond.h"

/* Creates a diagonal operator, whose `*weights` the caller sets: one for each element of the real
   view. On failure `*out` may still need destroying. */
kr_status kr_create_weights(kr_context *context, kr_space space, void **weights, kr_operator **out);

static inline bool kr_has_jacobi(const kr_operator *a) {
  return kr_readable_part(a) || a->has_diagonal;
}

/* Makes `*m` apply the inverse of M = |diag(A - shift I)| to vectors of `dtype`, if kr_has_jacobi.
   kernels/ops/matrix_entries.h says what stands in for a zero or negligible entry.

   `*m` is null or from an earlier call with the same `a`, and is recomputed only if something has
   changed. `*spread` is the ratio of M's largest entry to its smallest. */
kr_status kr_jacobi_refresh(kr_operator *a, double complex shift, kr_dtype dtype, kr_operator **m,
                            double *spread);

/* Creates one of `n` rows, whose `weights` the caller sets, and charges it to `precond`. */
kr_status kr_precond_add_weights(const kr_analysis *analysis, int64_t n, kr_precond *precond,
                                 kr_operator **out);

/* Creates one from a host weight for each row, and charges it to `precond`. It fails likewise. */
kr_status kr_upload_weights(const kr_analysis *analysis, const double *weights, kr_precond *precond,
                            kr_operator **out);

#endif
