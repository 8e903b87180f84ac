/* Between cycles: whether the solve goes on, and from where. */
#ifndef KRAIT_SOLVERS_DRIVER_RESTART_H
#define KRAIT_SOLVERS_DRIVER_RESTART_H

#include "solvers/driver/problem.h"

/* A true residual this many times the estimate is mostly rounding, which the method cannot see. */
static const double kr_drift = 2;

/* Whether x is as good as the precision allows, so that no other attempt would do better. */
bool kr_is_at_limit(const kr_column *c);

/* Finishes the column, or leaves it with an iterate and a residual for the next cycle. */
kr_status kr_end_cycle(kr_column *c);

#endif
