/* The interface between the driver and a Krylov method.

   A method solves  K d = rhs  from d = 0, where the driver has scaled both K and rhs to about unit
   size. It only estimates its residual. The driver checks the true one after each *check interval*,
   a run of iterations that ends at a target or at `last_iteration`.

   Products use reverse communication: a step requests one and returns. So one read of A can serve
   the runs of many right-hand sides. */
#ifndef KRAIT_SOLVERS_METHODS_METHOD_H
#define KRAIT_SOLVERS_METHODS_METHOD_H

#include "krait/solver.h"
#include "solvers/methods/condition_estimate.h"
#include "solvers/methods/system.h"
#include "solvers/options/settings.h"

/* Shared by all the runs of a solve. */
typedef struct kr_monitor {
  kr_monitor_fn function; /* may be null */
  void *user;
  kr_stop_flag stop; /* OR-reduced with the next all-reduce */
  bool has_stopped;  /* on every rank */
} kr_monitor;

/* to = A from, or A^H from. */
typedef struct kr_product_request {
  const void *from;
  void *to;
  bool is_adjoint;
  const kr_matrix *matrix; /* if set, the step's first pass computes the product with it */
} kr_product_request;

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
  void *d;       /* the method adds to it; at a check the driver moves it into x */
  void *scratch; /* a check overwrites it */
  kr_basis vectors;
  void *state, *device_state;

  /* The driver sets these before `start`. It may lower the targets before `resume`, and sets
     `last_iteration` before each check interval. */
  double target;
  double waypoint;      /* an earlier target, which samples x for the error estimate, or 0 */
  double normal_target; /* for ||K^H r|| / (||K|| ||r||) in least squares, and otherwise 0 */
  kr_term rhs_below;    /* with damping, the rest of the right-hand side */
  bool has_broken_down;
  bool allows_pipelining; /* in a first cycle, whose loss of accuracy a restart can repair */
  int64_t last_iteration;

  /* The method updates these, for the iterate that includes `d`. `iterations` spans restarts. */
  kr_product_request request;
  int64_t iterations;
  double estimate;
  double normal_estimate; /* LSMR's, of the ratio that `normal_target` is for */
  kr_stop stop;
  kr_estimates estimates;
} kr_run;

/* Runs that advance together. They differ in vectors and shifts, and all request A or all A^H. */
typedef struct kr_batch {
  kr_run **runs;
  int64_t count;
  bool shares_rhs; /* they started from the same right-hand side */
  void *blocks[2]; /* work space for the x and y of an SpMM, or null */
} kr_batch;

typedef struct kr_needs {
  int64_t vectors, state_bytes, device_state_bytes;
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
  double streams_per_restart; /* added to `streams` for each vector of a full basis */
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
  bool is_for_resolvents; /* "auto" takes it only for a Hermitian A and M with a complex shift */
  bool is_direct;         /* it takes one step, with complete factors as M */
  kr_method_cost cost;

  /* Optional variants, which take no preconditioner. */
  const struct kr_method *for_shifts; /* for a complex shift, or many shifts at once */
  const struct kr_method *for_pinv;   /* of a Hermitian A */
  const struct kr_method *for_restarts;

  kr_needs (*needs)(const kr_run *run);

  /* Each ends by making a request or by setting `stop`; after a resumable stop it does both. */
  kr_status (*start)(kr_run *run);
  kr_status (*step)(kr_run *run);

  /* Optional. After KR_STOP_TARGET, completes the last step, so that the run can continue in the
     same Krylov space. If the run cannot continue, `stop` stays as it is. */
  kr_status (*resume)(kr_run *run);

  /* Replaces `step` for a method with its own loop. It may return once any run has stopped. */
  kr_status (*advance)(kr_batch batch);

  /* Optional. At the end of a check interval, adds any deferred updates to `d`. */
  kr_status (*finish)(kr_run *run);
} kr_method;

#define KR_DECLARE_METHOD(NAME, name) extern const kr_method kr_##name##_method;
KR_METHODS(KR_DECLARE_METHOD)
extern const kr_method kr_minres_pinv_method, kr_minres_shifts_method, kr_qlp_pinv_method,
    kr_direct_method;

/* For a KR_METHOD_ constant. The entry for "auto" cannot run, and has no requirements. */
const kr_method *kr_method_of(int method);

#endif
