/* The building blocks of a method's step. */
#ifndef KRAIT_SOLVERS_METHODS_RUN_H
#define KRAIT_SOLVERS_METHODS_RUN_H

#include "solvers/methods/method.h"

static inline void *kr_vector_of(const kr_run *run, int64_t k) {
  return kr_basis_at(&run->vectors, k);
}

/* Calls the monitor for an iteration. */
void kr_observe(kr_run *run, int64_t iteration, double estimate);

static inline double kr_next_target(const kr_run *run) {
  return fmax(run->target, run->waypoint);
}

/* The `resume` of a method whose steps leave nothing undone. */
kr_status kr_resume_at_once(kr_run *run);

/* Counts an iteration, calls the monitor, and stops at the target or at `last_iteration`. */
void kr_end_iteration(kr_run *run, double estimate);

/* Asks for to = A M^-1 r, with `z` for M^-1 r if there is a preconditioner. */
kr_status kr_request_preconditioned(kr_run *run, const void *r, void *z, void *to);

/* The combination out = factor K from + extra, for the product that was requested. */
kr_lincomb kr_scaled_product(const kr_run *run, double factor, void *out, kr_term extra);

/* The first sweep of a step, with the SpMV fused into it if `request.matrix` is set. */
kr_status kr_sweep_product(const kr_run *run, kr_sweep sweep, double complex *dots);

/* Stops for a NaN or an infinity in the product, blaming the operator or the preconditioner. */
kr_status kr_stop_not_finite(kr_run *run);

/* A pivot this small beside ||K|| is zero to working precision. */
static inline double kr_singular_ratio(const kr_run *run) {
  return 10 * kr_epsilon(run->system.space.dtype);
}

static inline double kr_quotient(double a, double b) {
  return b != 0 ? a / b : 0;
}

/* For methods whose residual can grow. Stops with a breakdown, and returns true, if `rho` is zero,
   or if a vector's `growth` would cost its earlier contents over half their digits. */
static inline bool kr_breaks_down(kr_run *run, double complex rho, double growth) {
  if (rho == 0 || !(growth * sqrt(kr_epsilon(run->system.space.dtype)) < 10)) {
    run->stop = KR_STOP_BREAKDOWN;
  }
  return run->stop == KR_STOP_BREAKDOWN;
}

/* The Givens rotation [c, s; -s, c] that takes (a, b) to (r, 0). */
typedef struct kr_givens_rotation {
  double c, s, r;
} kr_givens_rotation;

static inline kr_givens_rotation kr_givens(double a, double b) {
  const double r = hypot(a, b);
  return r > 0 ? (kr_givens_rotation){a / r, b / r, r} : (kr_givens_rotation){1, 0, 0};
}

static const kr_term kr_no_term = {{0, 0}, NULL};

/* y += factor x, as one combination of a sweep. */
static inline kr_lincomb kr_axpy(double complex factor, const void *x, void *y) {
  return (kr_lincomb){y, {kr_times(1, y), kr_times(factor, x)}};
}

#endif
