/* MINRES: Paige and Saunders, SIAM J. Numer. Anal. 12 (1975). kernels/krylov/minres.h has the
   recurrence.

   It exists for real numbers only. A Hermitian system comes as the real view of its vectors. */
#include "solvers/methods/fused.h"

kr_needs kr_minres_needs(const kr_run *run) {
  return (kr_needs){kr_lanczos_needs(run) + (run->system.m.op ? 3 : 2), sizeof(kr_fused_run),
                    sizeof(kr_fused_log)};
}

kr_status kr_minres_start(kr_run *run) {
  const kr_system *system = &run->system;
  kr_fused *s = &kr_fused_run_of(run)->scalars;
  kr_fused_vectors *v = &kr_fused_run_of(run)->vectors;
  double beta_squared = 0;
  KR_TRY(kr_fused_start(run, KR_FUSED_MINRES, &beta_squared));

  /* ||K r|| / (||K|| ||r||) falls to about sqrt(epsilon) on an inconsistent system, and then x
     starts to grow without bound. So the driver is shown the iterates from somewhat before that. */
  const double epsilon = kr_epsilon(system->space.dtype);
  const double near_null = cbrt(epsilon);
  const double singular = kr_singular_ratio(run);
  s->minres = (kr_minres){
      .update.keep = 1,
      .cosine = -1,
      .phi_bar = s->common.lanczos.beta,
      .near_null_ratio = near_null * near_null,
      .singular_ratio = singular * singular,
  };

  const int64_t own = kr_lanczos_needs(run);
  v->w_old = kr_vector_of(run, own);
  v->w_older = kr_vector_of(run, own + 1);
  v->residual = system->m.op ? kr_vector_of(run, own + 2) : NULL;
  KR_TRY(kr_vector_clear(system->context, system->space, v->w_old));
  KR_TRY(kr_vector_clear(system->context, system->space, v->w_older));
  return v->residual ? kr_vector_scale(system->context, system->space, 1, run->rhs, v->residual)
                     : KR_OK;
}

/* Adds the last steps, which the passes put off. */
kr_status kr_minres_finish(kr_run *run) {
  const kr_fused_vectors *v = &kr_fused_run_of(run)->vectors;
  double *phi = kr_fused_run_of(run)->scalars.minres.update.phi;
  kr_estimates_update(&run->estimates, false);
  if (phi[0] == 0 && phi[1] == 0) {
    return KR_OK;
  }
  const kr_combination steps = {
      run->system.space,
      {kr_times(phi[0], v->w_older), kr_times(phi[1], v->w_old), kr_times(1, v->x)},
      .out = v->x};
  phi[0] = phi[1] = 0;
  return kr_vector_combine(run->system.context, &steps);
}

const kr_method kr_minres_method = {
    .name = "minres",
    .needs = kr_minres_needs,
    .start = kr_minres_start,
    .resume = kr_fused_resume,
    .advance = kr_fused_advance,
    .finish = kr_minres_finish,
};
