#include "solvers/methods/burst_length.h"

/* Callbacks enqueued past convergence are wasted. So a burst is at most a quarter of the iterations
   so far, and half of those left at the faster of two rates of convergence: the last burst's, and
   the average since the residual was of unit size. */
static int64_t steps_between_callbacks(kr_burst_progress now) {
  const double fewest = 2;
  const double most = 64; /* enough to amortise the wait at the end of a burst */
  const double rate = fmax(now.rate, -log(now.estimate) / (double)(now.iterations + 1));
  const double left = rate > 0 ? log(now.estimate / now.target) / rate : most;
  return (int64_t)fmax(fewest, fmin(most, fmin((double)now.iterations / 4, left / 2)));
}

/* A single kernel stops by itself, so only its duration needs a limit: some milliseconds. The
   cost of a caller's row function is as unknown as a callback's. */
int64_t kr_burst_length(const kr_run *run, bool is_self_contained, kr_burst_progress now) {
  const int64_t entries_in_a_burst = (int64_t)1 << 31;
  const kr_matrix *a = run->system.a.op->matrix;
  const int64_t steps = is_self_contained && kr_has_rows(a)
                            ? entries_in_a_burst / (a->rows + a->nonzeros)
                            : steps_between_callbacks(now);
  return kr_min(steps, run->burst > 0 ? kr_min(run->burst, KR_MAX_BURST) : KR_MAX_BURST);
}
