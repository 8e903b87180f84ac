/* Advancing the runs of several right-hand sides together. */
#ifndef KRAIT_SOLVERS_METHODS_BATCH_H
#define KRAIT_SOLVERS_METHODS_BATCH_H

#include "solvers/methods/method.h"

/* Declares `run`. */
#define KR_FOR_EACH_RUN(run, batch) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */            \
  for (kr_run **at_ = (batch).runs, *run; at_ < (batch).runs + (batch).count && ((run) = *at_); \
       at_++)

/* Leaves only the runs that have not stopped, and none if the monitor has. */
void kr_batch_drop_stopped(kr_batch *batch);

/* Meets the runs' requests with one reading of A. A run that is alone may be left to make its own
   product. */
kr_status kr_batch_multiply(const kr_batch *batch);

/* Takes turns at products and steps until all have stopped. */
kr_status kr_batch_step(kr_batch batch, kr_status (*step)(kr_run *run));

#endif
