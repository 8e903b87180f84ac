/* The host's side of the loop of kernels/krylov/fused.h, which MINRES and CG share. */
#ifndef KRAIT_SOLVERS_METHODS_FUSED_H
#define KRAIT_SOLVERS_METHODS_FUSED_H

#include "solvers/methods/lanczos.h"

/* What the form with one sum adds. */
typedef struct kr_single_reduction {
  void *image, *image_old; /* K z, and its predecessor or CG's K M^-1 q */
  double own_squares;      /* this rank's part of the residual's */
  double curvature;        /* CG's p . q */
  bool must_prepare;       /* the next sum completes a step */
} kr_single_reduction;

/* A run's state begins with one. */
typedef struct kr_fused_run {
  kr_fused scalars;
  kr_fused_vectors vectors;
  double rate; /* of convergence, in the last burst */
  kr_single_reduction single_reduction;
} kr_fused_run;

static inline kr_fused_run *kr_fused_run_of(const kr_run *run) {
  return run->state;
}

/* Starts all that is not the method's own, and gives r . z. */
kr_status kr_fused_start(kr_run *run, kr_fused_kind kind, double *r_dot_z);

/* Both methods' `resume` and `advance`. */
kr_status kr_fused_resume(kr_run *run);
kr_status kr_fused_advance(kr_batch batch);

/* Takes an iteration's record into the run, and shows it to the monitor. */
void kr_fused_take_record(kr_run *run, const kr_record *record);

/* On a device that keeps the scalars. It enqueues a burst of iterations, and only then waits to see
   how they went. The results do not depend on the lengths of the bursts. */
kr_status kr_fused_run_bursts(kr_batch batch);
bool kr_can_run_in_bursts(const kr_batch *batch);

/* Whether it overlaps its sums, and has come as far as that lets it. */
bool kr_has_exhausted_pipelining(const kr_run *run);

/* With one sum an iteration, until the run stops. */
kr_status kr_fused_single_reduction(kr_run *run);

/* MINRES, for the methods that are built on it. */
kr_needs kr_minres_needs(const kr_run *run);
kr_status kr_minres_start(kr_run *run);
kr_status kr_minres_finish(kr_run *run);

#endif
