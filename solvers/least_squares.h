/* The attempts of a solve in least squares: without a preconditioner, or with one that cannot
   change the answer. */
#ifndef KRAIT_SOLVERS_LEAST_SQUARES_H
#define KRAIT_SOLVERS_LEAST_SQUARES_H

#include "solvers/attempts.h"

kr_status kr_start_least_squares(kr_attempts *self);

/* After a failure, sets up an attempt with scaled columns and sets `moves`, if that may help. */
kr_status kr_retry_least_squares(kr_attempts *self);

#endif
