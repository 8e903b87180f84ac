/* The solver's monitor: it draws a progress bar, records the history, and stops the solve for a
   signal or to move it to a GPU. */
#ifndef KRAIT_CLI_PROGRESS_H
#define KRAIT_CLI_PROGRESS_H

#include "cli/device_choice.h"
#include "cli/history.h"

typedef struct progress {
  bool on_terminal;
  double first_residual, next_drawing;
  history *history; /* may be null */
  device_choice choice;
  kr_context *gpu; /* set if the solve was stopped to move there; the caller owns it */
} progress;

/* Begins to catch signals. The caller has set `history` and `choice`, and zeroed the rest. */
void progress_start(progress *self);

/* A kr_monitor_fn, whose `user` is a progress. */
int progress_monitor(void *user, const kr_progress *now);

/* "SIGINT" or "SIGTERM" if one has come since progress_start, or else null. The first signal only
   stops the solve. Another, a second or more later, ends the process. */
const char *interruption(void);

/* Erases the bar. */
void progress_finish(const progress *self);

#endif
