/* A solve as the driver sees it. */
#ifndef KRAIT_SOLVERS_PROBLEM_H
#define KRAIT_SOLVERS_PROBLEM_H

#include "solvers/method.h"

/* Where a NaN or an infinity came from. */
typedef enum kr_culprit {
  KR_CULPRIT_B,
  KR_CULPRIT_GUESS,
  KR_CULPRIT_OPERATOR,
  KR_CULPRIT_PRECONDITIONER,
  KR_CULPRIT_ITERATE
} kr_culprit;

/* What a check has found of one iterate. */
typedef struct kr_measures {
  double residual; /* ||r|| */
  double misfit;   /* the same, but with damping hypot(||r||, damping ||x||) */
  double normal;   /* in least squares, ||A^H r - damping^2 x|| / misfit */
  double x_norm;   /* or 0, where nothing needs it */
} kr_measures;

typedef struct kr_verdict {
  kr_outcome outcome;
  kr_culprit culprit; /* for KR_NOT_FINITE */
  int32_t restarts;
  double b_norm, tolerance;
  double removed;            /* relative to b as it was given */
  kr_measures best;          /* of x; NaN if it has none */
  double norm, inverse_norm; /* bounds from below for A - shift I, or 0 */
} kr_verdict;

typedef struct kr_problem kr_problem;

/* One right-hand side, or one shift. */
typedef struct kr_column {
  const kr_problem *problem;
  kr_system posed; /* what b, x and the check are of: the run's system, but for mixed precision */
  kr_run run;      /* with its system and workspace */
  const void *b;   /* contiguous, on the device */
  kr_array x;      /* the caller's: any guess on entry, and from then on the best iterate */
  void *iterate;   /* the current one */
  void *spare;     /* one more vector, for least squares */
  kr_verdict verdict;
  bool is_finished;

  kr_measures now;
  const void *residual; /* of the current iterate; valid until the method next runs */

  /* Of the current cycle: */
  bool is_in_cycle;
  double rhs_scale;
  int64_t first_iteration;
  kr_measures best_before;

  /* Of the current attempt: */
  int64_t cycles; /* that have ended */
  int idle_cycles;
  double near_null_residual; /* the last good one that was close to a null vector, or 0 */

  bool resumes;           /* another attempt could take it further */
  double inconsistent_at; /* the misfit at which an earlier attempt found it so, or 0 */
} kr_column;

struct kr_problem {
  const kr_method *method, *later_method; /* for the first cycle, and for the others */
  bool guess;
  bool is_least_squares;
  bool is_mixed;   /* the runs are in single precision, and x in double */
  bool shares_rhs; /* the columns' first cycles have the same one */
  bool is_inner;   /* x is the latest iterate, and not the best, and nobody reads the estimates */
  double rtol, atol;
  int64_t max_iterations;
  kr_monitor monitor;

  kr_column *columns;
  int64_t count;
  kr_team team; /* with room for all */
  bool has_begun;

  /* Optional. It is called when an attempt begins, with `next_review` 0, and after each leg. A leg
     ends at iteration `next_review` at the latest. */
  kr_status (*review)(void *reviewer, kr_problem *problem);
  void *reviewer;
  int64_t next_review;
  bool is_interrupted; /* by a review, which ends the attempt */
};

/* Declares `c`. */
#define KR_FOR_EACH_COLUMN(c, problem) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
  for (kr_column *c = (problem)->columns; (c) < (problem)->columns + (problem)->count; (c)++)

/* The first outcome stands. */
static inline void kr_finish_column(kr_column *c, kr_outcome outcome) {
  if (!c->is_finished) {
    c->verdict.outcome = outcome;
    c->is_finished = true;
  }
}

static inline void kr_blame_column(kr_column *c, kr_culprit culprit) {
  c->verdict.culprit = c->is_finished ? c->verdict.culprit : culprit;
  kr_finish_column(c, KR_NOT_FINITE);
}

#endif
