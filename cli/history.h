/* The estimated residual of each iteration. */
#ifndef KRAIT_CLI_HISTORY_H
#define KRAIT_CLI_HISTORY_H

#include <stdbool.h>

#include "cli/failure.h"

typedef struct step {
  int64_t column, iteration;
  double residual;
} step;

/* It starts zeroed, and `steps` is given to free(). */
typedef struct history {
  step *steps;
  size_t count, capacity;
  double tolerance; /* the least of any column's */
  bool ran_out_of_memory;
} history;

void history_add(history *self, const kr_progress *now);
kr_status history_write(const history *self, bool has_columns, const char *path);

#endif
