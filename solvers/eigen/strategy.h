#ifndef KRAIT_SOLVERS_EIGEN_STRATEGY_H
#define KRAIT_SOLVERS_EIGEN_STRATEGY_H

#include "solvers/eigen/pencil.h"

/* Runs the method that was asked for, or those that "auto" chooses. The pairs are then checked.
   `m` is the caller's preconditioner, or null. */
kr_status kr_find_eigenpairs(kr_pencil *p, kr_operator *m);

#endif
