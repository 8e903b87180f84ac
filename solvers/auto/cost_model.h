/* The policy's forecasts of what an iteration costs, and finishing with each preconditioner.

   All costs are counted work, in the multiply-adds of kr_unit_costs. So a solve repeats, whatever
   the machine is doing and however many threads it has. Under MPI they are those of one rank. */
#ifndef KRAIT_SOLVERS_AUTO_COST_MODEL_H
#define KRAIT_SOLVERS_AUTO_COST_MODEL_H
#include "solvers/options/settings.h"
#include "solvers/precond/precond.h"

/* The ways of preconditioning that a solve can move among. */
typedef enum kr_candidate {
  KR_TRY_JACOBI,
  KR_TRY_REBUILD, /* the present one, made again from the present values */
  KR_TRY_MULTIGRID,
  KR_TRY_ILU0,
  KR_TRY_ILU_LOOSE,
  KR_TRY_ILU_TIGHT,
  KR_TRY_COMPLETE,
  KR_TRY_SADDLE,
  KR_TRY_POLYNOMIAL, /* only over several ranks, where it spares sums */
  KR_CANDIDATES
} kr_candidate;

/* How a solve is going. */
typedef struct kr_solve_progress {
  kr_matrix_analysis *analysis;
  const kr_settings *settings;
  const kr_precond *precond; /* its `op` is null on the plain rung */
  bool is_stale;
  int64_t fresh_iterations; /* those of the last solve for which it was not */
  bool is_gmres, has_jacobi;
  int64_t columns; /* that are not yet solved */
  int64_t iterations;
  double residual; /* the worst, over ||b|| */
  double excess;   /* the factor by which it has yet to fall, for all the tests */
  bool has_passed; /* all that is left is to verify the solutions */
} kr_solve_progress;

/* A rung's forecast. Its cost includes the set-up, and is infinite if it does not suit. */
typedef struct kr_cost_estimate {
  kr_precond_options options;
  double setup, cost;
  double iterations;
  bool is_guess; /* until the matrix has been ordered */
  const char *why;
} kr_cost_estimate;

/* What a plain solve takes, over what its rate foretells: on a definite matrix, and on others. */
static const double kr_definite_rate_factor = 0.6;
static const double kr_indefinite_rate_factor = 2;

/* All rungs but the plain one and the renewal need the study's survey. `plain_needs` is the number
   of iterations that the plain rung would take in all, or 0. An offer that would cost `bar` or more
   may be withheld. */
kr_cost_estimate kr_estimate_candidate(const kr_solve_progress *now, kr_candidate candidate,
                                       double plain_needs, double bar);

/* Of one iteration of all the columns, with a preconditioner that does that work. */
double kr_iteration_cost(const kr_solve_progress *now, bool is_gmres, kr_work precond);

double kr_ordering_cost(const kr_matrix_analysis *analysis);

/* Of a survey and the cheapest set-up that could follow it. */
double kr_least_setup_cost(const kr_matrix_analysis *analysis);

/* What A's entries take on the host. */
double kr_bytes_of_entries(const kr_matrix_analysis *analysis);

/* Whether MINRES and CG are quicker with one sum over the ranks in an iteration than with two. */
bool kr_single_reduction_pays(const kr_operator *a);

#endif
