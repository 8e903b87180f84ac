/* A solve as the driver sees it. */
#ifndef KRAIT_SOLVERS_DRIVER_PROBLEM_H
#define KRAIT_SOLVERS_DRIVER_PROBLEM_H

#include "solvers/driver/error_history.h"
#include "solvers/driver/rescaling.h"
#include "solvers/methods/method.h"

/* Where a NaN or an infinity came from. */
typedef enum kr_nan_source {
  KR_NAN_FROM_B,
  KR_NAN_FROM_GUESS,
  KR_NAN_FROM_OPERATOR,
  KR_NAN_FROM_PRECONDITIONER,
  KR_NAN_FROM_ITERATE
} kr_nan_source;

/* The norms that a check computes for one iterate. W divides each equation by its row's norm, and C
   each column by its norm over the largest; both are I where the solve does not use them. */
typedef struct kr_measures {
  double residual;        /* ||r|| */
  double damped_residual; /* hypot(||r||, damping ||x||) */
  double scaled;          /* ||W r|| ||b|| / ||W b||, which has the same tolerance */
  double normal;          /* in least squares, ||A^H r - damping^2 x|| / damped_residual */
  double scaled_normal;   /* the same with C A^H r, which is no less */
  double x_norm;          /* or 0, where nothing needs it */

  /* The rounding error in `residual` and in `scaled`, or 0 while it is negligible. */
  double rounding, scaled_rounding;

  kr_error_estimate error;
} kr_measures;

typedef struct kr_column_result {
  kr_outcome outcome;
  kr_nan_source nan_source; /* for KR_NOT_FINITE */
  int32_t restarts;
  double b_norm, tolerance;
  double error_tolerance;
  double removed;            /* the part of b in the null space, over ||b|| */
  kr_measures best;          /* of x; NaN if it has none */
  double norm, inverse_norm; /* bounds from below for A - shift I, or 0 */
} kr_column_result;

typedef struct kr_problem kr_problem;

/* One right-hand side, or one shift. */
typedef struct kr_column {
  kr_problem *problem;
  kr_system original; /* the caller's, which the check uses; the run's may be rescaled or rounded */
  kr_run run;
  const void *b; /* contiguous, on the device */
  kr_array x;    /* the caller's: any guess on entry, and from then on the best iterate */
  void *iterate; /* the current iterate */
  void *spare;   /* one more vector, for least squares */
  kr_column_result result;
  bool is_finished;
  bool is_at_best; /* x holds the current iterate */
  bool has_met_null_vector;
  bool may_hide_error; /* along eigenvectors that the residual hardly shows */

  kr_measures now;
  const void *residual;      /* of the current iterate, or null once `scratch` has been reused */
  double rhs_norm;           /* of the right-hand side that a cycle would make from `residual` */
  double first_residual;     /* of zero, or of the guess */
  double distance_from_best; /* the total length of the steps since the iterate was x */
  kr_error_history history;
  double slow_error;              /* the part of ||x - x*|| along the smallest eigenvalues */
  double weight_unit, weighted_b; /* a power of two for W, and ||W b|| with that */
  double roundings_in_product;    /* measured, over those of the model; 0 until then */
  int64_t passed_at;              /* the iteration at which x first passed all three tests, or 0 */

  /* Between the two halves of a check: */
  bool is_measured;
  kr_measures before;             /* `now` at the previous check */
  double step_length;             /* since then */
  double preconditioned_residual; /* from kr_precondition_residuals, or 0 */

  /* Of the current cycle: */
  bool is_in_cycle, is_running;
  double rhs_scale;
  int64_t first_iteration;
  double first_estimate, scaled_before; /* `run.estimate` and `now.scaled` at its start */
  double slow_error_before;
  kr_measures best_before;

  /* Of the current attempt: */
  int64_t cycles; /* that have ended */
  int stalled_restarts;
  double least_merit, least_error; /* the least that x has had at the end of a cycle */
  double near_null_residual;       /* the last ||r|| where r was nearly a null vector, or 0 */

  double unreachable; /* the norm of b in the empty rows of a stored A */

  bool resumes;           /* another attempt could take it further */
  double inconsistent_at; /* the residual at which an earlier attempt ended so, or 0 */
} kr_column;

