/* Which method and preconditioner a solve uses, and which requests cannot work. */
#ifndef KRAIT_SOLVERS_CHOICE_H
#define KRAIT_SOLVERS_CHOICE_H

#include "solvers/solver.h"

typedef struct kr_choice {
  const kr_method *method;
  kr_operator *preconditioner; /* null for none; the solver owns it */
  const char *preconditioner_name;
} kr_choice;

/* For vectors of `dtype`. It brings the preconditioner up to date with the operator's values. */
kr_status kr_choose(kr_solver *solver, kr_dtype dtype, kr_choice *out);

#endif
