#include "solvers/methods/run.h"

void kr_observe(kr_run *run, int64_t iteration, double estimate) {
  kr_monitor *monitor = run->monitor;
  if (monitor->function && !monitor->stop.is_set_locally && !monitor->has_stopped) {
    run->progress.iteration = iteration;
    run->progress.residual = estimate * run->to_relative;
    monitor->stop.is_set_locally = monitor->function(monitor->user, &run->progress) != 0;
  }
  monitor->has_stopped = kr_ranks_of(run->system.context) ? monitor->stop.is_set_anywhere
                                                          : monitor->stop.is_set_locally;
}

void kr_end_iteration(kr_run *run, double estimate) {
  run->estimate = estimate;
  kr_observe(run, ++run->iterations, estimate);
  run->stop = kr_stop_after(run->stop, estimate <= kr_next_target(run),
                            run->iterations >= run->last_iteration);
}

kr_status kr_resume_at_once(kr_run *run) {
  run->stop = KR_STOP_NONE;
  return KR_OK;
}

kr_status kr_request_preconditioned(kr_run *run, const void *r, void *z, void *to) {
  run->request = (kr_product_request){.from = run->system.m.op ? z : r, .to = to};
  return run->system.m.op ? kr_precondition(&run->system, r, z) : KR_OK;
}

kr_status kr_sweep_product(const kr_run *run, kr_sweep sweep, double complex *dots) {
  sweep.matrix = run->request.matrix;
  sweep.source = run->request.from;
  sweep.product = run->request.to;
  return kr_vector_sweep(run->system.context, &sweep, dots);
}
