/* The estimate of the error in a column's iterate. */
#ifndef KRAIT_SOLVERS_DRIVER_ERROR_ESTIMATE_H
#define KRAIT_SOLVERS_DRIVER_ERROR_ESTIMATE_H

#include "solvers/driver/problem.h"

/* Records in the history a step of that length, from an iterate with the measures `before`. */
void kr_note_step(kr_column *c, const kr_measures *before, double length);

/* Sets `now.error`, after kr_measure_iterate. It overwrites the run's `d` and `scratch`. */
kr_status kr_estimate_error(kr_column *c);

/* Whether the method has found a null vector, to working precision. */
bool kr_has_met_null_vector(const kr_run *run);

/* After kr_measure_step with complete factors, applies those to all the columns' residuals at once,
   as kr_estimate_error would to each. */
kr_status kr_precondition_residuals(kr_problem *problem);

#endif
