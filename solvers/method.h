/* What the driver and a method know of each other.

   A method solves  scale (A - shift I) d = rhs  from d = 0, where the driver has brought both the
   operator and rhs to about unit size. It only estimates its residual; the driver does the
   checking. */
#ifndef KRAIT_SOLVERS_METHOD_H
#define KRAIT_SOLVERS_METHOD_H

#include "krait/solver.h"
#include "linalg/operator.h"

typedef struct kr_system {
  kr_context *context;
  kr_space space;
  kr_action a;
  kr_action m; /* M^-1; its `op` is null if there is no preconditioner */
  kr_complex shift;
  double scale;
} kr_system;

typedef struct kr_monitor {
  kr_monitor_fn function; /* may be null */
  void *user;
  kr_progress progress;
  double to_relative; /* turns a method's estimate into a relative residual */
  bool has_stopped;
} kr_monitor;

enum { KR_MAX_METHOD_VECTORS = 6 };

typedef struct kr_run {
  kr_system system;
  kr_monitor monitor;
  int64_t burst; /* the option */

  void *rhs;     /* the method may overwrite it */
  void *d;       /* the method adds to it; between calls the driver takes it and clears it */
  void *scratch; /* the driver uses it between calls */
  void *vectors[KR_MAX_METHOD_VECTORS];
  void *state, *device_state;

  /* The driver sets these: `target` before `start`, and `last_iteration` before each `advance`. */
  double target;
  int64_t last_iteration;

  /* The method keeps these, for the iterate that `d` completes. Iterations count through
     restarts. */
  int64_t iterations;
  double estimate;
  kr_stop stop;
} kr_run;

typedef struct kr_method {
  const char *name;
  int vectors, preconditioned_vectors; /* how many of `vectors` it needs, without M and with it */
  size_t state_bytes, device_state_bytes;
  kr_status (*start)(kr_run *run);
  kr_status (*advance)(kr_run *run); /* until it sets `stop`, or the monitor stops it */
} kr_method;

/* Shows an iteration to the monitor. */
static inline void kr_observe(kr_monitor *monitor, int64_t iteration, double estimate) {
  if (monitor->function && !monitor->has_stopped) {
    monitor->progress.iteration = iteration;
    monitor->progress.residual = estimate * monitor->to_relative;
    monitor->has_stopped = monitor->function(monitor->user, &monitor->progress) != 0;
  }
}

extern const kr_method kr_minres_method;
extern const kr_method kr_minres_complex_shift_method;

#endif
