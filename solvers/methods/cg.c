/* Conjugate gradients: Hestenes and Stiefel, J. Res. Nat. Bur. Standards 49 (1952).
   kernels/krylov/cg.h has the recurrence.

   Like MINRES, it exists for real numbers only. */
#include "solvers/methods/fused.h"

static kr_needs needs(const kr_run *run) {
  return (kr_needs){kr_lanczos_needs(run) + 1, sizeof(kr_fused_run), sizeof(kr_fused_log)};
}

static kr_status start(kr_run *run) {
  kr_fused *s = &kr_fused_run_of(run)->scalars;
  kr_fused_vectors *v = &kr_fused_run_of(run)->vectors;
  double rho = 0;
  KR_TRY(kr_fused_start(run, KR_FUSED_CG, &rho));

  s->common.lanczos.inverse_beta = 1; /* so that the second pass subtracts alpha q */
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
    .resume = kr_fused_resume,
    .advance = kr_fused_advance,
    .finish = finish,
    .residual_may_grow = true,
};
