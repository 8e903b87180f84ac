/* The stopping test, and the reduction in the residual that an iterate still needs to pass it.

   The three tests are those of krait/solver.h. No error estimate can see an eigenvalue whose part
   of b is under the residual. So unless A is regular (see regularity.c), a solve that has passed
   them also *verifies* x: it takes the scaled residual down to rtol^1.5. If the estimate is then
   not far under its tolerance, A is so ill-conditioned that more error may hide, and the solve
   continues to the level of rounding, where a step of refinement shows the error. */
#ifndef KRAIT_SOLVERS_DRIVER_STOPPING_TEST_H
#define KRAIT_SOLVERS_DRIVER_STOPPING_TEST_H

#include "solvers/driver/problem.h"

/* The attainable accuracy of one cycle, as a multiple of the residual's rounding error. */
static const double kr_cycle_roundings = 30;

/* The first two tests: of the residual, and of the row-scaled residual. */
bool kr_has_small_residuals(const kr_column *c, const kr_measures *m);

/* Whether each residual is within the tolerance, or within `roundings` times its rounding error. */
bool kr_has_residuals_within(const kr_column *c, const kr_measures *m, double roundings);

/* Whether the backward error is at the level of rounding, whatever the tolerance. */
bool kr_is_at_rounding(const kr_column *c, const kr_measures *m);

/* The test of least squares, which alone hardly sees small singular values. */
bool kr_has_small_normal_residual(const kr_column *c, const kr_measures *m);

/* The third test: of the error estimate. */
bool kr_has_small_error(const kr_column *c, const kr_measures *m);

/* The residual's part of verification, and all of it. Both hold if none is required. */
bool kr_has_verified_residual(const kr_column *c, const kr_measures *m);
bool kr_is_verified(const kr_column *c, const kr_measures *m);

/* Whether x's residual fails, and nearly all of it is in A's empty rows, where no x can change it.
 */
bool kr_is_stopped_by_empty_rows(const kr_column *c);

/* The outcome that the tests of the residuals allow, or KR_FAILED. */
kr_outcome kr_outcome_by_residuals(const kr_column *c, const kr_measures *m);

/* The reductions that a method should next aim for. `margin` is under 1, so that the check does not
   fail narrowly. With `looks_ahead` they include a verification that is not yet due. */
typedef struct kr_reduction {
  double residual, normal;
} kr_reduction;

kr_reduction kr_reduction_wanted(const kr_column *c, const kr_measures *m, double margin,
                                 bool looks_ahead);

/* Combines both residuals into one figure for comparing iterates; lower is better. It adds many
   times their rounding error, so that an x is never preferred for a spuriously small residual. */
double kr_merit(const kr_column *c, const kr_measures *m);

/* Clears the problem's `is_regular` if A times a constant vector contradicts it. That costs one
   product in a solve, and overwrites the run's `d` and `scratch`. */
kr_status kr_confirm_regularity(kr_column *c);

/* Whether x passes but for the error that the residual may hide, which complete factors would show.
 */
bool kr_awaits_factors(const kr_column *c);

#endif
