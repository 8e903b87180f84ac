/* The driver runs any method, and alone decides whether a system is solved. */
#ifndef KRAIT_SOLVERS_DRIVER_H
#define KRAIT_SOLVERS_DRIVER_H

#include "solvers/method.h"

typedef struct kr_problem {
  const kr_method *method;
  kr_run run;        /* with its system, monitor and workspace */
  const void *b;     /* contiguous, on the device */
  const kr_array *x; /* the caller's: any guess on entry, and from then on the best iterate */
  void *iterate;     /* workspace for the current one */
  bool guess;
  double rtol, atol;
  int64_t max_iterations;
} kr_problem;

/* Where a NaN or an infinity came from. */
typedef enum kr_culprit {
  KR_CULPRIT_B,
  KR_CULPRIT_GUESS,
  KR_CULPRIT_OPERATOR,
  KR_CULPRIT_PRECONDITIONER,
  KR_CULPRIT_ITERATE
} kr_culprit;

typedef struct kr_verdict {
  kr_outcome outcome;
  kr_culprit culprit; /* for KR_NOT_FINITE */
  int32_t restarts;
  double b_norm, tolerance;
  double residual; /* the norm for x, or NaN if there is none */
} kr_verdict;

/* Fails only if a callback or the device does; the verdict then says how far the solve came. */
kr_status kr_drive(kr_problem *problem, kr_verdict *verdict);

#endif
