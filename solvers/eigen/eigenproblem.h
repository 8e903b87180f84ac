/* One call for eigenpairs, as its methods see it. */
#ifndef KRAIT_SOLVERS_EIGEN_EIGENPROBLEM_H
#define KRAIT_SOLVERS_EIGEN_EIGENPROBLEM_H

#include "linalg/memory/arena.h"
#include "solvers/eigen/settings.h"
#include "solvers/spectral/process.h"

/* The norms are divided by ||B x||, so that they have the eigenvalue's units. */
typedef struct kr_eigenpair {
  double value;
  double residual; /* ||A x - value B x|| */
  double rounding; /* the error in computing that */
} kr_eigenpair;

typedef struct kr_eigenproblem {
  kr_context *context;
  kr_space space;
  kr_operator *a, *mass; /* `mass` may be null */
  kr_eigen_settings settings;
  int64_t count;
  double unit;     /* of the eigenvalues: A's smallest row over the mass's largest */
  double rounding; /* in any of them: that of A's norm, unless some rows are far smaller */
  kr_budget budget;
  kr_monitor_fn monitor;
  void *monitor_user;
  kr_progress progress;

  /* The pairs so far, best first. Their vectors begin `vectors`; the rest is Lanczos's basis. */
  int64_t found;
  kr_eigenpair *pairs;
  kr_basis vectors;

  int64_t iterations, products;
  int32_t restarts;
  kr_outcome stop; /* why no method may go on; KR_FAILED until then */
  bool is_proved;
  bool is_refuted; /* an inertia disagrees with the pairs */
  const char *method, *precond;
} kr_eigenproblem;

/* 1 where the lowest eigenvalues are wanted, and -1 where the highest are. */
static inline double kr_direction(const kr_eigenproblem *e) {
  return e->settings.which == KR_HIGHEST ? -1 : 1;
}

/* The pairs that are wanted are those with the least of this. A NaN is last. */
static inline double kr_distance(const kr_eigenproblem *e, double value) {
  const double distance = e->settings.which == KR_NEAREST ? fabs(value - e->settings.target.re)
                                                          : kr_direction(e) * value;
  return isnan(distance) ? INFINITY : distance;
}

/* Lists the indices of `values` by their distances. */
void kr_order_by_distance(const kr_eigenproblem *e, int64_t count, const double *values,
                          int64_t *order);

static inline kr_basis kr_found_vectors(const kr_eigenproblem *e) {
  return kr_basis_part(&e->vectors, 0, e->found);
}

static inline bool kr_may_go_on(const kr_eigenproblem *e) {
  return e->stop == KR_FAILED;
}

/* Counts an iteration, calls the monitor, and sets `stop` if that or the limit says so. */
kr_status kr_end_eigen_iteration(kr_eigenproblem *e);

#endif
