/* MINRES and CG on a back end that runs the loop itself. The host enqueues a burst of iterations,
   and only then waits for their records. Results do not depend on the length of a burst. */
#include "solvers/methods/burst_length.h"
#include "solvers/methods/fused_routes.h"

/* Whether no callback is needed, so that one kernel can run many iterations. */
static bool is_self_contained(const kr_run *run) {
  return kr_matrix_of(&run->system.a) &&
         !kr_caller_applies_precond(&kr_fused_run_of(run)->vectors.lanczos);
}

/* On a CPU a burst only saves forking and joining the threads, which is not worth delaying a
   monitor unless `burst` asks for that. Several columns gain more from sharing their SpMV. */
bool kr_can_run_in_bursts(const kr_batch *batch) {
  const kr_run *run = batch->runs[0];
  const kr_backend *backend = run->system.context->backend;
  if (!backend->krylov.iterate || kr_ranks_of(run->system.context) ||
      run->system.space.length > KR_MAX_FUSED_LENGTH) {
    return false;
  }
  return !backend->host_memory || (batch->count == 1 && is_self_contained(run) &&
                                   (!run->monitor->function || run->burst > 1));
}

static int burst_length(const kr_batch *batch) {
  int64_t longest = 1;
  KR_FOR_EACH_RUN(run, *batch) {
    const kr_fused_run *fused = kr_fused_run_of(run);
    const kr_fused_state *c = &fused->scalars.common;
    const kr_burst_progress now = {c->iterations, c->latest.estimate, c->target, fused->rate};
    const int64_t steps = kr_burst_length(run, is_self_contained(run), now);
    const int64_t allowed = run->last_iteration - run->iterations + (c->pending ? 0 : 1);
    longest = run->stop == KR_STOP_NONE ? kr_max(longest, kr_min(steps, allowed)) : longest;
  }
  return (int)longest;
}

/* Swaps the host's vector pointers as if every step will be taken; `collect` corrects them. */
static kr_status launch(kr_run *const *runs, int64_t count, int steps, bool starts_burst) {
  kr_fused_launch launch;
  launch.steps = steps;
  launch.starts_burst = starts_burst;
  launch.count = (int)count;
  for (int k = 0; k < launch.count; k++) {
    kr_fused_run *fused = kr_fused_run_of(runs[k]);
    launch.jobs[k] = (kr_fused_job){fused->vectors, &fused->scalars, runs[k]->device_state};
    if (steps % 2 != 0) {
      kr_fused_swap(fused->scalars.kind, &fused->vectors);
    }
  }
  return KR_BACKEND(runs[0]->system.context, krylov.iterate, &launch); /* kr_cuda_iterate */
}

/* Concurrent runs share their reads of A through the cache. If A does not fit there, one launch for
   each step keeps them in step. */
static kr_status enqueue_concurrent(const kr_batch *batch, int steps) {
  const int64_t cached_bytes = (int64_t)16 << 20;
  const kr_matrix *a = batch->runs[0]->system.a.op->matrix;
  const int64_t concurrent = a->segment_count > 0 ? 1 : kr_min(batch->count, KR_MAX_CONCURRENT);
  const int stride =
      concurrent > 1 && a->nonzeros * kr_scalar_size(a->dtype) > cached_bytes ? 1 : steps;
  for (int64_t first = 0; first < batch->count; first += concurrent) {
    for (int step = 0; step < steps; step += stride) {
      const int64_t count = kr_min(concurrent, batch->count - first);
      KR_TRY(launch(batch->runs + first, count, stride, step == 0));
    }
  }
  return KR_OK;
}

/* Once the device has stopped, the callbacks only recompute what their outputs hold already. */
static kr_status enqueue_with_callbacks(const kr_batch *batch, int steps) {
  for (int step = 0; step < steps; step++) {
    KR_FOR_EACH_RUN(run, *batch) {
      kr_lanczos_request(run, &kr_fused_run_of(run)->vectors.lanczos);
    }
    KR_TRY(kr_batch_multiply(batch));
    for (kr_run **run = batch->runs; run < batch->runs + batch->count; run++) {
      kr_lanczos_vectors *v = &kr_fused_run_of(*run)->vectors.lanczos;
      v->matrix = (*run)->request.matrix;
      KR_TRY(launch(run, 1, 1, step == 0));
      if (kr_caller_applies_precond(v)) {
        KR_TRY(kr_precondition(&(*run)->system, v->r, v->z));
        KR_TRY(launch(run, 1, 0, false));
      }
    }
  }
  return KR_OK;
}

/* It is not inlined, so that its large log is off the stack while callbacks run. */
__attribute__((noinline)) static kr_status collect(kr_run *run, int steps) {
  kr_fused_run *fused = kr_fused_run_of(run);
  const kr_fused_state before = fused->scalars.common;
  kr_fused_log burst;
  KR_TRY(KR_BACKEND(run->system.context, memory.download, run->device_state,
                    offsetof(kr_fused_log, records) + (size_t)steps * sizeof(kr_record), &burst));
  const kr_fused_state *after = &burst.state.common;
  for (int64_t k = 0; k < after->iterations - before.iterations; k++) {
    kr_fused_take_record(run, &burst.records[k]);
  }

  const int64_t untaken = steps - (after->product_passes - before.product_passes);
  if (untaken % 2 != 0) {
    kr_fused_swap(fused->scalars.kind, &fused->vectors);
  }
  fused->rate = log(before.latest.estimate / after->latest.estimate) / steps;
  fused->scalars = burst.state;
  run->stop = after->stop;
  return KR_OK;
}

/* The order of a run's reductions depends on how many runs are concurrent, so stopped runs stay. */
kr_status kr_fused_run_bursts(kr_batch batch) {
  const bool is_concurrent = is_self_contained(batch.runs[0]);
  KR_FOR_EACH_RUN(run, batch) {
    kr_fused_run_of(run)->vectors.lanczos.matrix = kr_matrix_of(&run->system.a);
  }
  for (bool goes_on = true; goes_on && !batch.runs[0]->monitor->has_stopped;) {
    if (!is_concurrent) {
      kr_batch_drop_stopped(&batch);
    }
    const int steps = burst_length(&batch);
    KR_TRY(is_concurrent ? enqueue_concurrent(&batch, steps)
                         : enqueue_with_callbacks(&batch, steps));
    goes_on = false;
    KR_FOR_EACH_RUN(run, batch) {
      KR_TRY(collect(run, steps));
      goes_on |= run->stop == KR_STOP_NONE;
    }
  }
  return KR_OK;
}
