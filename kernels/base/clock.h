/* A monotonic clock, for reports and monitors. No choice depends on it. */
#ifndef KRAIT_KERNELS_BASE_CLOCK_H
#define KRAIT_KERNELS_BASE_CLOCK_H

#include <time.h>

static inline double kr_seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
