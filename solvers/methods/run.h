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

/* The first sweep of a step, with the SpMV fused into it if `request.matrix` is set. */
kr_status kr_sweep_product(const kr_run *run, kr_sweep sweep, double complex *dots);

/* For a device's sake, where one thread of each block works on the arrays that they share. */
static inline bool kr_is_leader(void) {
  return true;
}

static inline void kr_wait_for_leader(void) {
}

/* With the alignment that it has on a GPU. */
typedef double complex kr_number __attribute__((aligned(16)));

#define KR_STEP_FN static inline
#include "kernels/krylov/step_parts.inc"

#endif
