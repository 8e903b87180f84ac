/* SQMR on the host: its start. The iteration is in the file included below. */
#include "solvers/methods/stage_bursts.h"

// clang-format off
#include "kernels/krylov/sqmr.inc"
// clang-format on

static kr_needs needs(const kr_run *run) {
  return kr_needs_for_stages(run->system.m.op ? 4 : 3, sizeof(sqmr));
}

static kr_status start(kr_run *run) {
  const kr_system *system = &run->system;
  sqmr *s = run->state;
  *s = (sqmr){.r = run->rhs,
              .t = run->scratch,
              .residual = kr_vector_of(run, 0),
              .q = kr_vector_of(run, 1),
              .step = kr_vector_of(run, 2),
              .u = system->m.op ? kr_vector_of(run, 3) : run->rhs,
              .tau = run->estimate,
              .initial = run->estimate};
  run->request = (kr_product_request){.from = s->q, .to = s->t};
  KR_TRY(system->m.op ? kr_precondition(system, s->r, s->u) : KR_OK);
  KR_TRY(find_rho(run, s, &s->rho));
  const kr_sweep copies = {
      system->space, .lincombs = {{s->q, {kr_times(1, s->u)}}, {s->residual, {kr_times(1, s->r)}}}};
  KR_TRY(kr_vector_sweep(system->context, &copies, NULL));
  return kr_vector_clear(system->context, system->space, s->step);
}

static kr_status step(kr_run *run) {
  KR_TRY(sqmr_stage(run, run->state));
  return run->stop == KR_STOP_NONE ? sqmr_stage(run, run->state) : KR_OK;
}

static kr_stage_calls calls_of(const kr_run *run, int64_t ahead) {
  const sqmr *s = run->state;
  return ahead % 2 == 0 ? (kr_stage_calls){s->q, s->r, s->u} : (kr_stage_calls){0};
}

static kr_status advance(kr_batch batch) {
  const kr_stages stages = {KR_STAGES_SQMR, sizeof(sqmr),       2,
                            step,           .longest = 2000000, .calls_of = calls_of};
  return kr_advance_by_stages(batch, &stages);
}

const kr_method kr_sqmr_method = {
    .name = "sqmr",
    .title = "SQMR",
    .needs_symmetry = KR_SYMMETRIC,
    .precond = KR_TAKES_SYMMETRIC,
    .cost = KR_SHORT_RECURRENCE_COST,
    .needs = needs,
    .start = start,
    .advance = advance,
    .resume = kr_resume_at_once,
};
