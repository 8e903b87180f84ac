/* BiCGStab on the host: its start and its resumption. The iteration is in the file included below.
 */
#include "solvers/methods/stage_bursts.h"

// clang-format off
#include "kernels/krylov/bicgstab.inc"
// clang-format on

static kr_needs needs(const kr_run *run) {
  return kr_needs_for_stages(run->system.m.op ? 5 : 3, sizeof(bicgstab));
}

/* The shadow residual is r, or a random vector after a breakdown. */
static kr_status start(kr_run *run) {
  const kr_system *system = &run->system;
  bicgstab *s = run->state;
  *s = (bicgstab){.r = run->rhs,
                  .t = run->scratch,
                  .shadow = kr_vector_of(run, 0),
                  .p = kr_vector_of(run, 1),
                  .v = kr_vector_of(run, 2),
                  .work = {kr_vector_of(run, 3), kr_vector_of(run, 4)},
                  .initial = run->estimate};
  KR_TRY(run->has_broken_down
             ? kr_vector_randomize(system->context, system->space, (uint64_t)run->iterations,
                                   s->shadow)
             : kr_vector_scale(system->context, system->space, 1, s->r, s->shadow));
  /* A burst may apply A to this before any stage has written it. */
  KR_TRY(kr_weights_of(system) ? kr_vector_clear(system->context, system->space, s->work[1])
                               : KR_OK);
  const kr_sweep first = {system->space, .lincombs = {{s->p, {kr_times(1, s->r)}}},
                          .dots = {{s->shadow, s->r, KR_SESQUILINEAR}}};
  KR_TRY(kr_vector_sweep(system->context, &first, &s->rho));
  return kr_request_preconditioned(run, s->p, s->work[0], s->v);
}

/* An iteration that was stopped halfway counts twice. */
static kr_status resume(kr_run *run) {
  bicgstab *s = run->state;
  run->stop = KR_STOP_NONE;
  if (s->is_halfway) {
    return kr_request_preconditioned(run, s->r, s->work[1], s->t);
  }
  return breaks_down(run, s) ? KR_OK : next_direction(run, s);
}

static kr_status step(kr_run *run) {
  return bicgstab_stage(run, run->state);
}

static kr_stage_calls calls_of(const kr_run *run, int64_t ahead) {
  const bicgstab *s = run->state;
  const void *const sources[] = {s->p, s->r};
  const int64_t half = (s->is_halfway + ahead) % 2;
  return (kr_stage_calls){run->system.m.op ? s->work[half] : sources[half], sources[!half],
                          s->work[!half]};
}

static kr_status advance(kr_batch batch) {
  const kr_stages stages = {KR_STAGES_BICGSTAB, sizeof(bicgstab),    2, step,
                            .longest = 2000000, .calls_of = calls_of};
  return kr_advance_by_stages(batch, &stages);
}

const kr_method kr_bicgstab_method = {
    .name = "bicgstab",
    .title = "BiCGStab",
    .precond = KR_TAKES_FIXED,
    .cost = KR_SHORT_RECURRENCE_COST,
    .needs = needs,
    .start = start,
    .advance = advance,
    .resume = resume,
    .residual_may_grow = true,
};
