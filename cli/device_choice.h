/* --device auto. The number of iterations is not known beforehand, so unless the matrix is large a
   solve starts on the CPU, and restarts on a GPU if it turns out to be long. The choice uses counts
   and not the clock, so that a command gives the same bits each time. */
#ifndef KRAIT_CLI_DEVICE_CHOICE_H
#define KRAIT_CLI_DEVICE_CHOICE_H

#include <stdbool.h>

#include "cli/failure.h"

/* A zeroed one never moves. */
typedef struct device_choice {
  /* In the unit of kr_device_estimate. */
  double saving;  /* what a GPU saves in one iteration */
  double opening; /* the cost of opening a GPU */
  double price;   /* that plus the cost of moving the matrix there */

  double steps;        /* iterations so far, summed over the columns */
  int64_t next_review; /* an iteration of the first column */
  double residual;     /* at the last review */
} device_choice;

kr_status weigh_devices(kr_dtype dtype, int64_t rows, int64_t nonzeros, int threads,
                        device_choice *out);

/* Whether even a short solve would repay opening a GPU. */
bool is_worth_a_gpu(const device_choice *self);

/* Call it with each progress report. It returns true at most once. */
bool is_worth_moving(device_choice *self, const kr_progress *now);

#endif
