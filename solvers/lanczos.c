#include "solvers/lanczos.h"

#include "kernels/error.h"
#include "linalg/vector.h"

kr_status kr_lanczos_start(kr_run *run, kr_lanczos_scalars *scalars, kr_lanczos_vectors *vectors) {
  const kr_system *system = &run->system;
  const kr_operator *a = system->a.op;
  const kr_operator *m = system->m.op;
  *scalars = (kr_lanczos_scalars){.scale = system->scale, .shift = system->shift.re};
  *vectors = (kr_lanczos_vectors){
      .space = kr_real_view(system->space),
      .r = run->rhs,
      .r_old = run->vectors[0],
      .z = m ? run->vectors[1] : run->rhs,
      .z_old = m ? run->vectors[2] : run->vectors[0],
      .matrix = a->info.dtype == system->space.dtype ? a->matrix : NULL,
      .weights = m ? m->weights : NULL,
      .product = run->scratch,
  };

  KR_TRY(kr_vector_clear(system->context, system->space, vectors->r_old));
  if (m) {
    KR_TRY(kr_vector_clear(system->context, system->space, vectors->z_old));
    KR_TRY(kr_act(&system->m, vectors->r, vectors->z));
  }
  double beta_squared = 0;
  KR_TRY(kr_vector_dot(system->context, system->space, vectors->r, vectors->z, &beta_squared));
  run->stop = kr_lanczos_take_beta(scalars, beta_squared, m != NULL);
  if (beta_squared == 0) {
    run->stop = KR_STOP_INDEFINITE; /* since r is not zero */
  }
  return KR_OK;
}

kr_status kr_lanczos_apply(const kr_system *system, const kr_lanczos_vectors *vectors) {
  return vectors->matrix ? KR_OK : kr_act(&system->a, vectors->z, vectors->product);
}

kr_status kr_lanczos_precondition(const kr_system *system, const kr_lanczos_vectors *vectors) {
  return kr_preconditions_outside(vectors) ? kr_act(&system->m, vectors->r, vectors->z) : KR_OK;
}

kr_status kr_lanczos_orthogonalize(const kr_system *system, const kr_lanczos_scalars *scalars,
                                   const kr_lanczos_vectors *vectors, double *beta_squared) {
  kr_sums sums;
  KR_TRY(KR_RUN(system->context, lanczos_orthogonalize, scalars, vectors, &sums));
  if (kr_preconditions_outside(vectors)) {
    KR_TRY(kr_lanczos_precondition(system, vectors));
    return kr_vector_dot(system->context, system->space, vectors->r, vectors->z, beta_squared);
  }
  KR_TRY(kr_finish_sums(system->context, &sums));
  *beta_squared = sums.first;
  return KR_OK;
}
