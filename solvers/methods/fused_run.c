#include "solvers/methods/fused_run.h"

#include "linalg/distributed/matrix.h"

kr_status kr_fused_start(kr_run *run, kr_fused_kind kind, double *r_dot_z) {
  kr_fused_run *fused = kr_fused_run_of(run);
  *fused = (kr_fused_run){.scalars.kind = kind, .vectors.x = run->d};
  kr_fused_state *common = &fused->scalars.common;
  common->preconditioned = run->system.m.op != NULL;
  common->iterations = run->iterations;
  common->latest.estimate = run->estimate;
  return kr_lanczos_start(run, &common->lanczos, &fused->vectors.lanczos, r_dot_z);
}

kr_status kr_fused_multiply(const kr_batch *batch) {
  const kr_system *system = &batch->runs[0]->system;
  if (!(system->a.op->diag_block && system->a.op->info.dtype == system->space.dtype)) {
    return kr_batch_multiply(batch);
  }
  KR_FOR_EACH_RUN(run, *batch) {
    run->request.matrix = run->system.a.op->diag_block;
  }
  return KR_OK;
}

void kr_fused_take_record(kr_run *run, const kr_record *record) {
  const double *c = record->column;
  const bool is_cg = kr_fused_run_of(run)->scalars.kind == KR_FUSED_CG;
  kr_estimates_grow(&run->estimates.growth,
                    is_cg ? (const double[]){0, sqrt(c[1]), sqrt(c[2])} : c);
  run->estimate = record->estimate;
  kr_observe(run, ++run->iterations, run->estimate);
}

/* With a distributed matrix the pass applies only the diagonal block, during the halo exchange. The
   pass is linear in A z, so the off-diagonal part is then added to its vector and its sum. */
kr_status kr_fused_product_pass(const kr_run *run, kr_sums *sums) {
  const kr_operator *a = run->system.a.op;
  const kr_fused *s = &kr_fused_run_of(run)->scalars;
  kr_fused_vectors *v = &kr_fused_run_of(run)->vectors;
  v->lanczos.matrix = run->request.matrix;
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

kr_status kr_fused_orthogonalize_pass(kr_run *run, double *r_dot_z) {
  kr_fused_run *fused = kr_fused_run_of(run);
  kr_lanczos_request(run, &fused->vectors.lanczos);
  return kr_lanczos_orthogonalize(&run->system, &fused->scalars.common.lanczos,
                                  &fused->vectors.lanczos, r_dot_z);
}

bool kr_fused_end_iteration(kr_run *run) {
  kr_fused_run *fused = kr_fused_run_of(run);
  const kr_fused_state *common = &fused->scalars.common;
  kr_fused_swap(fused->scalars.kind, &fused->vectors);
  if (common->pending) {
    kr_fused_take_record(run, &common->latest);
  }
  return common->stop == KR_STOP_NONE && !run->monitor->has_stopped;
}
