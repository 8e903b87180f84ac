/* The scalar recurrence of MINRES, shared by the host's loop and the GPU's.
   Paige and Saunders, SIAM J. Numer. Anal. 12 (1975).

   Step k rotates column k of the Lanczos matrix and yields an update of the vectors. That update is
   not a pass of its own: it rides on the product pass of step k + 1, which reads z_k anyway. So the
   iterate always lags the Lanczos process by one step. */
#ifndef KRAIT_KERNELS_MINRES_H
#define KRAIT_KERNELS_MINRES_H

#include "kernels/lanczos.h"

typedef struct kr_minres_vectors {
  kr_lanczos_vectors lanczos;
  void *w_old, *w_older; /* search directions */
  void *x;
  /* b - K x, kept only with a preconditioner, where phi_bar is its M^-1-norm and not its 2-norm. */
  void *residual;
} kr_minres_vectors;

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

typedef struct kr_minres {
  kr_lanczos_scalars lanczos;
  kr_minres_update update;
  double cosine, sine, delta_bar, epsilon, phi_bar;
  double norm_squared; /* of the longest column of the Lanczos matrix: about ||K||^2 */
  bool preconditioned;
  bool pending; /* `update` holds a step */

  /* Of the iterate x + phi[0] w_older + phi[1] w_old: */
  int64_t iterations;
  double estimate; /* of the 2-norm of its residual */

  /* When to stop. The ratios bound ||K r|| / (||K|| ||r||), and are squared. */
  double target;
  int64_t last_iteration;
  double near_null_ratio, singular_ratio;
  kr_stop stop;

  int64_t swaps; /* so that the host can follow the pointers of a loop on the device */
} kr_minres;

KR_INLINE void kr_minres_swap(kr_minres_vectors *v) {
  kr_lanczos_swap(&v->lanczos);
  kr_swap(&v->w_old, &v->w_older);
}

/* After the product pass, which has carried out the update and summed the residual's squares. */
KR_INLINE void kr_minres_take_step(kr_minres *s, kr_sums sums) {
  s->stop = kr_lanczos_take_alpha(&s->lanczos, sums.first);
  s->swaps++;
  if (!s->pending) {
    return;
  }

  double *phi = s->update.phi;
  const bool x_is_current = phi[0] != 0;
  phi[0] = x_is_current ? 0 : phi[1];
  phi[1] = x_is_current ? 0 : phi[2];

  s->iterations++;
  s->estimate = s->preconditioned ? sqrt(sums.second) : s->phi_bar;
  if (s->estimate <= s->target) {
    s->stop = KR_STOP_TARGET;
  }
}

/* After the second pass: rotates the new column (beta_old, alpha, beta) and prepares its update. */
KR_INLINE void kr_minres_rotate(kr_minres *s, double beta_squared) {
  const double z_scale = s->lanczos.inverse_beta;
  s->stop = kr_lanczos_take_beta(&s->lanczos, beta_squared, s->preconditioned);
  const double alpha = s->lanczos.alpha;
  const double beta = s->lanczos.beta;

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

  /* The residual's recurrence is that of Choi, Paige and Saunders, SIAM J. Sci. Comput. 33
     (2011). */
  s->update.z = z_scale * inverse_gamma;
  s->update.w_older = epsilon * inverse_gamma;
  s->update.w_old = delta * inverse_gamma;
  s->update.phi[2] = s->cosine * s->phi_bar;
  s->update.keep = s->sine * s->sine;
  s->update.add = -s->update.phi[2] * inverse_gamma;
  s->phi_bar *= s->sine;
  s->pending = true;

  /* For the iterate before this step, ||K r||^2 / ||r||^2 = gamma_bar^2 + delta_bar^2. */
  s->norm_squared = kr_larger(s->norm_squared, epsilon * epsilon + delta * delta + gamma_squared);
  const double image_squared = gamma_bar * gamma_bar + s->delta_bar * s->delta_bar;
  if (s->stop != KR_STOP_NONE) {
    return;
  }
  if (gamma_squared <= s->singular_ratio * s->norm_squared) {
    s->stop = KR_STOP_SINGULAR;
  } else if (image_squared < s->near_null_ratio * s->norm_squared) {
    s->stop = KR_STOP_NEAR_NULL;
    s->near_null_ratio = image_squared / s->norm_squared / 100; /* ten times nearer, next time */
  } else if (s->iterations >= s->last_iteration) {
    s->stop = KR_STOP_ITERATIONS;
  }
}

/* The most iterations that a device runs before the host looks at them. */
enum { KR_MAX_BURST = 1024 };

/* What a loop on the device leaves for the host. */
typedef struct kr_minres_log {
  kr_minres state;
  double estimates[KR_MAX_BURST]; /* that of iteration i is at i % KR_MAX_BURST */
} kr_minres_log;

/* Steps for a device to enqueue. They do nothing once the state has stopped.

   Where the caller applies A, `steps` is 1. Where it applies M^-1, `steps` is 1 and ends before the
   last sum; a launch with `steps` 0 then makes that sum and the rotation. */
typedef struct kr_minres_launch {
  kr_minres_vectors vectors;
  int steps;
  const kr_minres *state; /* on the host, to start from; or null, to go on from the log's */
  kr_minres_log *log;     /* on the device */
} kr_minres_launch;

#endif
