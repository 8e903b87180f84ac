/* Wall-clock time. */
#ifndef KRAIT_CLI_STOPWATCH_H
#define KRAIT_CLI_STOPWATCH_H

#include <time.h>

/* From an arbitrary origin. */
static inline double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
