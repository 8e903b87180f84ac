/* The matrix A - shift B, with its factors, a preconditioner or a solver. Its ordering serves all
   shifts. */
#ifndef KRAIT_SOLVERS_EIGEN_PENCIL_H
#define KRAIT_SOLVERS_EIGEN_PENCIL_H

#include "solvers/eigen/eigenproblem.h"
#include "solvers/precond/precond.h"

/* It must not be moved. */
typedef struct kr_pencil {
  kr_eigenproblem *e;
  double shift;
  kr_operator *sum; /* A - shift B, if there is a mass */
  kr_analysis analysis;
  kr_precond precond;
  kr_operator *inverse; /* from `precond`, or a solver; null if the matrix is singular */
} kr_pencil;

/* It borrows the hints. */
void kr_pencil_open(kr_pencil *p, kr_eigenproblem *e, const kr_host_hints *hints);
void kr_pencil_close(kr_pencil *p);

static inline bool kr_can_factor(const kr_eigenproblem *e) {
  return e->a->has_entries && (!e->mass || e->mass->has_entries) && !kr_ranks_of(e->context);
}

/* Starts the analysis for a shift, and frees what was made for the last. */
kr_status kr_pencil_shift(kr_pencil *p, double shift);

/* Each shifts it, and sets `inverse`. Complete factors leave their inertia in `precond.info`. */
kr_status kr_pencil_precondition(kr_pencil *p, double shift, int kind);
kr_status kr_pencil_factor(kr_pencil *p, double shift);
kr_status kr_pencil_make_solver(kr_pencil *p, double shift);

/* An operator that solves with A - shift I to that residual, or else to rounding. */
kr_status kr_inverse_by_solves(const kr_eigenproblem *e, kr_operator *a, double shift, double rtol,
                               kr_operator **out);

#endif
