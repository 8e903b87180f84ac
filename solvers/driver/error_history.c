#include "solvers/driver/error_history.h"

#include <math.h>
#include <string.h>

/* When the history is full its oldest two steps merge, so it always reaches back to the start. */
void kr_history_add(kr_error_history *history, kr_step step) {
  kr_step *steps = history->steps;
  if (history->count == KR_REMEMBERED_STEPS) {
    const kr_step oldest = steps[--history->count];
    steps[history->count - 1].length += oldest.length;
    steps[history->count - 1].residual = oldest.residual;
  }
  memmove(steps + 1, steps, (size_t)history->count++ * sizeof *steps);
  steps[0] = step;
  history->cycle_length += step.length;
}

/* Takes the largest estimate from the last 1, 2, ... steps, until they gain enough. So a
   long step that gained little counts, as the sign of a small eigenvalue. Steps that gained over
   four digits say little about the final error. */
kr_error_estimate kr_history_extrapolate(const kr_error_history *history, double residual) {
  const double min_gain = 3;
  const double max_gain = 1e4;

  /* From a waypoint the gain is 50, or half that if the method's estimate has drifted. */
  const double enough = 20;
  kr_error_estimate error = {.value = NAN};
  double length = 0;
  for (int k = 0; k < history->count; k++) {
    const double gain = history->steps[k].residual / residual;
    length += history->steps[k].length;
    error.value = fmax(error.value, length / fmax(gain - 1, 1));
    error.is_reliable |= gain >= min_gain && gain <= max_gain;
    if (gain >= enough) {
      break;
    }
  }
  return error;
}
