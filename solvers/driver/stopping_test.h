/* What an iterate's measures must be for it to count as solved, and how far they are from that.

   The three tests are those of krait/solver.h. No estimate of the error can see an eigenvalue whose
   part of b is under the residual. So unless the matrix is regular, a solve that has passed them
   also *verifies* that: it takes the scaled residual down by half as many digits again. If
   the estimate is then not far under its tolerance, A is so ill-conditioned that more may hide, and
   the solve goes on to the level of rounding, where a step of refinement shows the error. */
#ifndef KRAIT_SOLVERS_DRIVER_STOPPING_TEST_H
#define KRAIT_SOLVERS_DRIVER_STOPPING_TEST_H

#include "solvers/driver/problem.h"

/* One cycle of a method takes a residual down to this many times its rounding. */
static const double kr_cycle_roundings = 30;

/* The first two tests. */
bool kr_has_small_residuals(const kr_column *c, const kr_measures *m);

/* Each residual is small, or at most so many times its rounding. */
bool kr_has_least_residuals(const kr_column *c, const kr_measures *m, double roundings);

/* So is the scaled one, whatever the tolerance: the backward error is at the level of rounding. */
bool kr_is_at_rounding(const kr_column *c, const kr_measures *m);

/* The test of least squares, which alone hardly sees small singular values. */
bool kr_has_small_normal_residual(const kr_column *c, const kr_measures *m);

/* The third test. */
bool kr_has_small_error(const kr_column *c, const kr_measures *m);

/* The first half of verification, and all of it. Both hold where there is none. */
bool kr_has_verified_residual(const kr_column *c, const kr_measures *m);
bool kr_is_verified(const kr_column *c, const kr_measures *m);

/* The outcome that the tests of the residuals allow, or KR_FAILED. */
kr_outcome kr_outcome_by_residuals(const kr_column *c, const kr_measures *m);

/* The factors that a method should next aim for. `margin` is under 1, lest a check fail by a hair.
   With `looks_ahead` they include a verification that is not yet due. */
typedef struct kr_reduction {
  double residual, normal;
} kr_reduction;

kr_reduction kr_reduction_wanted(const kr_column *c, const kr_measures *m, double margin,
                                 bool looks_ahead);

/* One figure for both residuals, by which iterates are compared. It counts their rounding many
   times over, so that an x is never preferred for a residual that is not true. */
double kr_merit(const kr_column *c, const kr_measures *m);

#endif
