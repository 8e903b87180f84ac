/* Conjugate gradients: Hestenes and Stiefel, J. Res. Nat. Bur. Standards 49 (1952).
   kernels/krylov/cg.h has the recurrence.

   The arithmetic is real: a Hermitian system comes as the real view of its vectors. */
#include "solvers/methods/fused_routes.h"

static kr_status advance(kr_batch batch) {
  kr_route_fn *route = kr_fused_choose_route(batch);
  if (route) {
    return route(batch);
  }

  for (; batch.count > 0; kr_batch_drop_stopped(&batch)) {
    KR_TRY(kr_fused_multiply(&batch));
    KR_FOR_EACH_RUN(run, batch) {
      kr_fused *s = &kr_fused_run_of(run)->scalars;
      kr_sums sums = {0, 0};
      double rho = 0;

      KR_TRY(kr_fused_product_pass(run, &sums)); /* x += alpha p,  p = z + beta p,  q = K p */
      kr_cg_take_step(&s->cg, &s->common, sums); /* alpha = rho / (p . q) */
      if (kr_fused_end_iteration(run)) {
        KR_TRY(kr_fused_orthogonalize_pass(run, &rho)); /* r -= alpha q,  z = M^-1 r */
        kr_cg_take_rho(&s->cg, &s->common, rho);        /* beta = rho / rho_old */
      }
      run->stop = s->common.stop;
    }
  }
  return KR_OK;
}

static kr_needs needs(const kr_run *run) {
  return (kr_needs){kr_lanczos_needs(run) + 1, sizeof(kr_fused_run), sizeof(kr_fused_log)};
}

static kr_status start(kr_run *run) {
  kr_fused *s = &kr_fused_run_of(run)->scalars;
  kr_fused_vectors *v = &kr_fused_run_of(run)->vectors;
  double rho = 0;
  KR_TRY(kr_fused_start(run, KR_FUSED_CG, &rho));

  s->common.lanczos.inverse_beta = 1; /* so that the second pass subtracts alpha q */
  s->cg = kr_cg_start(rho, kr_singular_ratio(run));
  v->p = kr_vector_of(run, kr_lanczos_needs(run));
  return kr_vector_clear(run->system.context, run->system.space, v->p);
}

static kr_status finish(kr_run *run) {
  kr_estimates_update(&run->estimates, true);
  return KR_OK;
}

const kr_method kr_cg_method = {
    .name = "cg",
    .title = "CG",
    .needs_symmetry = KR_HERMITIAN,
    .precond = KR_TAKES_DEFINITE,
    .cost = KR_SHORT_RECURRENCE_COST,
    .needs = needs,
    .start = start,
    .resume = kr_fused_resume,
    .advance = advance,
    .finish = finish,
    .residual_may_grow = true,
};
