/* Conjugate gradients: Hestenes and Stiefel, J. Res. Nat. Bur. Standards 49 (1952).
   kernels/krylov/cg.h has the recurrence.

   Like MINRES, it exists for real numbers only. */
#include "solvers/methods/fused.h"

static kr_needs needs(const kr_run *run) {
  return (kr_needs){kr_lanczos_needs(run) + 1, sizeof(kr_looping), sizeof(kr_loop_log)};
}

static kr_status start(kr_run *run) {
  kr_loop *s = &kr_looping_of(run)->scalars;
  kr_loop_vectors *v = &kr_looping_of(run)->vectors;
  double rho = 0;
  KR_TRY(kr_loop_start(run, KR_LOOP_CG, &rho));

  s->course.lanczos.inverse_beta = 1; /* so that the second pass subtracts alpha q */
  s->cg = (kr_cg){.inverse_rho = 1 / rho, .length = 1, .singular_ratio = kr_singular_ratio(run)};
  v->p = kr_vector_of(run, kr_lanczos_needs(run));
  return kr_vector_clear(run->system.context, run->system.space, v->p);
}

static kr_status finish(kr_run *run) {
  kr_estimates_update(&run->estimates, true);
  return KR_OK;
}

const kr_method kr_cg_method = {
    .name = "cg",
    .needs = needs,
    .start = start,
    .resume = kr_loop_resume,
    .advance = kr_loop_advance,
    .finish = finish,
    .residual_may_grow = true,
};
