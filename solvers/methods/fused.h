/* The host's side of the loop of kernels/krylov/fused.h, which MINRES and CG share. */
#ifndef KRAIT_SOLVERS_METHODS_FUSED_H
#define KRAIT_SOLVERS_METHODS_FUSED_H

#include "solvers/methods/lanczos.h"

/* What the form with one sum adds. */
typedef struct kr_one_sum {
  void *image, *image_old; /* K z, and its predecessor or CG's K M^-1 q */
  double own_squares;      /* this rank's part of the residual's */
  double curvature;        /* CG's p . q */
  bool must_prepare;       /* the next sum completes a step */
} kr_one_sum;

/* A run's state begins with one. */
typedef struct kr_looping {
  kr_loop scalars;
  kr_loop_vectors vectors;
  double rate; /* of convergence, in the last burst */
  kr_one_sum one_sum;
} kr_looping;

static inline kr_looping *kr_looping_of(const kr_run *run) {
  return run->state;
}

/* Starts all that is not the method's own, and gives r . z. */
kr_status kr_loop_start(kr_run *run, kr_loop_kind kind, double *r_dot_z);

/* Both methods' `resume` and `advance`. */
kr_status kr_loop_resume(kr_run *run);
kr_status kr_loop_advance(kr_team team);

/* Takes an iteration's record into the run, and shows it to the monitor. */
void kr_loop_take_record(kr_run *run, const kr_record *record);

/* On a device that keeps the scalars. It enqueues a burst of iterations, and only then waits to see
   how they went. The results do not depend on the lengths of the bursts. */
kr_status kr_loop_in_bursts(kr_team team);
bool kr_can_run_in_bursts(const kr_team *team);

/* Whether it overlaps its sums, and has come as far as that lets it. */
bool kr_has_exhausted_overlap(const kr_run *run);

/* With one sum an iteration, until the run stops. */
kr_status kr_loop_with_one_sum(kr_run *run);

/* MINRES, for the methods that are built on it. */
kr_needs kr_minres_needs(const kr_run *run);
kr_status kr_minres_start(kr_run *run);
kr_status kr_minres_finish(kr_run *run);

#endif
