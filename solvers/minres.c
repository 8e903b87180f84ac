/* MINRES: Paige and Saunders, SIAM J. Numer. Anal. 12 (1975). kernels/minres.h has the recurrence.

   It exists for real numbers only. A Hermitian system comes as the real view of its vectors. */
#include "kernels/minres.h"

#include "kernels/error.h"
#include "linalg/vector.h"
#include "solvers/lanczos.h"
#include "solvers/minres_bursts.h"

typedef struct minres {
  kr_minres scalars;
  kr_minres_vectors vectors;
} minres;

static kr_status start(kr_run *run) {
  const kr_system *system = &run->system;
  const bool preconditioned = system->m.op != NULL;
  kr_minres *s = &((minres *)run->state)->scalars;
  kr_minres_vectors *v = &((minres *)run->state)->vectors;

  /* ||K r|| / (||K|| ||r||) falls to about sqrt(epsilon) on an inconsistent system, and then x
     starts to grow without bound. So the driver is shown the iterates from somewhat before that. */
  const double epsilon = kr_epsilon(system->space.dtype);
  const double near_null = cbrt(epsilon);
  const double singular = 10 * epsilon;
  *s = (kr_minres){
      .update.keep = 1,
      .cosine = -1,
      .preconditioned = preconditioned,
      .iterations = run->iterations,
      .estimate = run->estimate,
      .target = run->target,
      .near_null_ratio = near_null * near_null,
      .singular_ratio = singular * singular,
  };

  void **own =
      run->vectors + (preconditioned ? KR_PRECONDITIONED_LANCZOS_VECTORS : KR_LANCZOS_VECTORS);
  *v = (kr_minres_vectors){.w_old = own[0], .w_older = own[1], .x = run->d};
  KR_TRY(kr_vector_clear(system->context, system->space, v->w_old));
  KR_TRY(kr_vector_clear(system->context, system->space, v->w_older));
  if (preconditioned) {
    v->residual = own[2];
    const kr_combination copy = {system->space, {kr_times(1, run->rhs)}, .out = v->residual};
    KR_TRY(kr_vector_combine(system->context, &copy));
  }

  KR_TRY(kr_lanczos_start(run, &s->lanczos, &v->lanczos));
  s->phi_bar = s->lanczos.beta;
  return KR_OK;
}

static kr_status iterate(kr_run *run, kr_minres *s, kr_minres_vectors *v) {
  const kr_system *system = &run->system;
  while (s->stop == KR_STOP_NONE) {
    kr_sums sums;
    KR_TRY(kr_lanczos_apply(system, &v->lanczos));
    KR_TRY(KR_RUN(system->context, minres_product, s, v, &sums));
    KR_TRY(kr_finish_sums(system->context, &sums));
    kr_minres_take_step(s, sums);
    kr_minres_swap(v);

    if (s->pending) {
      kr_observe(&run->monitor, s->iterations, s->estimate);
    }
    if (s->stop != KR_STOP_NONE || run->monitor.has_stopped) {
      break;
    }

    double beta_squared = 0;
    KR_TRY(kr_lanczos_orthogonalize(system, &s->lanczos, &v->lanczos, &beta_squared));
    kr_minres_rotate(s, beta_squared);
  }
  return KR_OK;
}

/* Adds the last steps, which the passes put off. */
static kr_status complete_x(const kr_system *system, double phi[3], const kr_minres_vectors *v) {
  if (phi[0] == 0 && phi[1] == 0) {
    return KR_OK;
  }
  const kr_combination steps = {
      system->space,
      {kr_times(phi[0], v->w_older), kr_times(phi[1], v->w_old), kr_times(1, v->x)},
      .out = v->x};
  phi[0] = phi[1] = 0;
  return kr_vector_combine(system->context, &steps);
}

static kr_status advance(kr_run *run) {
  kr_minres *s = &((minres *)run->state)->scalars;
  kr_minres_vectors *v = &((minres *)run->state)->vectors;
  s->last_iteration = run->last_iteration;
  s->stop = KR_STOP_NONE;

  const bool on_device = run->system.context->backend->minres_steps != NULL;
  const kr_status status = on_device ? kr_minres_iterate_in_bursts(run, s, v) : iterate(run, s, v);
  run->iterations = s->iterations;
  run->estimate = s->estimate;
  run->stop = s->stop;
  KR_TRY(status);
  return complete_x(&run->system, s->update.phi, v);
}

const kr_method kr_minres_method = {
    .name = "minres",
    .vectors = KR_LANCZOS_VECTORS + 2,
    .preconditioned_vectors = KR_PRECONDITIONED_LANCZOS_VECTORS + 3,
    .state_bytes = sizeof(minres),
    .device_state_bytes = sizeof(kr_minres_log),
    .start = start,
    .advance = advance,
};
