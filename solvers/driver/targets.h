/* Where a run next stops to be checked, and whether it can go on from there. */
#ifndef KRAIT_SOLVERS_DRIVER_TARGETS_H
#define KRAIT_SOLVERS_DRIVER_TARGETS_H

#include "solvers/driver/problem.h"

/* For a cycle that is about to start. */
void kr_set_first_targets(kr_column *c);

/* After a check has failed at the run's target. Returns false if the cycle has no more to give. */
bool kr_lower_targets(kr_column *c);

/* Whether the true residual still follows the method's estimate. `before` is the last check's. */
bool kr_follows_estimate(const kr_column *c, const kr_measures *before);

#endif
