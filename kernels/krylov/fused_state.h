/* The state that fused MINRES and CG share. Both consist of the two passes of lanczos.h. The update
   of x for step k is fused into the product pass of step k + 1, so the iterate always lags the
   Lanczos process by one step. */
#ifndef KRAIT_KERNELS_KRYLOV_FUSED_STATE_H
#define KRAIT_KERNELS_KRYLOV_FUSED_STATE_H

#include "kernels/krylov/lanczos.h"

typedef struct kr_fused_vectors {
  kr_lanczos_vectors lanczos;
  void *x;
  void *p;               /* CG's search direction */
  void *w_old, *w_older; /* MINRES's */
  /* b - K x, which MINRES keeps only with a preconditioner, where phi_bar is not its 2-norm. */
  void *residual;
} kr_fused_vectors;

/* What the host learns of one iteration. */
typedef struct kr_record {
  double estimate;  /* of the 2-norm of the residual */
  double column[3]; /* of the Lanczos matrix's triangular factor, down to the diagonal */
} kr_record;

typedef struct kr_fused_state {
  kr_lanczos_scalars lanczos;
  bool preconditioned;
  bool pending; /* an update of x awaits the next product pass */
  kr_stop stop;

  int64_t iterations;
  kr_record latest;

  double target;
  int64_t last_iteration;
  int64_t product_passes; /* so that the host can replay the device's pointer swaps */
} kr_fused_state;

/* After a product pass that has carried out a step. */
KR_INLINE void kr_count_iteration(kr_fused_state *c, double estimate) {
  c->iterations++;
  c->latest.estimate = estimate;
  if (estimate <= c->target) {
    c->stop = KR_STOP_TARGET;
  }
}

#endif
