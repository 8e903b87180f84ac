#include "solvers/options/paced_monitor.h"

#include <stddef.h>

#include "kernels/base/clock.h"

static int pass_on(void *user, const kr_progress *progress) {
  kr_paced_monitor *paced = user;
  const double now = paced->interval > 0 ? kr_seconds_now() : 0;
  if (now < paced->next) {
    return 0;
  }
  paced->next = now + paced->interval;
  return paced->function(paced->user, progress);
}

kr_monitor_fn kr_start_pacing(kr_paced_monitor *paced) {
  paced->next = paced->interval > 0 ? kr_seconds_now() + paced->interval : 0;
  return paced->function ? pass_on : NULL;
}
