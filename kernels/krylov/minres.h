/* The scalar recurrence of MINRES, shared by the host's loop and the GPU's.
   Paige and Saunders, SIAM J. Numer. Anal. 12 (1975).

   Step k rotates column k of the Lanczos matrix and yields an update of the vectors. */
#ifndef KRAIT_KERNELS_KRYLOV_MINRES_H
#define KRAIT_KERNELS_KRYLOV_MINRES_H

#include "kernels/krylov/fused_state.h"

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

/* The course's iterate is x + phi[0] w_older + phi[1] w_old. */
typedef struct kr_minres {
  kr_minres_update update;
  double cosine, sine, delta_bar, epsilon, phi_bar;
  double norm_squared; /* of the longest column of the Lanczos matrix: about ||K||^2 */
  double near_null_ratio, singular_ratio; /* bounds on ||K r|| / (||K|| ||r||), squared */
} kr_minres;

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
  kr_count_iteration(c, c->preconditioned ? sqrt(sums.second) : s->phi_bar);
}

/* After the second pass: rotates the new column (beta_old, alpha, beta) and prepares its update. */
KR_INLINE void kr_minres_rotate(kr_minres *s, kr_fused_state *c, double beta_squared) {
  const double z_scale = c->lanczos.inverse_beta;
  c->stop = kr_lanczos_take_beta(&c->lanczos, beta_squared, c->preconditioned);
  const double alpha = c->lanczos.alpha;
  const double beta = c->lanczos.beta;

  /* The two earlier rotations. */
  const double epsilon = s->epsilon;
  const double delta = s->cosine * s->delta_bar + s->sine * alpha;
  const double gamma_bar = s->sine * s->delta_bar - s->cosine * alpha;
  s->epsilon = s->sine * beta;
  s->delta_bar = -s->cosine * beta;

  /* The new one, which clears beta. */
  const double gamma_squared = gamma_bar * gamma_bar + beta_squared;
  const double inverse_gamma = kr_inverse_root(gamma_squared);
  s->cosine = gamma_bar * inverse_gamma;
  s->sine = beta * inverse_gamma;
  c->latest.column[0] = epsilon;
  c->latest.column[1] = delta;
  c->latest.column[2] = gamma_squared * inverse_gamma;

  /* The residual's recurrence is that of Choi, Paige and Saunders, SIAM J. Sci. Comput. 33
     (2011). */
  s->update.z = z_scale * inverse_gamma;
  s->update.w_older = epsilon * inverse_gamma;
  s->update.w_old = delta * inverse_gamma;
  s->update.phi[2] = s->cosine * s->phi_bar;
  s->update.keep = s->sine * s->sine;
  s->update.add = -s->update.phi[2] * inverse_gamma;
  s->phi_bar *= s->sine;
  c->pending = true;

  /* For the iterate before this step, ||K r||^2 / ||r||^2 = gamma_bar^2 + delta_bar^2. */
  s->norm_squared = kr_larger(s->norm_squared, epsilon * epsilon + delta * delta + gamma_squared);
  const double image_squared = gamma_bar * gamma_bar + s->delta_bar * s->delta_bar;
  if (c->stop != KR_STOP_NONE) {
    return;
  }
  if (gamma_squared <= s->singular_ratio * s->norm_squared) {
    c->stop = KR_STOP_SINGULAR;
  } else if (image_squared < s->near_null_ratio * s->norm_squared) {
    c->stop = KR_STOP_NEAR_NULL;
    s->near_null_ratio = image_squared / s->norm_squared / 100; /* ten times nearer, next time */
  } else if (c->iterations >= c->last_iteration) {
    c->stop = KR_STOP_ITERATIONS;
  }
}

#endif
