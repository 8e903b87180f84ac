/* Following a solve: a bar on a terminal, and a history in a file. */
#ifndef KRAIT_CLI_PROGRESS_H
#define KRAIT_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdio.h>

#include "cli/failure.h"

typedef struct progress {
  bool on_terminal, has_columns;
  double first_residual, next_drawing;
  const char *history_path;
  FILE *history;
} progress;

/* Becomes the solver's monitor, if there is anything to do. `history_path` may be null. */
kr_status progress_start(progress *self, const char *history_path, int64_t columns,
                         kr_solver *solver);

/* Erases the bar and closes the history. */
kr_status progress_finish(progress *self);

#endif
