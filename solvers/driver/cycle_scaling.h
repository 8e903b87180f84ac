/* Converts between a column and its run. A cycle's right-hand side and operator are scaled to unit
   size by powers of two, on top of any rescaling of the rows. */
#ifndef KRAIT_SOLVERS_DRIVER_CYCLE_SCALING_H
#define KRAIT_SOLVERS_DRIVER_CYCLE_SCALING_H

#include "solvers/driver/problem.h"

/* Makes the run's `rhs` from the column's residual and, in the first cycle, chooses the system's
   scale. It finishes the column if that meets a NaN. */
kr_status kr_scale_cycle(kr_column *c);

/* Moves the run's `d` into the iterate, and gives the length of that step if the solve estimates
   its error. It overwrites `d` and `scratch`. */
kr_status kr_add_steps(kr_column *c, double *length);

/* Solves each fixed row for its own unknown. */
kr_status kr_relax_fixed_rows(kr_column *c);

#endif
