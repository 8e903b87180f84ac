/* MINRES for A - (sigma + i tau) I with a Hermitian A: Freund, Numer. Math. 57 (1990).

   The system is not Hermitian, but its Lanczos vectors are those of A - sigma I. Only the diagonal
   of the tridiagonal matrix, alpha - i tau, is complex, and with it the rotations and the
   directions. A preconditioner would spoil that, so there is none. */
#include <complex.h>

#include "kernels/error.h"
#include "linalg/vector.h"
#include "solvers/lanczos.h"

typedef struct shifted {
  kr_lanczos_scalars lanczos;
  kr_lanczos_vectors vectors;
  void *w_old, *w_older;
  double complex cosine, delta_bar;
  double sine, epsilon, phi_bar;
} shifted;

static kr_term times(double complex factor, const void *vector) {
  return (kr_term){{creal(factor), cimag(factor)}, vector};
}

static kr_status start(kr_run *run) {
  shifted *s = run->state;
  void **own = run->vectors + KR_LANCZOS_VECTORS;
  *s = (shifted){.w_old = own[0], .w_older = own[1], .cosine = -1};
  KR_TRY(kr_vector_clear(run->system.context, run->system.space, s->w_old));
  KR_TRY(kr_vector_clear(run->system.context, run->system.space, s->w_older));
  KR_TRY(kr_lanczos_start(run, &s->lanczos, &s->vectors));
  s->phi_bar = s->lanczos.beta;
  return KR_OK;
}

static kr_status lanczos_step(kr_run *run, shifted *s) {
  const kr_system *system = &run->system;
  kr_sums sums;
  KR_TRY(kr_lanczos_apply(system, &s->vectors));
  KR_TRY(KR_RUN(system->context, lanczos_product, &s->lanczos, &s->vectors, &sums));
  KR_TRY(kr_finish_sums(system->context, &sums));
  kr_lanczos_take_alpha(&s->lanczos, sums.first); /* a NaN reaches beta too */
  kr_lanczos_swap(&s->vectors);

  double beta_squared = 0;
  KR_TRY(kr_lanczos_orthogonalize(system, &s->lanczos, &s->vectors, &beta_squared));
  run->stop = kr_lanczos_take_beta(&s->lanczos, beta_squared, false);
  return KR_OK;
}

/* The rotations are [conj(c), s; s, -c]. The Lanczos vector of this step is v_scale r_old. */
static kr_status rotate_and_update(kr_run *run, shifted *s, double v_scale) {
  const kr_system *system = &run->system;
  const double complex alpha = s->lanczos.alpha - I * system->scale * system->shift.im;
  const double beta = s->lanczos.beta;

  const double epsilon = s->epsilon;
  const double complex delta = conj(s->cosine) * s->delta_bar + s->sine * alpha;
  const double complex gamma_bar = s->sine * s->delta_bar - s->cosine * alpha;
  s->epsilon = s->sine * beta;
  s->delta_bar = -s->cosine * beta;

  const double gamma = hypot(cabs(gamma_bar), beta);
  s->cosine = gamma_bar / gamma;
  s->sine = beta / gamma;
  const double complex phi = conj(s->cosine) * s->phi_bar;
  s->phi_bar *= s->sine;

  const kr_combination w = {system->space,
                            {times(v_scale / gamma, s->vectors.r_old),
                             times(-epsilon / gamma, s->w_older), times(-delta / gamma, s->w_old)},
                            .out = s->w_older};
  KR_TRY(kr_vector_combine(system->context, &w));
  kr_swap(&s->w_old, &s->w_older);
  const kr_combination x = {system->space, {times(phi, s->w_old), times(1, run->d)}, .out = run->d};
  return kr_vector_combine(system->context, &x);
}

static kr_status advance(kr_run *run) {
  shifted *s = run->state;
  do {
    const double v_scale = s->lanczos.inverse_beta;
    KR_TRY(lanczos_step(run, s));
    if (run->stop != KR_STOP_NONE) {
      break;
    }
    KR_TRY(rotate_and_update(run, s, v_scale));

    run->estimate = s->phi_bar;
    kr_observe(&run->monitor, ++run->iterations, run->estimate);
    if (run->estimate <= run->target) {
      run->stop = KR_STOP_TARGET;
    } else if (run->iterations >= run->last_iteration) {
      run->stop = KR_STOP_ITERATIONS;
    }
  } while (run->stop == KR_STOP_NONE && !run->monitor.has_stopped);
  return KR_OK;
}

const kr_method kr_minres_complex_shift_method = {
    .name = "minres",
    .vectors = KR_LANCZOS_VECTORS + 2,
    .state_bytes = sizeof(shifted),
    .start = start,
    .advance = advance,
};
