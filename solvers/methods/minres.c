/* MINRES: Paige and Saunders, SIAM J. Numer. Anal. 12 (1975).

   For K x = b with a positive definite preconditioner M, and with r_1 = b, step k is

     1. p = K v_k - (beta_k / beta_k-1) r_k-1,  alpha_k = v_k . p         v_k = M^-1 r_k / beta_k
     2. r_k+1 = p - (alpha_k / beta_k) r_k,     beta_k+1^2 = r_k+1 . M^-1 r_k+1
     3. Givens rotations turn the column (beta_k, alpha_k, beta_k+1) into (epsilon, delta, gamma),
        and give the step length phi and the residual's norm phi_bar.
     4. w_k = (v_k - epsilon w_k-2 - delta w_k-1) / gamma,  x += phi w_k

   Line 4 shares a pass over the vectors with line 1 of the next step. The arithmetic is real: a
   Hermitian system comes as the real view of its vectors. */
#include "solvers/methods/fused_routes.h"

static kr_status advance(kr_batch batch) {
  kr_route_fn *route = kr_fused_choose_route(batch);
  if (route) { /* a GPU, a persistent team of threads, or one all-reduce an iteration */
    return route(batch);
  }

  for (; batch.count > 0; kr_batch_drop_stopped(&batch)) {
    KR_TRY(kr_fused_multiply(&batch));
    KR_FOR_EACH_RUN(run, batch) {
      kr_fused *s = &kr_fused_run_of(run)->scalars;
      kr_sums sums = {0, 0};
      double beta_squared = 0;

      KR_TRY(kr_fused_product_pass(run, &sums));         /* line 4 of the last step, and line 1 */
      kr_minres_take_step(&s->minres, &s->common, sums); /* alpha, and phi_bar <= target? */
      if (kr_fused_end_iteration(run)) {
        KR_TRY(kr_fused_orthogonalize_pass(run, &beta_squared)); /* line 2 */
        kr_minres_rotate(&s->minres, &s->common, beta_squared);  /* line 3 */
      }
      run->stop = s->common.stop;
    }
  }
  return KR_OK;
}

static kr_needs needs(const kr_run *run) {
  return (kr_needs){kr_lanczos_needs(run) + (run->system.m.op ? 3 : 2), sizeof(kr_fused_run),
                    sizeof(kr_fused_log)};
}

static kr_status start(kr_run *run) {
  const kr_system *system = &run->system;
  kr_fused *s = &kr_fused_run_of(run)->scalars;
  kr_fused_vectors *v = &kr_fused_run_of(run)->vectors;
  double beta_squared = 0;
  KR_TRY(kr_fused_start(run, KR_FUSED_MINRES, &beta_squared));
  s->minres = kr_minres_start(s->common.lanczos.beta, cbrt(kr_epsilon(system->space.dtype)),
                              kr_singular_ratio(run));

  const int64_t own = kr_lanczos_needs(run);
  v->w_old = kr_vector_of(run, own);
  v->w_older = kr_vector_of(run, own + 1);
  v->residual = system->m.op ? kr_vector_of(run, own + 2) : NULL;
  KR_TRY(kr_vector_clear(system->context, system->space, v->w_old));
  KR_TRY(kr_vector_clear(system->context, system->space, v->w_older));
  return v->residual ? kr_vector_scale(system->context, system->space, 1, run->rhs, v->residual)
                     : KR_OK;
}

/* Adds to x the last two updates, which the fused passes defer. */
static kr_status finish(kr_run *run) {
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
    .title = "MINRES",
    .needs_symmetry = KR_HERMITIAN,
    .precond = KR_TAKES_DEFINITE,
    .cost = KR_SHORT_RECURRENCE_COST,
    .for_shifts = &kr_minres_shifts_method,
    .for_pinv = &kr_minres_pinv_method,
    .needs = needs,
    .start = start,
    .resume = kr_fused_resume,
    .advance = advance,
    .finish = finish,
};
