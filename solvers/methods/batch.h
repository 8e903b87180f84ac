/* Advancing the runs of several right-hand sides together. */
#ifndef KRAIT_SOLVERS_METHODS_BATCH_H
#define KRAIT_SOLVERS_METHODS_BATCH_H

#include "solvers/methods/method.h"

#define KR_FOR_EACH_RUN(run, batch) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
  for (kr_run **at_ = (batch).runs, *run;                                            \
       at_ < (batch).runs + (batch).count && ((run) = *at_, true); at_++)

/* Removes the runs that have stopped, or all runs if the monitor has asked to stop. */
void kr_batch_drop_stopped(kr_batch *batch);

/* Computes the product that each run has requested, reading A once. The product of a single run may
   instead be left to its next sweep, through `request.matrix`. */
kr_status kr_batch_multiply(const kr_batch *batch);

/* Applies M^-1, in place of A, to each run's request. Complete factors take many at once. */
kr_status kr_batch_precondition(const kr_batch *batch);

/* Alternates kr_batch_multiply and `step` until every run has stopped. */
kr_status kr_batch_step(kr_batch batch, kr_status (*step)(kr_run *run));

#endif
