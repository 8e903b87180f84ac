/* A kr_run as a device sees it, and the loop over a launch's stages.

   Whoever includes this defines KR_STEP_FN; kr_number with C's functions for it; kr_context, which
   is what the threads share; and the operations that are left undefined here. */

typedef struct kr_system {
  kr_context *context;
  kr_space space;
  kr_number shift;
  double scale;
  struct {
    bool op;
  } m;
  const kr_stage_launch *launch;
} kr_system;

typedef struct kr_product_request {
  const void *from;
  void *to;
  bool is_adjoint;
} kr_product_request;

typedef struct kr_run {
  kr_system system;
  kr_pairing pairing;
  void *d;
  double target;
  kr_product_request request;
  int64_t iterations;
  kr_stop stop;
  struct {
    double norm;
  } estimates;
} kr_run;

KR_STEP_FN kr_term kr_times(kr_number factor, const void *vector) {
  const kr_term term = {{creal(factor), cimag(factor)}, vector};
  return term;
}

KR_STEP_FN kr_term kr_shift_term(const kr_system *system, bool is_adjoint, double factor,
                                 const void *x) {
  (void)is_adjoint;
  return kr_times(-factor * system->shift, system->shift != 0.0 ? x : NULL);
}

KR_STEP_FN kr_status kr_precondition(const kr_system *system, const void *r, void *z) {
  if (system->launch->weights) {
    weigh_vector(system->context, system->space, system->launch->weights, r, z);
  }
  return KR_OK;
}

KR_STEP_FN kr_status kr_request_preconditioned(kr_run *run, const void *r, void *z, void *to) {
  const kr_stage_launch *launch = run->system.launch;
  (void)to;
  if (launch->copy) {
    weigh_vector(run->system.context, run->system.space, NULL, r, launch->copy);
  }
  run->request.from = run->system.m.op ? z : r;
  return kr_precondition(&run->system, r, z);
}

KR_STEP_FN kr_status kr_sweep_product(const kr_run *run, kr_sweep sweep, kr_number *dots) {
  sweep.matrix = run->system.launch->matrix;
  sweep.source = run->request.from;
  sweep.product = run->request.to;
  return kr_vector_sweep(run->system.context, &sweep, dots);
}

KR_STEP_FN void kr_end_iteration(kr_run *run, double estimate) {
  const kr_stage_launch *launch = run->system.launch;
  if (is_first_thread()) {
    launch->log->estimates[run->iterations - launch->first_iteration] = estimate;
  }
  run->stop = kr_stop_after(run->stop, estimate <= launch->next_target,
                            ++run->iterations >= launch->last_iteration);
}

// clang-format off
#include "kernels/krylov/step_parts.inc"
#include "kernels/krylov/bicgstab.inc"
#include "kernels/krylov/gmres.inc"
#include "kernels/krylov/sqmr.inc"
// clang-format on

KR_STEP_FN kr_run open_run(kr_context *context, const kr_stage_launch *launch) {
  const kr_stage_log *log = launch->log;
  const kr_run run = {{context,
                       launch->space,
                       kr_number_of(launch->shift),
                       launch->scale,
                       {launch->is_preconditioned},
                       launch},
                      launch->pairing,
                      launch->d,
                      launch->target,
                      {log->from, launch->product, false},
                      log->iterations,
                      log->stop,
                      {log->norm}};
  return run;
}

/* Each thread works on its own copy of the method's struct, and the leader puts that back. */
#define TAKE_STAGES(method, prepare)                                       \
  do {                                                                     \
    method s = *(method *)state;                                           \
    prepare;                                                               \
    for (int k = 0; k < launch->stages && run.stop == KR_STOP_NONE; k++) { \
      method##_stage(&run, &s);                                            \
    }                                                                      \
    if (kr_is_leader()) {                                                  \
      *(method *)state = s;                                                \
    }                                                                      \
  } while (0)

/* `state` is the launch's, or a copy of it that a block shares. The run has not stopped, so there
   is a sum over all threads between their reading the log and the first one's writing it. */
KR_STEP_FN void take_stages(kr_context *context, const kr_stage_launch *launch, kr_stage_kind kind,
                            void *state) {
  kr_run run = open_run(context, launch);
  if (kind == KR_STAGES_BICGSTAB) {
    TAKE_STAGES(bicgstab, );
  } else if (kind == KR_STAGES_SQMR) {
    TAKE_STAGES(sqmr, );
  } else {
    TAKE_STAGES(gmres, place_arrays(&s, (gmres *)state));
  }
  if (is_first_thread()) {
    launch->log->from = run.request.from;
    launch->log->norm = run.estimates.norm;
    launch->log->iterations = run.iterations;
    launch->log->stop = run.stop;
  }
}
