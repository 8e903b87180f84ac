#include "solvers/eigen/eigenproblem.h"

/* By insertion, since they are few, and ties must fall alike on all ranks. */
void kr_order_by_distance(const kr_eigenproblem *e, int64_t count, const double *values,
                          int64_t *order) {
  for (int64_t k = 0; k < count; k++) {
    int64_t place = k;
    for (; place > 0 && kr_distance(e, values[order[place - 1]]) > kr_distance(e, values[k]);
         place--) {
      order[place] = order[place - 1];
    }
    order[place] = k;
  }
}

kr_status kr_end_eigen_iteration(kr_eigenproblem *e) {
  e->progress.iteration = ++e->iterations;
  bool stops = e->monitor && kr_may_go_on(e) && e->monitor(e->monitor_user, &e->progress) != 0;
  KR_TRY(kr_allreduce_or(e->context, &stops));
  if (kr_may_go_on(e)) {
    e->stop = stops                                         ? KR_STOPPED
              : e->iterations >= e->settings.max_iterations ? KR_MAX_ITERATIONS
                                                            : KR_FAILED;
  }
  return KR_OK;
}
