/* A monitor that passes a call on only when the option monitor_interval has gone by. */
#ifndef KRAIT_SOLVERS_OPTIONS_PACED_MONITOR_H
#define KRAIT_SOLVERS_OPTIONS_PACED_MONITOR_H

#include "krait/solver.h"

typedef struct kr_paced_monitor {
  kr_monitor_fn function; /* may be null */
  void *user;
  double interval, next; /* in seconds; kr_start_pacing sets `next` */
} kr_paced_monitor;

/* Returns the monitor to call with `paced` for its user, or null if there is none. */
kr_monitor_fn kr_start_pacing(kr_paced_monitor *paced);

#endif
