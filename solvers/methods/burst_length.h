/* How many iterations the host enqueues on a device before it waits for them. */
#ifndef KRAIT_SOLVERS_METHODS_BURST_LENGTH_H
#define KRAIT_SOLVERS_METHODS_BURST_LENGTH_H

#include "solvers/methods/method.h"

typedef struct kr_burst_progress {
  int64_t iterations;
  double estimate, target;
  double rate; /* of the last burst: the fall of the estimate's logarithm in an iteration */
} kr_burst_progress;

/* A run is self-contained if it needs no callback, so that one kernel takes the whole burst. */
int64_t kr_burst_length(const kr_run *run, bool is_self_contained, kr_burst_progress now);

#endif
