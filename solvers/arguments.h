/* The checks of a solve's arguments. */
#ifndef KRAIT_SOLVERS_ARGUMENTS_H
#define KRAIT_SOLVERS_ARGUMENTS_H

#include "solvers/solver.h"

/* Also counts the call's columns. */
kr_status kr_check_call(const kr_solver *solver, kr_solve_call *call);

#endif
