/* A last test that A is "regular": unlikely to have tiny eigenvalues far below the others. */
#ifndef KRAIT_SOLVERS_DRIVER_REGULARITY_H
#define KRAIT_SOLVERS_DRIVER_REGULARITY_H

#include "solvers/driver/problem.h"

/* Clears the problem's `is_regular` if A times a constant vector contradicts it. That costs one
   product in a solve, and overwrites the run's `d` and `scratch`. */
kr_status kr_confirm_regularity(kr_column *c);

#endif
