#ifndef KRAIT_SOLVERS_SOLVER_H
#define KRAIT_SOLVERS_SOLVER_H

#include "solvers/auto/policy.h"
#include "solvers/column_scaling.h"
#include "solvers/deflation.h"
#include "solvers/driver/null_space.h"
#include "solvers/driver/workspace.h"
#include "solvers/independent_blocks.h"

enum { KR_MAX_ATTEMPTS = 16 };

struct kr_solver {
  atomic_long references; /* the caller's, and those of inner solves */
  kr_operator *a;
  kr_settings settings;
  kr_operator *user_preconditioner;
  kr_null_space null_space; /* or the vectors that are projected out */
  kr_operator *projected;   /* P A P in that case; or null */
  kr_deflation deflation;
  kr_monitor_fn monitor;
  void *monitor_user;
  bool solving;
  struct kr_reverse_solve *reverse; /* one that is under way, or null */

  /* Kept from one solve to the next. */
  kr_rescaling rescaling;
  kr_column_scaling column_scaling;
  kr_operator *working; /* A, or the rescaling's K */
  kr_operator *rounded; /* `working` in single precision, for mixed precision */
  kr_operator *jacobi;
  kr_budget budget;
  kr_analysis analysis;
  kr_precond precond;
  kr_policy policy;
  kr_workspace workspace;
  kr_block_checks block_checks;
  int attempt_count;
  kr_attempt attempts[KR_MAX_ATTEMPTS];
};

/* What one call asks for. */
typedef struct kr_solve_call {
  const kr_array *b, *x;
  bool has_shifts; /* in place of the option's */
  const kr_complex *shifts;
  int64_t columns;
  bool has_many_b;    /* one for each column */
  bool is_inner;      /* the solve is applying a kr_operator_inner_solve */
  bool is_for_blocks; /* it is a further solve, for some of A's independent blocks */
} kr_solve_call;

static inline double complex kr_shift_for(const kr_solver *solver, const kr_solve_call *call,
                                          int64_t column) {
  return kr_number_of(call->has_shifts ? call->shifts[column] : solver->settings.shift);
}

/* kr_solver_create, without the name of the call in its messages. */
kr_status kr_solver_make(kr_operator *a, const char *options, kr_solver **out);

/* Refuses a solver that is null, or in the middle of a solve. */
kr_status kr_solver_check_idle(const kr_solver *solver);

/* Frees the solver's preconditioners, and forgets what "auto" chose. */
void kr_solver_forget(kr_solver *solver);

/* Runs any solve. `name` is the public call's. An inner solve that misses its tolerance returns
   KR_OK, and shows that only in `report`, which may be null. */
kr_status kr_solver_run(const char *name, kr_solver *solver, kr_solve_call call, kr_report *report);

/* Ends any solve by reverse communication, and leaves the caller's x as it is. */
void kr_drop_reverse_solve(kr_solver *solver);

/* Also counts the call's columns, and sets `has_many_b`. */
kr_status kr_check_call(const kr_solver *solver, kr_solve_call *call);

#endif
