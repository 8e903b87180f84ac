#include "solvers/methods/fused.h"

#include "linalg/distributed/matrix.h"
#include "solvers/methods/batch.h"

kr_status kr_fused_start(kr_run *run, kr_fused_kind kind, double *r_dot_z) {
  kr_fused_run *loop = kr_fused_run_of(run);
  *loop = (kr_fused_run){.scalars.kind = kind, .vectors.x = run->d};
  kr_fused_state *common = &loop->scalars.common;
  common->preconditioned = run->system.m.op != NULL;
  common->iterations = run->iterations;
  common->latest.estimate = run->estimate;
  return kr_lanczos_start(run, &common->lanczos, &loop->vectors.lanczos, r_dot_z);
}

void kr_fused_take_record(kr_run *run, const kr_record *record) {
  const double *c = record->column;
  const bool is_cg = kr_fused_run_of(run)->scalars.kind == KR_FUSED_CG;
  kr_estimates_grow(&run->estimates.growth,
                    is_cg ? (const double[]){0, sqrt(c[1]), sqrt(c[2])} : c);
  run->estimate = record->estimate;
  kr_observe(run, ++run->iterations, run->estimate);
}

/* With a distributed matrix the pass applies only the own block, while the halo travels. It is
   linear in the product, so the rest can be added afterwards, to its vector and to its sum. */
static kr_status make_product_pass(const kr_run *run, kr_sums *sums) {
  const kr_operator *a = run->system.a.op;
  const kr_fused *s = &kr_fused_run_of(run)->scalars;
  const kr_fused_vectors *v = &kr_fused_run_of(run)->vectors;
  const bool has_halo = a->diag_block && v->lanczos.matrix;
  KR_TRY(has_halo ? kr_distributed_begin(a, v->lanczos.z) : KR_OK);
  KR_TRY(KR_BACKEND_DEFERRED(a->context, krylov.product_pass, s, v, sums));
  if (has_halo) {
    const bool is_cg = s->kind == KR_FUSED_CG;
    const double factor = s->common.lanczos.scale * (is_cg ? 1 : s->common.lanczos.inverse_beta);
    KR_TRY(kr_distributed_complete(a, factor, v->lanczos.r_old, is_cg ? v->p : v->lanczos.z,
                                   &sums->first));
  }
  return kr_allreduce_sum(a->context, sums, sizeof *sums);
}

static kr_status make_second_pass(kr_run *run) {
  kr_fused *s = &kr_fused_run_of(run)->scalars;
  kr_lanczos_vectors *v = &kr_fused_run_of(run)->vectors.lanczos;
  double r_dot_z = 0;
  KR_TRY(kr_lanczos_orthogonalize(&run->system, &s->common.lanczos, v, &r_dot_z));
  kr_fused_prepare_step(s->kind, s, r_dot_z);
  kr_lanczos_request(run, v);
  return KR_OK;
}

static kr_status step(kr_run *run) {
  kr_fused *s = &kr_fused_run_of(run)->scalars;
  kr_fused_vectors *v = &kr_fused_run_of(run)->vectors;

  kr_sums sums = {0, 0};
  v->lanczos.matrix = run->request.matrix;
  KR_TRY(make_product_pass(run, &sums));
  kr_fused_take_step(s->kind, s, sums);
  kr_fused_swap(s->kind, v);
  if (s->common.pending) {
    kr_fused_take_record(run, &s->common.latest);
  }

  KR_TRY(s->common.stop == KR_STOP_NONE && !run->monitor->has_stopped ? make_second_pass(run)
                                                                      : KR_OK);
  run->stop = s->common.stop;
  return KR_OK;
}

/* Every form of the loop meets its target after a product pass, and lets that hide what else the
   pass found. The form with one sum then completes its step all the same. */
kr_status kr_fused_resume(kr_run *run) {
  kr_fused *s = &kr_fused_run_of(run)->scalars;
  const bool can_step = isfinite(s->common.lanczos.alpha) &&
                        (s->kind != KR_FUSED_CG || kr_cg_judge_curvature(&s->cg) == KR_STOP_NONE);
  if (s->common.stop != KR_STOP_TARGET || !can_step || kr_has_exhausted_pipelining(run)) {
    return KR_OK;
  }
  s->common.stop = KR_STOP_NONE;
  KR_TRY(run->reductions == KR_REDUCTIONS_TWO ? make_second_pass(run) : KR_OK);
  run->stop = s->common.stop;
  return KR_OK;
}

static kr_status step_with_halos(kr_run *run) {
  while (run->stop == KR_STOP_NONE && !run->monitor->has_stopped) {
    run->request.matrix = run->system.a.op->diag_block;
    KR_TRY(step(run));
  }
  return KR_OK;
}

static kr_status one_by_one(kr_batch batch, kr_status (*advance)(kr_run *run)) {
  for (int64_t k = 0; k < batch.count; k++) {
    KR_TRY(advance(batch.runs[k]));
  }
  return KR_OK;
}

kr_status kr_fused_advance(kr_batch batch) {
  for (int64_t k = 0; k < batch.count; k++) {
    kr_fused_state *common = &kr_fused_run_of(batch.runs[k])->scalars.common;
    common->target = kr_next_target(batch.runs[k]);
    common->last_iteration = batch.runs[k]->last_iteration;
    common->stop = KR_STOP_NONE;
  }
  const kr_system *system = &batch.runs[0]->system;
  if (batch.runs[0]->reductions != KR_REDUCTIONS_TWO) {
    return one_by_one(batch, kr_fused_single_reduction);
  }
  if (system->a.op->diag_block && system->a.op->info.dtype == system->space.dtype) {
    return one_by_one(batch, step_with_halos);
  }
  return kr_can_run_in_bursts(&batch) ? kr_fused_run_bursts(batch) : kr_batch_step(batch, step);
}
