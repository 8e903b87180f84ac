/* The cost of an iteration, and of finishing the solve with each preconditioner: the work that the
   methods and the preconditioners forecast, at the device's unit costs. */
#ifndef KRAIT_SOLVERS_AUTO_COST_MODEL_H
#define KRAIT_SOLVERS_AUTO_COST_MODEL_H

#include "solvers/auto/method_choice.h"
#include "solvers/precond/precond.h"

/* What a solve can switch to. From KR_TRY_KINDS on, each kind has KR_STRENGTHS numbers. */
typedef int kr_candidate;
enum {
  KR_TRY_JACOBI,  /* or no preconditioner, if the diagonal is even */
  KR_TRY_REBUILD, /* the present preconditioner, from A's present values */
  KR_TRY_KINDS,
  KR_CANDIDATES = KR_TRY_KINDS + KR_PRECOND_COUNT * KR_STRENGTHS
};

static inline kr_candidate kr_candidate_of(int kind) {
  return KR_TRY_KINDS + kind * KR_STRENGTHS;
}

static inline int kr_kind_of(kr_candidate candidate) {
  return (candidate - KR_TRY_KINDS) / KR_STRENGTHS;
}

typedef struct kr_solve_progress {
  kr_analysis *analysis;
  const kr_settings *settings;
  const kr_method *method;
  const kr_precond *precond; /* its `op` is null with Jacobi or none */
  bool has_jacobi;
  bool is_stale;            /* `precond` was built for earlier values of A */
  int64_t fresh_iterations; /* of the last solve in which `precond` was not stale */
  int64_t columns;          /* that are not yet solved */
  int64_t iterations;
  double residual;        /* the worst, over ||b|| */
  double excess;          /* the factor by which it must still fall to pass every test */
  double mesh_iterations; /* that Jacobi would take, if A is a mesh's */
  double solves;          /* that are expected to share a set-up */
  bool awaits_factors;    /* as kr_awaits_factors says of some column */
  bool has_passed;        /* all that is left is to verify the solutions */
} kr_solve_progress;

typedef struct kr_cost_estimate {
  kr_forecast forecast;
  double cost; /* of a solve, with its share of the set-up, and allowing for the risk; infinite if
                  the candidate does not suit */
  double budget_needed; /* for the policy to try it */
} kr_cost_estimate;

enum { KR_MAX_TRIAL = 80 };

/* The iterations before a new preconditioner's first review, which comes early for a risky one. */
double kr_trial_of(const kr_forecast *forecast);

/* For a kind, the analysis must have A's statistics. `plain_iterations` is as in kr_forecast_query.
   An estimate of `bar` or more is not refined, and may be too low. */
kr_cost_estimate kr_estimate_candidate(const kr_solve_progress *now, kr_candidate candidate,
                                       double plain_iterations, double bar);

/* The cost of one iteration of all the columns, with the present method and preconditioner. */
double kr_iteration_cost(const kr_solve_progress *now);

/* The same with Jacobi or no preconditioner. */
double kr_plain_iteration_cost(const kr_solve_progress *now);

/* The iterations with Jacobi on a mesh of A's size, for a solve that has to reach `rtol`. */
double kr_mesh_iterations(const kr_analysis *analysis, bool is_regular, double rtol);

/* The same from the statistics, for a mesh or a wave problem; or 0 if they do not show it. */
double kr_predict_plain_iterations(const kr_solve_progress *now);

/* The cost of gathering A's statistics, plus the cheapest set-up that could follow. */
double kr_least_setup_cost(const kr_analysis *analysis);

/* Whether MINRES and CG are quicker with one all-reduce an iteration than with two. */
bool kr_single_reduction_pays(const kr_operator *a);

/* Whether so many iterations with a stale preconditioner cost more than making it again would have.
 */
bool kr_has_stale_lost(const kr_solve_progress *now, int64_t iterations);

#endif
