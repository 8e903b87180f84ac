#include "solvers/minres_bursts.h"

#include "kernels/error.h"
#include "solvers/lanczos.h"

static bool needs_host(const kr_lanczos_vectors *v) {
  return !v->matrix || kr_preconditions_outside(v);
}

/* A single kernel stops by itself, so only its duration needs a limit: some milliseconds. */
static int64_t steps_in_one_kernel(const kr_matrix *a) {
  const int64_t entries_in_a_burst = (int64_t)1 << 31;
  return entries_in_a_burst / (a->rows + a->nonzeros);
}

/* Callbacks that were enqueued past the end are wasted. So a burst is a small part of the work done
   so far, and half of what is left at the faster of two rates of convergence: the last burst's, and
   the average since the residual was of unit size. */
static int64_t steps_between_callbacks(const kr_minres *s, double last_rate) {
  const double fewest = 2;
  const double most = 64; /* enough to make the wait at the end a small matter */
  const double rate = fmax(last_rate, -log(s->estimate) / (double)(s->iterations + 1));
  const double left = rate > 0 ? log(s->estimate / s->target) / rate : most;
  return (int64_t)fmax(fewest, fmin(most, fmin((double)s->iterations / 4, left / 2)));
}

static int burst_length(const kr_run *run, const kr_minres *s, const kr_lanczos_vectors *v,
                        double rate) {
  int64_t steps = run->burst;
  if (steps == 0) {
    steps = needs_host(v) ? steps_between_callbacks(s, rate) : steps_in_one_kernel(v->matrix);
  }
  const int64_t allowed = s->last_iteration - s->iterations + (s->pending ? 0 : 1);
  return (int)kr_max(1, kr_min(kr_min(steps, allowed), KR_MAX_BURST));
}

/* Once the device has stopped, the callbacks only recompute what their outputs hold already. */
static kr_status enqueue_with_callbacks(const kr_system *system, kr_minres_launch launch) {
  const int steps = launch.steps;
  for (int step = 0; step < steps; step++) {
    KR_TRY(kr_lanczos_apply(system, &launch.vectors.lanczos));
    launch.steps = 1;
    KR_TRY(KR_RUN(system->context, minres_steps, &launch));
    kr_minres_swap(&launch.vectors);
    launch.state = NULL;

    if (kr_preconditions_outside(&launch.vectors.lanczos)) {
      KR_TRY(kr_lanczos_precondition(system, &launch.vectors.lanczos));
      launch.steps = 0;
      KR_TRY(KR_RUN(system->context, minres_steps, &launch));
    }
  }
  return KR_OK;
}

kr_status kr_minres_iterate_in_bursts(kr_run *run, kr_minres *s, kr_minres_vectors *v) {
  kr_context *context = run->system.context;
  double rate = 0;
  while (s->stop == KR_STOP_NONE && !run->monitor.has_stopped) {
    const int steps = burst_length(run, s, &v->lanczos, rate);
    const kr_minres_launch launch = {*v, steps, s, run->device_state};
    KR_TRY(needs_host(&v->lanczos) ? enqueue_with_callbacks(&run->system, launch)
                                   : KR_RUN(context, minres_steps, &launch));

    kr_minres_log burst;
    KR_TRY(KR_RUN(context, download, launch.log,
                  run->monitor.function ? sizeof burst : sizeof burst.state, &burst));
    for (int64_t k = s->iterations + 1; run->monitor.function && k <= burst.state.iterations; k++) {
      kr_observe(&run->monitor, k, burst.estimates[k % KR_MAX_BURST]);
    }
    if ((burst.state.swaps - s->swaps) % 2 != 0) {
      kr_minres_swap(v);
    }
    rate = log(s->estimate / burst.state.estimate) / steps;
    *s = burst.state;
  }
  return KR_OK;
}
