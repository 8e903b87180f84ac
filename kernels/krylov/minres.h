/* The scalar recurrence of MINRES, compiled for both host and GPU. Paige and Saunders, SIAM J.
   Numer. Anal. 12 (1975).

   Step k rotates column k of the Lanczos matrix and yields an update of the vectors. */
#ifndef KRAIT_KERNELS_KRYLOV_MINRES_H
#define KRAIT_KERNELS_KRYLOV_MINRES_H

#include "kernels/krylov/fused_state.h"
#include "kernels/krylov/givens_qr.h"

/* w = z z_old - w_older w_older - w_old w_old, stored over w_older
   x += phi[0] w_older + phi[1] w_old + phi[2] w
   residual = keep residual + add r

   The three directions are all at hand, so x is touched only when w_older would otherwise be lost:
   when phi[0] is not zero, which is every third step. */
typedef struct kr_minres_update {
  double z, w_older, w_old;
  double phi[3];
  double keep, add;
} kr_minres_update;

/* The current iterate is x + phi[0] w_older + phi[1] w_old. */
typedef struct kr_minres {
  kr_minres_update update;
  kr_givens_qr qr;
  double norm_squared; /* of the longest column of the Lanczos matrix: about ||K||^2 */
  double near_null_ratio, singular_ratio; /* bounds on ||K r|| / (||K|| ||r||), squared */
} kr_minres;

/* ||K r|| / (||K|| ||r||) falls to about sqrt(epsilon) on an inconsistent system, and then x grows
   without bound. So a run stops for a check earlier, at `near_null`, which is cbrt(epsilon). */
KR_INLINE kr_minres kr_minres_start(double beta, double near_null, double singular) {
  const kr_minres s = {{0, 0, 0, {0, 0, 0}, 1, 0},
                       kr_givens_qr_start(beta),
                       0,
                       near_null * near_null,
                       singular * singular};
  return s;
}

/* After the product pass, which has carried out the update and summed the residual's squares. */
KR_INLINE void kr_minres_take_step(kr_minres *s, kr_fused_state *c, kr_sums sums) {
  c->stop = kr_lanczos_take_alpha(&c->lanczos, sums.first);
  if (!c->pending) {
    return;
  }

  double *phi = s->update.phi;
  const bool x_is_current = phi[0] != 0;
  phi[0] = x_is_current ? 0 : phi[1];
  phi[1] = x_is_current ? 0 : phi[2];
  kr_count_iteration(c, c->preconditioned ? sqrt(sums.second) : s->qr.phi_bar);
}

/* After the second pass: rotates the new column (beta_old, alpha, beta) and prepares its update. */
KR_INLINE void kr_minres_rotate(kr_minres *s, kr_fused_state *c, double beta_squared) {
  const double z_scale = c->lanczos.inverse_beta;
  c->stop = kr_lanczos_take_beta(&c->lanczos, beta_squared, c->preconditioned);
  const kr_complex alpha = {c->lanczos.alpha, 0};
  const kr_qr_column r = kr_givens_qr_step(&s->qr, alpha, c->lanczos.beta, beta_squared, false);
  c->latest.column[0] = r.epsilon;
  c->latest.column[1] = r.delta;
  c->latest.column[2] = r.gamma;

  /* Residual recurrence: Choi, Paige and Saunders, SIAM J. Sci. Comput. 33 (2011). */
  s->update.z = z_scale * r.inverse_gamma;
  s->update.w_older = r.epsilon * r.inverse_gamma;
  s->update.w_old = r.delta * r.inverse_gamma;
  s->update.phi[2] = r.phi.re;
  s->update.keep = s->qr.sine * s->qr.sine;
  s->update.add = -r.phi.re * r.inverse_gamma;
  c->pending = true;

  /* For the iterate before this step, ||K r||^2 / ||r||^2 = gamma_bar^2 + delta_bar^2. */
  const double delta_bar = s->qr.delta_bar.re;
  const double k_r_squared = r.gamma_bar * r.gamma_bar + delta_bar * delta_bar;
  s->norm_squared =
      kr_larger(s->norm_squared, r.epsilon * r.epsilon + r.delta * r.delta + r.gamma_squared);
  if (c->stop != KR_STOP_NONE) {
    return;
  }
  if (r.gamma_squared <= s->singular_ratio * s->norm_squared) {
    c->stop = KR_STOP_SINGULAR;
  } else if (k_r_squared < s->near_null_ratio * s->norm_squared) {
    c->stop = KR_STOP_NEAR_NULL;
    s->near_null_ratio = k_r_squared / s->norm_squared / 100; /* next stop: a tenth of the ratio */
  } else if (c->iterations >= c->last_iteration) {
    c->stop = KR_STOP_ITERATIONS;
  }
}

#endif
