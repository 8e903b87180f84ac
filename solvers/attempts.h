/* A solve is a series of attempts, each with a method and a preconditioner. This sets them up as
   the options or the policy say, runs them, and records them. */
#ifndef KRAIT_SOLVERS_ATTEMPTS_H
#define KRAIT_SOLVERS_ATTEMPTS_H
#include "solvers/options/paced_monitor.h"
#include "solvers/solver.h"

typedef struct kr_attempts {
  kr_solver *solver;
  const kr_solve_call *call;
  kr_problem *problem;
  kr_method_query query;
  bool is_stale;
  bool has_left_single;
  bool has_tried_scaling; /* of the columns, in least squares */
  bool moves;             /* another attempt is to follow */
  double setup_seconds;   /* in all attempts */
} kr_attempts;

/* A zero tolerance asks for a fixed number of steps, and an inner solve for few: no reviews. */
static inline bool kr_may_review(const kr_attempts *self) {
  const kr_settings *settings = &self->solver->settings;
  return !self->call->is_inner && (settings->rtol > 0 || settings->atol > 0);
}

/* Refuses a call that cannot work, or sets up its first attempt. The problem has its columns, but
   they have no vectors yet. */
kr_status kr_attempts_start(kr_attempts *self);

/* Runs that attempt, and any that follow. */
kr_status kr_attempts_run(kr_attempts *self);

/* Starts the record of an attempt with the preconditioner of that name. */
kr_attempt *kr_new_attempt(const kr_attempts *self, const char *name, const char *reason);

#endif
