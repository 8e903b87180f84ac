/* The loop of MINRES and CG on a device that keeps the scalars. */
#include "solvers/methods/batch.h"
#include "solvers/methods/fused.h"

/* Whether one kernel can go through many steps. */
static bool is_self_contained(const kr_run *run) {
  return kr_matrix_of(&run->system.a) &&
         !kr_preconditions_outside(&kr_looping_of(run)->vectors.lanczos);
}

/* On the host a burst only spares the threads their meetings, which is not worth a late monitor
   unless the caller says so. Several columns gain more by sharing their products. */
bool kr_can_run_in_bursts(const kr_team *team) {
  const kr_run *run = team->runs[0];
  const kr_backend *backend = run->system.context->backend;
  if (!backend->loop_steps || kr_ranks_of(run->system.context) ||
      run->system.space.length > KR_MAX_LOOP_LENGTH) {
    return false;
  }
  return !backend->host_memory || (team->count == 1 && is_self_contained(run) &&
                                   (!run->monitor->function || run->burst > 1));
}

/* Callbacks that were enqueued past the end are wasted. So a burst is a small part of the work done
   so far, and half of what is left at the faster of two rates of convergence: the last burst's, and
   the average since the residual was of unit size. */
static int64_t steps_between_callbacks(const kr_run *run) {
  const double fewest = 2;
  const double most = 64; /* enough to make the wait at the end a small matter */
  const kr_course *c = &kr_looping_of(run)->scalars.course;
  const double estimate = c->latest.estimate;
  const double rate = fmax(kr_looping_of(run)->rate, -log(estimate) / (double)(c->iterations + 1));
  const double left = rate > 0 ? log(estimate / c->target) / rate : most;
  return (int64_t)fmax(fewest, fmin(most, fmin((double)c->iterations / 4, left / 2)));
}

/* A single kernel stops by itself, so only its duration needs a limit: some milliseconds. */
static int burst_length(const kr_team *team) {
  const int64_t entries_in_a_burst = (int64_t)1 << 31;
  int64_t longest = 1;
  for (int64_t k = 0; k < team->count; k++) {
    const kr_run *run = team->runs[k];
    const kr_matrix *a = run->system.a.op->matrix;
    int64_t steps = run->burst;
    if (steps == 0) {
      steps = is_self_contained(run) ? entries_in_a_burst / (a->rows + a->nonzeros)
                                     : steps_between_callbacks(run);
    }
    const bool is_pending = kr_looping_of(run)->scalars.course.pending;
    const int64_t allowed = run->last_iteration - run->iterations + (is_pending ? 0 : 1);
    longest = run->stop == KR_STOP_NONE ? kr_max(longest, kr_min(steps, allowed)) : longest;
  }
  return (int)kr_min(longest, KR_MAX_BURST);
}

/* The host's pointers follow the steps as if all were taken. */
static kr_status launch(kr_run *const *runs, int64_t count, int steps, bool starts_burst) {
  kr_loop_launch launch;
  launch.steps = steps;
  launch.starts_burst = starts_burst;
  launch.count = (int)count;
  for (int k = 0; k < launch.count; k++) {
    kr_looping *loop = kr_looping_of(runs[k]);
    launch.orders[k] = (kr_loop_order){loop->vectors, &loop->scalars, runs[k]->device_state};
    if (steps % 2 != 0) {
      kr_loop_swap(loop->scalars.kind, &loop->vectors);
    }
  }
  return KR_RUN(runs[0]->system.context, loop_steps, &launch);
}

/* Loops that run side by side share their reading of A through the cache. If A does not fit there,
   a launch for each step keeps them together. */
static kr_status enqueue_abreast(const kr_team *team, int steps) {
  const int64_t cached_bytes = (int64_t)16 << 20;
  const kr_matrix *a = team->runs[0]->system.a.op->matrix;
  const int64_t abreast = a->segment_count > 0 ? 1 : kr_min(team->count, KR_MAX_ABREAST);
  const int stride =
      abreast > 1 && a->nonzeros * kr_scalar_size(a->dtype) > cached_bytes ? 1 : steps;
  for (int64_t first = 0; first < team->count; first += abreast) {
    for (int step = 0; step < steps; step += stride) {
      KR_TRY(launch(team->runs + first, kr_min(abreast, team->count - first), stride, step == 0));
    }
  }
  return KR_OK;
}

/* Once the device has stopped, the callbacks only recompute what their outputs hold already. */
static kr_status enqueue_with_callbacks(const kr_team *team, int steps) {
  for (int step = 0; step < steps; step++) {
    for (int64_t k = 0; k < team->count; k++) {
      kr_lanczos_request(team->runs[k], &kr_looping_of(team->runs[k])->vectors.lanczos);
    }
    KR_TRY(kr_team_multiply(team));
    for (kr_run **run = team->runs; run < team->runs + team->count; run++) {
      kr_lanczos_vectors *v = &kr_looping_of(*run)->vectors.lanczos;
      v->matrix = (*run)->request.matrix;
      KR_TRY(launch(run, 1, 1, step == 0));
      if (kr_preconditions_outside(v)) {
        KR_TRY(kr_precondition(&(*run)->system, v->r, v->z));
        KR_TRY(launch(run, 1, 0, false));
      }
    }
  }
  return KR_OK;
}

static kr_status collect(kr_run *run, int steps) {
  kr_looping *loop = kr_looping_of(run);
  const kr_course before = loop->scalars.course;
  kr_loop_log burst;
  KR_TRY(KR_RUN(run->system.context, download, run->device_state,
                offsetof(kr_loop_log, records) + (size_t)steps * sizeof(kr_record), &burst));
  const kr_course *after = &burst.state.course;
  for (int64_t k = 0; k < after->iterations - before.iterations; k++) {
    kr_loop_take_record(run, &burst.records[k]);
  }

  const int64_t untaken = steps - (after->product_passes - before.product_passes);
  if (untaken % 2 != 0) {
    kr_loop_swap(loop->scalars.kind, &loop->vectors);
  }
  loop->rate = log(before.latest.estimate / after->latest.estimate) / steps;
  loop->scalars = burst.state;
  run->stop = after->stop;
  return KR_OK;
}

/* A loop's sums depend on how many run beside it, so those that have stopped keep their places. */
kr_status kr_loop_in_bursts(kr_team team) {
  const bool is_abreast = is_self_contained(team.runs[0]);
  for (int64_t k = 0; k < team.count; k++) {
    kr_looping_of(team.runs[k])->vectors.lanczos.matrix = kr_matrix_of(&team.runs[k]->system.a);
  }
  for (bool goes_on = true; goes_on && !team.runs[0]->monitor->has_stopped;) {
    if (!is_abreast) {
      kr_team_drop_stopped(&team);
    }
    const int steps = burst_length(&team);
    KR_TRY(is_abreast ? enqueue_abreast(&team, steps) : enqueue_with_callbacks(&team, steps));
    goes_on = false;
    for (int64_t k = 0; k < team.count; k++) {
      KR_TRY(collect(team.runs[k], steps));
      goes_on |= team.runs[k]->stop == KR_STOP_NONE;
    }
  }
  return KR_OK;
}
