/* Which method and preconditioner a solve uses, and which requests cannot work. */
#ifndef KRAIT_SOLVERS_CHOICE_H
#define KRAIT_SOLVERS_CHOICE_H

#include "solvers/solver.h"

typedef struct kr_choice {
  const kr_method *method, *later_method; /* as in kr_problem */
  bool is_least_squares, shares_rhs;
  kr_pairing pairing;
  kr_action adjoint;
  kr_operator *preconditioner; /* null for none; the solver owns it */
  const char *preconditioner_name;
} kr_choice;

/* For a call that has been checked. It brings the preconditioner up to date with the operator's
   values. */
kr_status kr_choose(kr_solver *solver, const kr_solve_call *call, kr_choice *out);

#endif
