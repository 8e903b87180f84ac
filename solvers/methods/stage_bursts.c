#include "solvers/methods/stage_bursts.h"

#include <stddef.h>

#include "solvers/methods/burst_length.h"

static bool caller_applies_precond(const kr_run *run) {
  return !kr_is_plain(&run->system);
}

/* The stages' kernel is too large to compile again for a row function. */
static const kr_matrix *fused_matrix(const kr_run *run) {
  const kr_matrix *a = kr_matrix_of(&run->system.a);
  return a && !a->function ? a : NULL;
}

static bool is_self_contained(const kr_run *run) {
  return fused_matrix(run) && !caller_applies_precond(run);
}

/* Several columns gain from sharing the calls of an operator. */
static bool can_run_in_bursts(const kr_batch *batch, const kr_stages *stages) {
  const kr_run *run = batch->runs[0];
  const kr_system *system = &run->system;
  return system->context->backend->krylov.take_stages && !kr_ranks_of(system->context) &&
         stages->state_bytes <= KR_MAX_STAGE_STATE && system->space.length <= stages->longest &&
         (batch->count == 1 || is_self_contained(run));
}

static kr_stage_log *log_after(void *state, const kr_stages *stages) {
  return (kr_stage_log *)((char *)state + stages->state_bytes);
}

static kr_stage_launch launch_for(const kr_run *run, const kr_stages *stages) {
  const kr_system *system = &run->system;
  return (kr_stage_launch){
      .kind = stages->kind,
      .space = system->space,
      .shift = kr_complex_of(system->shift),
      .scale = system->scale,
      .target = run->target,
      .next_target = kr_next_target(run),
      .pairing = run->pairing,
      .first_iteration = run->iterations,
      .last_iteration = run->last_iteration,
      .d = run->d,
      .matrix = fused_matrix(run),
      .product = run->scratch,
      .is_preconditioned = system->m.op != NULL,
      .weights = kr_weights_of(system),
      .copy = stages->copies_to_rhs && !is_self_contained(run) ? run->rhs : NULL,
      .state = run->device_state,
      .state_bytes = stages->state_bytes,
      .log = log_after(run->device_state, stages)};
}

static kr_status enqueue(const kr_run *run, const kr_stages *stages, int count) {
  const kr_system *system = &run->system;
  kr_stage_launch launch = launch_for(run, stages);
  launch.stages = is_self_contained(run) ? count : 1;
  for (int k = 0; k < count; k += launch.stages) {
    const kr_stage_calls calls = stages->calls_of(run, k);
    KR_TRY(calls.from && !launch.matrix ? kr_matvec_apply(&system->a, calls.from, launch.product)
                                        : KR_OK);
    KR_TRY(KR_BACKEND(system->context, krylov.take_stages, &launch));
    KR_TRY(calls.r && caller_applies_precond(run) ? kr_precondition(system, calls.r, calls.z)
                                                  : KR_OK);
  }
  return KR_OK;
}

static kr_status run_burst(kr_run *run, const kr_stages *stages, int iterations) {
  kr_context *context = run->system.context;
  kr_stage_log *log = log_after(run->state, stages);
  const size_t bytes = (size_t)stages->state_bytes + offsetof(kr_stage_log, estimates);
  log->from = run->request.from;
  log->norm = run->estimates.norm;
  log->iterations = run->iterations;
  log->stop = KR_STOP_NONE;
  KR_TRY(KR_BACKEND(context, memory.upload, run->state, bytes, run->device_state));
  KR_TRY(enqueue(run, stages, iterations * stages->per_iteration));
  KR_TRY(KR_BACKEND(context, memory.download, run->device_state,
                    bytes + (size_t)(iterations + 1) * sizeof *log->estimates, run->state));

  for (const double *estimate = log->estimates; run->iterations < log->iterations; estimate++) {
    run->estimate = *estimate;
    kr_observe(run, ++run->iterations, *estimate);
  }
  run->request = (kr_product_request){.from = log->from, .to = run->scratch};
  run->estimates.norm = log->norm;
  run->stop = log->stop;
  return stages->after_burst ? stages->after_burst(run) : KR_OK;
}

/* The columns take turns, so that a monitor sees them all advance. With a monitor a burst is one
   iteration, unless `burst` is set. */
kr_status kr_advance_by_stages(kr_batch batch, const kr_stages *stages) {
  if (!can_run_in_bursts(&batch, stages)) {
    return kr_batch_step(batch, stages->step);
  }
  for (double rate = 0; batch.count > 0; kr_batch_drop_stopped(&batch)) {
    KR_FOR_EACH_RUN(run, batch) {
      const kr_burst_progress before = {run->iterations, run->estimate, kr_next_target(run), rate};
      const bool is_watched = run->monitor->function && run->burst == 0;
      int64_t length = is_watched ? 1 : kr_burst_length(run, is_self_contained(run), before);
      length = kr_max(1, kr_min(length, run->last_iteration - run->iterations));
      length = stages->iterations_left ? kr_min(length, stages->iterations_left(run)) : length;
      KR_TRY(run_burst(run, stages, (int)length));
      rate = log(before.estimate / run->estimate) / (double)length;
    }
  }
  return KR_OK;
}
