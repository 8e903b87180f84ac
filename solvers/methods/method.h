/* What the driver and a method know of each other.

   A method solves  K d = rhs  from d = 0, where the driver has brought both K and rhs to about unit
   size. It only estimates its residual; the driver does the checking.

   A method does not apply A as it goes. It asks for a product and returns, and its next step starts
   from there. So one reading of A can serve the runs of many right-hand sides. */
#ifndef KRAIT_SOLVERS_METHODS_METHOD_H
#define KRAIT_SOLVERS_METHODS_METHOD_H

#include "krait/solver.h"
#include "solvers/methods/condition_estimate.h"
#include "solvers/methods/system.h"
#include "solvers/options/settings.h"

/* The runs of a solve share one. */
typedef struct kr_monitor {
  kr_monitor_fn function; /* may be null */
  void *user;
  kr_stop_flag stop; /* which ranks learn of in their next sum */
  bool has_stopped;  /* on all of them */
} kr_monitor;

/* to = A from, or A^H from. */
typedef struct kr_request {
  const void *from;
  void *to;
  bool is_adjoint;
  const kr_matrix *matrix; /* if the step's first pass is to make the product, with this */
} kr_request;

/* One method's work on one right-hand side. */
typedef struct kr_run {
  kr_system system;
  int64_t burst, restart; /* the options */
  int reductions;         /* never KR_REDUCTIONS_AUTO */
  kr_pairing pairing;     /* in which A and M are symmetric */

  kr_monitor *monitor;
  kr_progress progress;
  double to_relative; /* turns an estimate into a relative residual */

  void *rhs;     /* the method may overwrite it */
  void *d;       /* the method adds to it; between legs the driver takes it and clears it */
  void *scratch; /* the driver uses it between legs */
  kr_basis vectors;
  void *state, *device_state;

  /* The driver sets these before `start`. It may lower the targets before `resume`, and sets
     `last_iteration` before each leg. */
  double target;
  double waypoint;      /* a larger estimate at which it also stops with KR_STOP_TARGET, or 0 */
  double normal_target; /* for ||K^H r|| / (||K|| ||r||) in least squares, and otherwise 0 */
  kr_term rhs_below;    /* with damping, the rest of the right-hand side */
  bool has_broken_down;
  bool allows_pipelining; /* it is a first cycle, and a later one could mend what it leaves */
  int64_t last_iteration;

  /* The method keeps these, for the iterate that `d` completes. Iterations count through
     restarts. */
  kr_request request;
  int64_t iterations;
  double estimate;
  double normal_estimate; /* LSMR's, of the ratio that `normal_target` is for */
  kr_stop stop;
  kr_estimates estimates;
} kr_run;

/* Runs that advance together. They differ in their vectors and shifts, and ask for A or for A^H in
   step. */
typedef struct kr_batch {
  kr_run **runs;
  int64_t count;
  bool shares_rhs; /* they started from the same one */
  void *blocks[2]; /* for x and y side by side, where that serves A */
} kr_batch;

typedef struct kr_needs {
  int64_t vectors;
  size_t state_bytes, device_state_bytes;
} kr_needs;

/* The preconditioners that a method takes. Each value includes those before it. */
typedef enum kr_precond_use {
  KR_TAKES_NONE,
  KR_TAKES_DEFINITE,
  KR_TAKES_SYMMETRIC,
  KR_TAKES_FIXED,
  KR_TAKES_VARYING
} kr_precond_use;

/* What an iteration costs beyond its product and its preconditioner. */
typedef struct kr_method_cost {
  double calls, allreduces;
  double streams[2];          /* multiply-adds for each unknown: without M, and with it */
  double streams_per_restart; /* so many more for each vector of a full basis */
} kr_method_cost;

#define KR_SHORT_RECURRENCE_COST \
  { 2, 2, {2, 3.5}, 0 }

typedef struct kr_method {
  const char *name;  /* in the report */
  const char *title; /* in messages */

  /* What it can solve. */
  kr_symmetry needs_symmetry; /* KR_SYMMETRIC stands for either symmetry */
  kr_precond_use precond;
  bool is_least_squares;  /* on any A, whose adjoint it needs */
  bool residual_may_grow; /* when it meets a null vector */
  kr_method_cost cost;

  /* Optional variants, which take no preconditioner. */
  const struct kr_method *for_shifts; /* a complex one, or many at once */
  const struct kr_method *for_pinv;   /* of a Hermitian A */
  const struct kr_method *for_restarts;

  kr_needs (*needs)(const kr_run *run);

  /* Each of these ends with a request, or sets `stop`. After a resumable stop, both. */
  kr_status (*start)(kr_run *run);
  kr_status (*step)(kr_run *run);

  /* Optional. After KR_STOP_TARGET, does what the last step left undone, so that it can go on in
     the same Krylov space. It leaves that stop if it cannot. */
  kr_status (*resume)(kr_run *run);

  /* In place of `step`, for a method that has its own way through a leg. It may return as soon as
     one run has stopped. */
  kr_status (*advance)(kr_batch batch);

  /* Optional. At the end of a leg, adds to `d` what the steps have put off. */
  kr_status (*finish)(kr_run *run);
} kr_method;

#define KR_DECLARE_METHOD(NAME, name) extern const kr_method kr_##name##_method;
KR_METHODS(KR_DECLARE_METHOD)
extern const kr_method kr_minres_pinv_method, kr_minres_shifts_method, kr_qlp_pinv_method;

/* For a KR_METHOD_ constant. That of "auto" cannot run, and asks nothing of the system. */
const kr_method *kr_method_of(int method);

#endif
