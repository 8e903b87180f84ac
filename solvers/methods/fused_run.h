/* The host's state for MINRES and CG, and its calls to the passes of kernels/krylov/fused.h. */
#ifndef KRAIT_SOLVERS_METHODS_FUSED_RUN_H
#define KRAIT_SOLVERS_METHODS_FUSED_RUN_H

#include "solvers/methods/batch.h"
#include "solvers/methods/lanczos.h"

/* The state of single_reduction.c. */
typedef struct kr_single_reduction {
  void *image, *image_old; /* K z, and its predecessor or CG's K M^-1 q */
  double own_squares;      /* this rank's part of ||residual||^2 */
  double curvature;        /* CG's p . q */
  bool must_prepare;       /* the next all-reduce completes a step */
} kr_single_reduction;

/* The `state` of a run of MINRES or CG. */
typedef struct kr_fused_run {
  kr_fused scalars;
  kr_fused_vectors vectors;
  double rate; /* of convergence, in the last burst */
  kr_single_reduction single_reduction;
} kr_fused_run;

static inline kr_fused_run *kr_fused_run_of(const kr_run *run) {
  return run->state;
}

/* Starts the Lanczos process and the state that both methods share, and gives r . z. */
kr_status kr_fused_start(kr_run *run, kr_fused_kind kind, double *r_dot_z);

/* Computes A z for each run, unless the product pass can fuse that SpMV. */
kr_status kr_fused_multiply(const kr_batch *batch);

/* The two passes, each with its all-reduce. */
kr_status kr_fused_product_pass(const kr_run *run, kr_sums *sums);
kr_status kr_fused_orthogonalize_pass(kr_run *run, double *r_dot_z);

/* Between the passes: swaps the vectors, and records the iteration that the product pass completed.
   Returns whether the run goes on. */
bool kr_fused_end_iteration(kr_run *run);

/* Updates the run's estimates from an iteration's record, and calls the monitor. */
void kr_fused_take_record(kr_run *run, const kr_record *record);

#endif
