/* What --device auto does. Nobody knows beforehand how many iterations a solve will take, so unless
   the matrix is large it starts on the CPU, and starts again on a GPU if it turns out to be long.
   It goes by counts and not by the clock, so that a command gives the same bits each time. */
#ifndef KRAIT_CLI_DEVICE_CHOICE_H
#define KRAIT_CLI_DEVICE_CHOICE_H

#include <stdbool.h>

#include "cli/failure.h"

/* A zeroed one never moves. */
typedef struct device_choice {
  /* In the unit of kr_device_estimate. */
  double saving;  /* of a GPU, on one iteration */
  double opening; /* of a GPU */
  double price;   /* of that, and of moving the matrix there */

  double steps;        /* of all the columns */
  int64_t next_review; /* an iteration of the first column */
  double residual;     /* at the last review */
} device_choice;

kr_status weigh_devices(kr_dtype dtype, int64_t rows, int64_t nonzeros, int threads,
                        device_choice *out);

/* Whether even a short solve would repay opening a GPU. */
bool is_worth_a_gpu(const device_choice *self);

/* Takes each report to the monitor. It says yes at most once. */
bool is_worth_moving(device_choice *self, const kr_progress *now);

#endif
