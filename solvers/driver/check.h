/* The check, which alone decides whether a system is solved. It measures a column's iterate from
   scratch, keeps it in x if it is the best so far, and finishes the column if it passes. These
   overwrite the run's `d` and `scratch`. */
#ifndef KRAIT_SOLVERS_DRIVER_CHECK_H
#define KRAIT_SOLVERS_DRIVER_CHECK_H

#include "solvers/driver/problem.h"

/* After the method has moved the iterate by a step of that length. */
kr_status kr_check_step(kr_column *c, double length);

/* After anything else has moved it. */
kr_status kr_check_iterate(kr_column *c);

/* Each sets the iterate, and checks that. */
kr_status kr_check_zero(kr_column *c);
kr_status kr_check_guess(kr_column *c);

/* Sets the iterate to x again, with its residual. */
kr_status kr_return_to_best(kr_column *c);

/* Finishes the column if x passes as a least-squares solution. That test hardly sees small singular
   values, so it waits until the method has stopped. Once cycles are idle, rounding counts too. */
void kr_check_least_squares(kr_column *c, bool has_stalled);

/* After the last attempt. A column that fell short only of verifying x, or of an error that the
   data do not allow, is solved after all. */
void kr_settle(kr_column *c);

#endif
