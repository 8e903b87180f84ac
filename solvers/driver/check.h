/* The check, which alone decides whether a system is solved. It recomputes the residual of a
   column's iterate, copies the iterate to x if it is the best so far, and finishes the column if x
   passes. These functions overwrite the run's `d` and `scratch`. */
#ifndef KRAIT_SOLVERS_DRIVER_CHECK_H
#define KRAIT_SOLVERS_DRIVER_CHECK_H

#include "solvers/driver/problem.h"

/* The two halves of a check, after the method has moved the iterate by `step_length`. */
kr_status kr_measure_step(kr_column *c);
kr_status kr_check_step(kr_column *c);

/* After the driver itself has changed the iterate. */
kr_status kr_check_iterate(kr_column *c);

/* Each sets the iterate, to zero or to the guess, and checks it. */
kr_status kr_check_zero(kr_column *c);
kr_status kr_check_guess(kr_column *c);

/* Resets the iterate to x, and recomputes its residual. */
kr_status kr_return_to_best(kr_column *c);

/* Finishes the column if x passes the least-squares test. That test hardly sees small singular
   values, so call this only once the method stops. With `has_stalled`, A^H r at rounding passes. */
void kr_check_least_squares(kr_column *c, bool has_stalled);

/* After the last attempt, marks a column as solved if it failed only verification (see
   stopping_test.h), or only a default error tolerance that the data cannot meet. */
void kr_accept_unverified(kr_column *c);

#endif
