/* The scalar recurrence of conjugate gradients, compiled for both host and GPU. Hestenes and
   Stiefel, J. Res. Nat. Bur. Standards 49 (1952).

     product        x <- x + alpha p, p <- z + beta p, q <- K z + beta q      sums p . q and r . r
     orthogonalize  r <- r - alpha q, z <- M^-1 r                             sums r . z = rho

   Updating q = K p, as Chronopoulos and Gear do (J. Comput. Appl. Math. 25, 1989), spares a third
   pass, since the product need not wait for p. Their recurrence for p . q, which delays
   convergence, is not used. The second pass is that of lanczos.h, with q for r_old. */
#ifndef KRAIT_KERNELS_KRYLOV_CG_H
#define KRAIT_KERNELS_KRYLOV_CG_H

#include "kernels/krylov/fused_state.h"

/* alpha is in kr_fused_state.lanczos. */
typedef struct kr_cg {
  double beta;
  double root_of_rho, inverse_rho;
  double curvature; /* p . q / rho = 1 / alpha */
  double coupling;  /* beta / alpha */
  double length;    /* p . M p / rho */
  double largest;   /* of the curvatures: about ||K|| */
  double singular_ratio;
} kr_cg;

KR_INLINE kr_cg kr_cg_start(double rho, double singular_ratio) {
  const kr_cg s = {0, 0, 1 / rho, 0, 0, 1, 0, singular_ratio};
  return s;
}

/* Stops unless p . K p is positive beyond rounding error. */
KR_INLINE kr_stop kr_cg_check_curvature(const kr_cg *s) {
  const double rounding = s->singular_ratio * s->largest * s->length;
  if (!(s->curvature <= rounding)) {
    return KR_STOP_NONE;
  }
  return s->curvature < -rounding || s->largest == 0 ? KR_STOP_INDEFINITE_OPERATOR
                                                     : KR_STOP_SINGULAR;
}

/* After the product pass. */
KR_INLINE void kr_cg_take_step(kr_cg *s, kr_fused_state *c, kr_sums sums) {
  /* The Lanczos matrix is R^T R for a bidiagonal R. These are the squares of its entries, for the
     step that has been carried out. */
  c->latest.column[1] = s->coupling;
  c->latest.column[2] = s->curvature;
  s->coupling = s->beta * s->curvature;

  s->curvature = sums.first * s->inverse_rho;
  s->largest = kr_larger(s->largest, s->curvature);
  c->lanczos.alpha = kr_inverse_of_positive(s->curvature);

  c->stop = isfinite(sums.first) ? kr_cg_check_curvature(s) : KR_STOP_OPERATOR_NOT_FINITE;
  if (c->pending) {
    kr_count_iteration(c, c->preconditioned ? sqrt(sums.second) : s->root_of_rho);
  }
}

/* After the second pass. */
KR_INLINE void kr_cg_take_rho(kr_cg *s, kr_fused_state *c, double rho) {
  s->beta = rho * s->inverse_rho;
  s->root_of_rho = rho * kr_inverse_root(rho);
  s->inverse_rho = kr_inverse_of_positive(rho);
  s->length = 1 + s->beta * s->length;
  c->pending = true;
  c->stop = kr_check_squared_norm(rho, c->preconditioned);
  if (c->stop == KR_STOP_NONE && c->iterations >= c->last_iteration) {
    c->stop = KR_STOP_ITERATIONS;
  }
}

#endif