struct kr_problem {
  const kr_method *method, *later_method; /* for the first cycle, and for the others */
  bool guess;
  bool is_least_squares;
  bool is_mixed;            /* the runs are in single precision, and x in double */
  bool is_null_for_adjoint; /* the given null space is A^H's too, so b is projected off it */
  bool shares_rhs;          /* all columns' first cycles have the same right-hand side */
  bool is_inner;            /* an inner solve: x is the latest iterate, and no estimate is wanted */
  double rtol, atol;
  double error_tolerance; /* negative for the default */
  bool may_relax_rtol;    /* up to the rounding error in the residual */

  /* Null with convergence=residual, and in an inner solve. */
  const kr_rescaling *rescaling;
  const kr_row_norms *column_norms; /* in least squares, if they are uneven; or else null */
  kr_basis found_null_space;        /* projected out of each step of preconditioned least squares */
  bool is_regular;                  /* tiny eigenvalues are unlikely: see kr_row_statistics */
  bool has_zero_pivots;             /* in some attempt's complete factors */
  bool has_tried_constants;         /* A has been applied to a constant vector, in regularity.c */

  int64_t max_iterations;
  int64_t check_interval; /* or 0 */
  kr_monitor monitor;

  kr_column *columns;
  int64_t count;
  kr_batch batch; /* with capacity for every column */
  bool has_begun;

  /* Optional. Called when an attempt begins, with `next_review` 0, and after each check interval.
     An interval ends at iteration `next_review` at the latest. */
  kr_status (*review)(void *reviewer, kr_problem *problem);
  void *reviewer;
  int64_t next_review;
  bool is_interrupted; /* by a review, which ends the attempt */
};

#define KR_FOR_EACH_COLUMN(c, problem) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
  for (kr_column *c = (problem)->columns; (c) < (problem)->columns + (problem)->count; (c)++)

static inline bool kr_is_solved(kr_outcome outcome) {
  return outcome == KR_CONVERGED || outcome == KR_LEAST_SQUARES || outcome == KR_SOLVED_TO_ROUNDING;
}

/* The ratio of the default tolerances. */
static const double kr_error_over_residual = 1000;

/* For a column whose residual has this relative tolerance. */
static inline double kr_error_tolerance(const kr_problem *problem, double tolerance) {
  return problem->error_tolerance >= 0 ? problem->error_tolerance
                                       : kr_error_over_residual * tolerance;
}

/* R and C, which are both null unless the methods work on a rescaled matrix. */
static inline kr_diagonal_scales kr_scales_of(const kr_problem *problem) {
  return problem->rescaling ? problem->rescaling->scales : (kr_diagonal_scales){NULL, NULL};
}

static inline bool kr_is_rescaled(const kr_problem *problem) {
  return problem->rescaling && problem->rescaling->k;
}

/* Whether each cycle begins by solving the fixed rows for their own unknowns. */
static inline bool kr_relaxes(const kr_problem *problem) {
  return problem->rescaling && problem->rescaling->relaxes && !problem->is_least_squares &&
         !problem->shares_rhs && !problem->columns->original.is_projected;
}

/* Whether it is a pinv whose x is defined by a cut-off of the singular values. */
static inline bool kr_has_cut_off(const kr_column *c) {
  return c->problem->is_least_squares && c->original.a.op->is_square && c->original.damping == 0 &&
         !c->run.system.m.op;
}

/* The first outcome stands. */
static inline void kr_finish_column(kr_column *c, kr_outcome outcome) {
  if (!c->is_finished) {
    c->result.outcome = outcome;
    c->is_finished = true;
  }
}

static inline void kr_finish_not_finite(kr_column *c, kr_nan_source nan_source) {
  c->result.nan_source = c->is_finished ? c->result.nan_source : nan_source;
  kr_finish_column(c, KR_NOT_FINITE);
}

#endif
