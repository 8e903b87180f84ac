/* Why a method handed control back to the driver. */
#ifndef KRAIT_KERNELS_KRYLOV_STOP_H
#define KRAIT_KERNELS_KRYLOV_STOP_H

#include "kernels/base/inline.h"

typedef enum kr_stop {
  KR_STOP_NONE,
  /* The method can simply continue after these: */
  KR_STOP_ITERATIONS, /* it reached the iteration limit that it was given */
  KR_STOP_NEAR_NULL,  /* the residual is close to a null vector of the operator */
  /* After this, the method's `resume` must be called first: */
  KR_STOP_TARGET, /* the estimated residual is small enough */
  /* The method must be restarted after these: */
  KR_STOP_SINGULAR,  /* it has met a null vector, to working precision */
  KR_STOP_STAGNANT,  /* a whole restart of GMRES gained nothing */
  KR_STOP_BREAKDOWN, /* it would have to divide by zero */
  /* These end the solve: */
  KR_STOP_INDEFINITE_OPERATOR,
  KR_STOP_INDEFINITE_PRECONDITIONER,
  KR_STOP_OPERATOR_NOT_FINITE,
  KR_STOP_PRECONDITIONER_NOT_FINITE
} kr_stop;

KR_INLINE bool kr_can_continue(kr_stop stop) {
  return stop <= KR_STOP_NEAR_NULL;
}

/* At the end of an iteration, which may itself have set `stop`. */
KR_INLINE kr_stop kr_stop_after(kr_stop stop, bool is_at_target, bool is_last) {
  return is_at_target                      ? KR_STOP_TARGET
         : stop == KR_STOP_NONE && is_last ? KR_STOP_ITERATIONS
                                           : stop;
}

#endif
