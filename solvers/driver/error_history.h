/* An estimate of the error in x from the steps that led to it.

   If the residual fell by a factor q while x moved by s, then the error was about s before, and is
   about s q / (1 - q) now. That holds while error and residual fall at one rate, which they do
   over a digit or two at the end of a solve. At the level of rounding the residual falls no more,
   and a step that solves A d = r is itself the size of the error, as in iterative refinement. */
#ifndef KRAIT_SOLVERS_DRIVER_ERROR_HISTORY_H
#define KRAIT_SOLVERS_DRIVER_ERROR_HISTORY_H

#include <stdbool.h>

typedef struct kr_error_estimate {
  double value; /* relative to ||x||, or NaN */
  bool is_reliable;
  bool is_from_refinement; /* from solving A d = r, and not from extrapolation */
} kr_error_estimate;

enum { KR_REMEMBERED_STEPS = 8 };

typedef struct kr_step {
  double length;
  double residual; /* before it, in any one norm */
} kr_step;

/* It starts zeroed. */
typedef struct kr_error_history {
  kr_step steps[KR_REMEMBERED_STEPS]; /* the latest first */
  int count;
  double cycle_length; /* the sum over the steps of this cycle */

  /* The length of the step to a waypoint (see kr_run), and the method's estimate there, or 0. */
  double waypoint_length, waypoint_estimate;
} kr_error_history;

void kr_history_add(kr_error_history *history, kr_step step);

/* The estimate of ||x - x*||, not relative, for an x with that residual. */
kr_error_estimate kr_history_extrapolate(const kr_error_history *history, double residual);

/* A fall in the residual by this factor is enough to show how much error goes with a residual. The
   driver also uses it as the margin by which one quantity is clearly above another. */
static const double kr_large_gain = 30;

#endif
