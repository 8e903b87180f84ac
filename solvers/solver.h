/* The inside of a solver. */
#ifndef KRAIT_SOLVERS_SOLVER_H
#define KRAIT_SOLVERS_SOLVER_H

#include "solvers/method.h"
#include "solvers/settings.h"
#include "solvers/workspace.h"

struct kr_solver {
  kr_operator *a;
  kr_settings settings;
  kr_operator *user_preconditioner;
  kr_monitor_fn monitor;
  void *monitor_user;
  bool solving;

  /* Kept from one solve to the next. */
  kr_operator *jacobi;
  kr_workspace workspace;
};

/* kr_solver_create, without the name of the call in its messages. */
kr_status kr_solver_make(kr_operator *a, const char *options, kr_solver **out);

/* Refuses a solver that is null, or in the middle of a solve. */
kr_status kr_solver_check_idle(const kr_solver *solver);

#endif
