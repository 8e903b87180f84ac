/* The first step with complete factors of A itself, for all the right-hand sides at once:

     z = M^-1 r,  d = alpha z,  with the alpha that minimises ||r - alpha K z||

   That is also the first step of GMRES. But a Krylov method applies M^-1 twice more, to find the
   operator's scale and to prepare a second step, which is seldom needed. If it is, the driver
   restarts with such a method, and that is iterative refinement. */
#include "solvers/methods/batch.h"
#include "solvers/methods/run.h"

static kr_needs needs(const kr_run *run) {
  (void)run;
  return (kr_needs){.vectors = 1};
}

static kr_status start(kr_run *run) {
  run->request = (kr_product_request){.from = run->rhs, .to = kr_vector_of(run, 0)};
  return KR_OK;
}

static kr_status step(kr_run *run) {
  const kr_system *system = &run->system;
  const void *z = run->request.from;
  void *t = run->request.to;
  double complex dots[2];
  const kr_sweep product = {system->space, .lincombs = {kr_scaled_product(run, 1, t, kr_no_term())},
                            .dots = {{t, run->rhs, KR_SESQUILINEAR}, {t, t, KR_REAL_PART}}};
  KR_TRY(kr_sweep_product(run, product, dots));
  if (!isfinite(creal(dots[1]))) {
    return kr_stop_not_finite(run);
  }

  const double complex alpha = creal(dots[1]) > 0 ? dots[0] / creal(dots[1]) : 0;
  const kr_sweep update = {system->space,
                           .lincombs = {kr_axpy(alpha, z, run->d), kr_axpy(-alpha, t, run->rhs)},
                           .dots = {{run->rhs, run->rhs, KR_REAL_PART}}};
  KR_TRY(kr_vector_sweep(system->context, &update, dots));
  run->estimates.norm = kr_quotient(1, cabs(alpha));
  run->estimates.inverse_norm = cabs(alpha);
  kr_end_iteration(run, sqrt(creal(dots[0])));
  run->stop = KR_STOP_TARGET;
  return KR_OK;
}

static kr_status advance(kr_batch batch) {
  KR_TRY(kr_batch_precondition(&batch));
  KR_FOR_EACH_RUN(run, batch) {
    run->request = (kr_product_request){.from = run->request.to, .to = run->scratch};
  }
  return kr_batch_step(batch, step);
}

const kr_method kr_direct_method = {
    .name = "direct",
    .title = "A direct solve",
    .precond = KR_TAKES_FIXED,
    .is_direct = true,
    .cost = KR_SHORT_RECURRENCE_COST,
    .needs = needs,
    .start = start,
    .advance = advance,
};
