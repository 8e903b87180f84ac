/* A preconditioner's forecast of its own cost, and what forecasts are made from.

   Costs are counted work, in the unit of kr_unit_costs. So a choice repeats, whatever the machine
   is doing and however many threads it has. Under MPI they are those of one rank. */
#ifndef KRAIT_SOLVERS_PRECOND_FORECAST_H
#define KRAIT_SOLVERS_PRECOND_FORECAST_H

#include "solvers/options/precond_options.h"
#include "solvers/precond/analysis.h"

/* Counts of the operations that kr_unit_costs has prices for. */
typedef struct kr_work {
  double calls, streamed, triangular;
} kr_work;

/* The work of one product with `op`. */
kr_work kr_work_of(const kr_operator *op);

/* A kind that drops entries can offer a loose form and a tight one. The stronger form of complete
   factors is for the whole of a distributed matrix. */
enum { KR_STRENGTHS = 2 };

typedef struct kr_forecast_query {
  kr_analysis *analysis; /* with its statistics */
  int strength;          /* from 0 */
  int ranks;
  double memory_left;      /* in bytes */
  double plain_iterations; /* that Jacobi or no preconditioner would take in all, or 0 if unknown */
  double predicted_iterations; /* the same, from the statistics of a mesh or a wave problem; or 0 */
  double predicted_cost;       /* of those */
} kr_forecast_query;

typedef struct kr_forecast {
  kr_precond_options options; /* they start as the caller's */
  double setup;
  double setup_iterations; /* Lanczos steps that the set-up also runs */
  double iterations;       /* of the solve */
  double risk;             /* the chance that it will not converge at a useful rate */
  double extra_budget;     /* that it needs beyond its cost, as a multiple of that */
  kr_work work;            /* of one application */
  double halo_exchanges;   /* in one application */
  bool suits_meshes;    /* its iterations will not grow with a mesh, so a solve may start with it */
  bool is_first_choice; /* a solve should start with it, whatever Jacobi would take */
  bool needs_gmres;
  bool needs_ordering; /* A is not ordered yet, so the other members are guesses */
  bool needs_tree;     /* the counts of complete factors are those of AMD, or guesses */
  const char *why;
} kr_forecast;

/* An attempt with this risk is reviewed early. */
static const double kr_high_risk = 0.5;

/* All set-ups together may cost so many times the iterations so far. */
static const double kr_setup_to_iteration_ratio = 20;

/* On a graph with hubs, or that spreads at every step, set-ups take many times their forecast, and
   Jacobi is quick once it has found the few small eigenvalues. So they wait for this
   `extra_budget`. */
static const double kr_extra_budget_for_networks = 8;

/* Actual over extrapolated iterations, with Jacobi or no preconditioner: 0.6 if A is definite, and
   otherwise 1.3. */
static const double kr_definite_rate_factor = 0.6;
static const double kr_indefinite_rate_factor = 1.3;

/* A's entries on this rank, or a guess if they cannot be seen. */
double kr_count_entries(const kr_analysis *analysis);

/* A's matrix, if its entries are at hand on its device for a set-up before any iteration; or null.
 */
const kr_matrix *kr_mesh_candidate(const kr_analysis *analysis);

/* Whether some row of a stored A is many times as long as the mean. */
bool kr_has_hubs(const kr_analysis *analysis);

/* Whether A is that of diffusion or elasticity on a mesh with a boundary. It needs the statistics.
   Hubs, or rows that all sum to zero, suggest a graph, on which Jacobi may converge at once. */
bool kr_is_of_mesh(const kr_analysis *analysis);

/* Whether A is like a Laplacian that was shifted into its spectrum. It needs the statistics. */
bool kr_is_wave(const kr_analysis *analysis);

/* The bytes of one entry in CSR form on the host. */
double kr_bytes_per_entry(const kr_analysis *analysis);

static inline double kr_linear_work(const kr_analysis *analysis, double per_entry, double per_row) {
  return per_entry * kr_count_entries(analysis) + per_row * (double)analysis->n;
}

/* The slowdown of ordering's and elimination's irregular accesses as A outgrows the cache. */
double kr_cache_penalty(const kr_analysis *analysis);

double kr_ordering_work(const kr_analysis *analysis);

/* Of any factorisation, apart from the elimination and its fill. */
double kr_factoring_overhead(const kr_analysis *analysis);

/* The cost of a set-up that runs where A is stored, with so many waits for results. It is the
   host's `work` if the entries have to come from there. */
double kr_price_on_device(const kr_analysis *analysis, double work, double waits);

double kr_multigrid_setup_work(const kr_analysis *analysis);

/* Sets the work to that of a multigrid V-cycle on A, and the set-up to the host's for one. */
void kr_forecast_v_cycle(const kr_analysis *analysis, kr_forecast *out);

#endif
