/* Bringing a cycle's right-hand side and its operator to unit size, by powers of two. */
#ifndef KRAIT_SOLVERS_SCALING_H
#define KRAIT_SOLVERS_SCALING_H

#include "solvers/problem.h"

/* Makes the run's `rhs` from the column's residual and, in the first cycle, chooses the system's
   scale. It finishes the column if that meets a NaN. */
kr_status kr_scale_cycle(kr_column *c);

#endif
