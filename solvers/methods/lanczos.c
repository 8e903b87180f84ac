#include "solvers/methods/lanczos.h"

static kr_status dot(const kr_system *system, const kr_lanczos_vectors *v, double *r_dot_z) {
  double complex sum = 0;
  KR_TRY(kr_vector_dot(system->context, v->space, (kr_dot_pair){v->r, v->z, KR_REAL_PART}, &sum));
  *r_dot_z = creal(sum);
  return KR_OK;
}

kr_status kr_lanczos_start(kr_run *run, kr_lanczos_scalars *scalars, kr_lanczos_vectors *vectors,
                           double *r_dot_z) {
  const kr_system *system = &run->system;
  const bool preconditioned = system->m.op != NULL;
  *scalars = (kr_lanczos_scalars){.scale = system->scale, .shift = creal(system->shift)};
  *vectors = (kr_lanczos_vectors){
      .space = kr_real_view(system->space),
      .r = run->rhs,
      .r_old = kr_vector_of(run, 0),
      .z = preconditioned ? kr_vector_of(run, 1) : run->rhs,
      .z_old = kr_vector_of(run, preconditioned ? 2 : 0),
      .weights = kr_weights_of(system),
      .product = run->scratch,
  };
  kr_lanczos_request(run, vectors);
  *r_dot_z = run->estimate * run->estimate;

  KR_TRY(kr_vector_clear(system->context, system->space, vectors->r_old));
  if (preconditioned) {
    KR_TRY(kr_vector_clear(system->context, system->space, vectors->z_old));
    KR_TRY(kr_precondition(system, vectors->r, vectors->z));
    KR_TRY(dot(system, vectors, r_dot_z));
  }
  run->stop = kr_lanczos_take_beta(scalars, *r_dot_z, preconditioned);
  if (*r_dot_z == 0) {
    run->stop = preconditioned ? KR_STOP_INDEFINITE_PRECONDITIONER : KR_STOP_TARGET;
  }
  return KR_OK;
}

kr_status kr_lanczos_orthogonalize(const kr_system *system, const kr_lanczos_scalars *scalars,
                                   const kr_lanczos_vectors *vectors, double *r_dot_z) {
  kr_sums sums = {0, 0};
  KR_TRY(KR_BACKEND_DEFERRED(system->context, krylov.orthogonalize_pass, scalars, vectors, &sums));
  if (kr_caller_applies_precond(vectors)) {
    KR_TRY(kr_precondition(system, vectors->r, vectors->z));
    return dot(system, vectors, r_dot_z);
  }
  KR_TRY(kr_allreduce_sum(system->context, &sums, sizeof sums));
  *r_dot_z = sums.first;
  return KR_OK;
}

kr_status kr_lanczos_step(kr_run *run, kr_lanczos *lanczos) {
  kr_lanczos_scalars *s = &lanczos->scalars;
  kr_lanczos_vectors *v = &lanczos->vectors;
  const double factor = s->scale * s->inverse_beta;
  const kr_sweep product = {
      run->system.space,
      .lincombs = {{v->r_old,
                    {kr_times(factor, v->product), kr_times(-factor * s->shift, v->z),
                     kr_times(-s->beta_ratio, v->r_old)}}},
      .dots = {{v->z, v->r_old, KR_REAL_PART}}};
  double complex sum = 0;
  KR_TRY(kr_sweep_product(run, product, &sum));
  kr_lanczos_take_alpha(s, creal(sum)); /* a NaN reaches beta too */
  lanczos->v = kr_times(s->inverse_beta, v->z);
  kr_lanczos_swap(v);

  double beta_squared = 0;
  v->matrix = run->request.matrix;
  KR_TRY(kr_lanczos_orthogonalize(&run->system, s, v, &beta_squared));
  run->stop = kr_lanczos_take_beta(s, beta_squared, kr_is_preconditioned(v));
  kr_lanczos_request(run, v);
  return KR_OK;
}
