#include "solvers/methods/fused_routes.h"

kr_route_fn *kr_fused_choose_route(kr_batch batch) {
  KR_FOR_EACH_RUN(run, batch) {
    kr_fused_state *common = &kr_fused_run_of(run)->scalars.common;
    common->target = kr_next_target(run);
    common->last_iteration = run->last_iteration;
    common->stop = KR_STOP_NONE;
  }
  if (batch.runs[0]->reductions != KR_REDUCTIONS_TWO) {
    return kr_fused_single_reduction;
  }
  return kr_can_run_in_bursts(&batch) ? kr_fused_run_bursts : NULL;
}

/* Every route stops at its target right after a product pass, even if that pass also found a NaN or
   negative curvature. So this tests for those, and then makes the second pass that was left out.
   The single-reduction route has made it already. */
kr_status kr_fused_resume(kr_run *run) {
  kr_fused *s = &kr_fused_run_of(run)->scalars;
  const bool can_step = isfinite(s->common.lanczos.alpha) &&
                        (s->kind != KR_FUSED_CG || kr_cg_check_curvature(&s->cg) == KR_STOP_NONE);
  if (s->common.stop != KR_STOP_TARGET || !can_step || kr_has_exhausted_pipelining(run)) {
    return KR_OK;
  }
  s->common.stop = KR_STOP_NONE;
  if (run->reductions == KR_REDUCTIONS_TWO) {
    double r_dot_z = 0;
    KR_TRY(kr_fused_orthogonalize_pass(run, &r_dot_z));
    kr_fused_prepare_step(s->kind, s, r_dot_z);
  }
  run->stop = s->common.stop;
  return KR_OK;
}
