/* The Lanczos process, as two passes over the vectors, each ending in a sum.

   For K = scale (A - shift I) and a preconditioner M, the vectors are kept unnormalised: r = beta q
   and z = M^-1 r = beta v. That saves a third pass, since the next product pass applies 1 / beta.

     product        r_old <- K z / beta - (beta / beta_old) r_old       sums z . r_old = alpha beta
     (swap)         r <-> r_old, z <-> z_old
     orthogonalize  r <- r - (alpha / beta) r_old, z <- M^-1 r          sums r . z = beta_next^2

   All of it is real arithmetic on the real view of the vectors; only A sees complex numbers. */
#ifndef KRAIT_KERNELS_KRYLOV_LANCZOS_H
#define KRAIT_KERNELS_KRYLOV_LANCZOS_H

#include "kernels/krylov/stop.h"
#include "kernels/ops/sliced_matrix.h"
#include "kernels/ops/vector.h"

typedef struct kr_lanczos_vectors {
  kr_space space; /* real */
  void *r, *r_old;
  void *z, *z_old; /* the same as r and r_old without a preconditioner */

  /* The passes apply A and M^-1 themselves if `matrix` and `weights` are set. Otherwise the caller
     puts A z in `product` before the first pass, and forms z and the last sum after the second. */
  const kr_matrix *matrix;
  const void *weights; /* the diagonal of M^-1 */
  void *product;       /* scratch if there is a matrix */
} kr_lanczos_vectors;

typedef struct kr_lanczos_scalars {
  double scale, shift;
  double alpha, beta;
  double inverse_beta; /* 0 once beta is */
  double beta_ratio;   /* beta / beta_old */
} kr_lanczos_scalars;

KR_INLINE bool kr_is_preconditioned(const kr_lanczos_vectors *v) {
  return v->z != v->r;
}

/* Whether the caller has to apply the preconditioner. */
KR_INLINE bool kr_caller_applies_precond(const kr_lanczos_vectors *v) {
  return kr_is_preconditioned(v) && !v->weights;
}

KR_INLINE void kr_swap(void **a, void **b) {
  void *old_a = *a;
  *a = *b;
  *b = old_a;
}

KR_INLINE void kr_lanczos_swap(kr_lanczos_vectors *v) {
  kr_swap(&v->r, &v->r_old);
  kr_swap(&v->z, &v->z_old);
}

/* Sets alpha from the product pass's sum. */
KR_INLINE kr_stop kr_lanczos_take_alpha(kr_lanczos_scalars *s, double sum) {
  s->alpha = sum * s->inverse_beta;
  return isfinite(sum) ? KR_STOP_NONE : KR_STOP_OPERATOR_NOT_FINITE;
}

/* Stops unless r . z is finite and not negative, as a squared norm must be. */
KR_INLINE kr_stop kr_check_squared_norm(double sum, bool preconditioned) {
  if (!isfinite(sum)) {
    return preconditioned ? KR_STOP_PRECONDITIONER_NOT_FINITE : KR_STOP_OPERATOR_NOT_FINITE;
  }
  return sum < 0 ? KR_STOP_INDEFINITE_PRECONDITIONER : KR_STOP_NONE;
}

/* Sets beta from r . z. */
KR_INLINE kr_stop kr_lanczos_take_beta(kr_lanczos_scalars *s, double sum, bool preconditioned) {
  const double inverse = kr_inverse_root(sum);
  s->beta = sum * inverse;
  s->beta_ratio = s->beta * s->inverse_beta;
  s->inverse_beta = inverse;
  return kr_check_squared_norm(sum, preconditioned);
}

#endif
