#include "solvers/auto/cost_model.h"

#include "solvers/precond/chebyshev.h"
#include "solvers/precond/saddle_split.h"

/* Work for each entry of A, and for each row. */
typedef struct rate {
  double entry, row;
} rate;

static const rate gathering_stats = {8, 20};
static const rate ordering = {25, 250};
static const rate factoring = {25, 200}; /* apart from the elimination and its fill */
static const rate coarsening = {160, 200};

/* The iterations that each rung is expected to take, on a matrix that suits it. */
enum {
  COMPLETE_ITERATIONS = 3,
  LAPLACIAN_ITERATIONS = 10,
  FINE_ITERATIONS = 15,
  COARSE_ITERATIONS = 25,
  NEAR_NULL_ITERATIONS = 25, /* of multigrid that has been given those vectors */
  PATTERN_ITERATIONS = 45,
  FLOW_ITERATIONS = 80,
  SADDLE_ITERATIONS = 200 /* for any other saddle point */
};

/* What each doubling of the ranks adds to a sum, and what a halo adds to a product: about a
   microsecond each. */
static const double latency = 1000;

/* Not kr_rank_count, which gives 1 here: each rank consults the policy within KR_RANK_LOCAL. */
static int rank_count_of(const kr_context *context) {
  return context->ranks ? context->ranks->self.count : 1;
}

static double sum_cost(const kr_context *context) {
  return latency * log2(rank_count_of(context));
}

/* With one sum the passes are less fused, which costs about so much more for each real. */
bool kr_single_reduction_pays(const kr_operator *a) {
  const double unfused = 2;
  const kr_context *context = a->context;
  const kr_unit_costs *unit_costs = &context->backend->unit_costs;
  const double reals =
      (double)a->total_rows * kr_reals_per_entry(a->info.dtype) / rank_count_of(context);
  return unfused * (unit_costs->streamed * reals + unit_costs->call) < sum_cost(context);
}

static double entries_of(const kr_matrix_analysis *s) {
  return s->entries.row_ptr     ? kr_csr_nnz(&s->entries)
         : kr_stored_part(s->a) ? (double)kr_stored_part(s->a)->nonzeros
                                : KR_GUESSED_ROW_LENGTH * (double)s->n;
}

static double entry_bytes(const kr_matrix_analysis *s) {
  return (double)sizeof(int32_t) + (double)sizeof(double) * kr_reals_per_entry(s->dtype);
}

double kr_bytes_of_entries(const kr_matrix_analysis *s) {
  return entries_of(s) * entry_bytes(s);
}

static double at_rate(const kr_matrix_analysis *s, rate r) {
  return r.entry * entries_of(s) + r.row * (double)s->n;
}

/* Ordering and elimination jump about, which costs more once the rows outgrow the cache. */
static double scatter_of(const kr_matrix_analysis *s) {
  const double cached_rows = 1e5;
  const double most_added = 1.5;
  return 1 + fmin(most_added, (double)s->n / cached_rows);
}

double kr_ordering_cost(const kr_matrix_analysis *s) {
  return scatter_of(s) * at_rate(s, ordering);
}

double kr_least_setup_cost(const kr_matrix_analysis *s) {
  return at_rate(s, gathering_stats) + at_rate(s, factoring);
}

/* The method's own share is so many calls, sums over the ranks, and passes over a vector. */
double kr_iteration_cost(const kr_solve_progress *now, bool is_gmres, kr_work precond) {
  const kr_matrix_analysis *s = now->analysis;
  const kr_unit_costs *unit_costs = &s->context->backend->unit_costs;
  const bool is_preconditioned = now->has_jacobi || precond.calls > 0;
  const double vectors = is_gmres ? 3 + 0.25 * (double)kr_min(now->settings->restart, s->n)
                         : is_preconditioned ? 3.5
                                             : 2;
  const double streamed =
      kr_work_of(s->a).streamed + vectors * (double)s->n * kr_reals_per_entry(s->dtype);
  const double calls = precond.calls + (is_gmres ? 8 : 2);
  const double sums = is_gmres ? 3 : 2;
  const double waiting = sums * sum_cost(s->context) + latency * s->a->communicates;
  return (double)now->columns * (waiting + unit_costs->call * calls +
                                 unit_costs->streamed * (streamed + precond.streamed) +
                                 unit_costs->triangular * precond.triangular);
}

static const kr_cost_estimate no_offer = {.cost = INFINITY};

static double memory_left(const kr_solve_progress *now) {
  const kr_budget *budget = now->analysis->budget;
  return budget->limit - budget->used + now->precond->arena.charged;
}

/* For a kind that costs about a V-cycle of multigrid. */
static kr_cost_estimate cycle_offer(const kr_solve_progress *now, int kind, double iterations,
                                    const char *why) {
  const kr_matrix_analysis *s = now->analysis;
  const double parts = kr_reals_per_entry(s->dtype);
  const kr_work cycle = {.calls = 30,
                         .streamed = 4 * kr_work_of(s->a).streamed + 4 * entries_of(s) * parts};
  const double setup = at_rate(s, coarsening) * parts;
  return (kr_cost_estimate){kr_precond_options_for(now->settings, kind), setup,
                            setup + iterations * kr_iteration_cost(now, false, cycle), iterations,
                            .why = why};
}

static kr_cost_estimate multigrid_offer(const kr_solve_progress *now) {
  const kr_matrix_analysis *s = now->analysis;
  const bool is_informed = s->hints.near_null.values && kr_has_one_sign(&s->stats);
  if (s->symmetry != KR_HERMITIAN || !(is_informed || kr_is_elliptic(&s->stats))) {
    return no_offer;
  }
  if (is_informed) {
    return cycle_offer(now, KR_PRECOND_AMG, NEAR_NULL_ITERATIONS, "near-null vectors were given");
  }

  /* Entries of the diagonal's own sign, as in elasticity, mean near-null vectors that it lacks. */
  const double penalty = 400;
  const double iterations = LAPLACIAN_ITERATIONS + penalty * (1 - s->stats.opposed);
  return cycle_offer(now, KR_PRECOND_AMG, iterations, "A is like a Laplacian");
}

/* The first block is surveyed only if the cost could come under `bar`. */
static kr_cost_estimate saddle_offer(const kr_solve_progress *now, double bar) {
  const char *why = "A is a saddle point with a definite first block";
  const kr_cost_estimate hoped = cycle_offer(now, KR_PRECOND_SADDLE, FLOW_ITERATIONS, why);
  kr_matrix_analysis *s = now->analysis;
  const kr_host_hints *hints = &s->hints;
  const bool is_informed = hints->fields || hints->inverses[0] || hints->inverses[1];
  kr_matrix_stats first = {0};
  if (s->symmetry != KR_HERMITIAN || (kr_has_one_sign(&s->stats) && !is_informed) ||
      hoped.cost >= bar || !kr_budget_note(s->budget, kr_first_block_stats(s, &first)) ||
      !kr_has_one_sign(&first)) {
    return no_offer;
  }
  const double mostly = 0.7;
  const bool is_flow = kr_is_elliptic(&first) && first.opposed > mostly;
  return is_flow || is_informed ? hoped
                                : cycle_offer(now, KR_PRECOND_SADDLE, SADDLE_ITERATIONS, why);
}

static bool is_ordered(const kr_matrix_analysis *s) {
  return s->ordering.rows && !s->ordering.is_natural &&
         s->ordering.is_symmetric == (s->symmetry != KR_GENERAL);
}

/* A factorisation that keeps at most `fill` times A's entries, or with 0 all. Until A is ordered,
   it is taken to fill in as a plane mesh would. */
static kr_cost_estimate factor_offer(const kr_solve_progress *now, int kind, double fill,
                                     double iterations) {
  const kr_matrix_analysis *s = now->analysis;
  const double n = (double)s->n;
  const double parts = kr_reals_per_entry(s->dtype);
  const double triangles = s->symmetry == KR_GENERAL ? 2 : 1;
  const double half = entries_of(s) / 2;
  const bool is_guess = kind != KR_PRECOND_ILU0 && !is_ordered(s);
  const double whole = is_ordered(s) ? s->ordering.entries : half * fmax(1.5, log2(n) / 2 - 3);
  const double whole_work = is_ordered(s) ? s->ordering.work : whole * whole / n;
  const double kept = fill > 0 ? fmin(whole, fill * half) : whole;

  /* The triangles and a copy of one as it is placed; then work space for A's rows and entries. */
  const double bytes = kept * (triangles + 1) * entry_bytes(s) + 150 * n + 30 * half;
  if (bytes > memory_left(now)) {
    return no_offer;
  }

  const double work = fill > 0 ? fmin(whole_work, 3 * kept * kept / n) : whole_work;
  const double storing = 25;                       /* for each entry that is kept */
  const double repeats = triangles == 2 ? 2 : 0.6; /* of AMD's count; L D L^H has supernodes */
  const double setup =
      scatter_of(s) * (at_rate(s, factoring) + triangles * storing * kept) + repeats * parts * work;
  const kr_work solves = {.calls = 5, .streamed = 6 * n * parts, .triangular = 2 * kept * parts};
  return (kr_cost_estimate){kr_precond_options_for(now->settings, kind),
                            setup,
                            setup + (is_guess ? kr_ordering_cost(s) : 0) +
                                iterations * kr_iteration_cost(now, triangles == 2, solves),
                            iterations,
                            is_guess,
                            fill > 0 ? "an incomplete factorisation is the cheapest that suits"
                                     : "its complete factors are affordable"};
}

/* The caller's drop tolerance and fill stand. Otherwise the fill shrinks to fit the memory. */
static kr_cost_estimate incomplete_offer(const kr_solve_progress *now, double tolerance,
                                         double fill, double iterations) {
  const kr_matrix_analysis *s = now->analysis;
  const kr_precond_options *asked = &now->settings->precond;
  const int kind = kr_may_be_definite(s)       ? KR_PRECOND_IC
                   : s->symmetry == KR_GENERAL ? KR_PRECOND_ILUT
                                               : KR_PRECOND_ILDL;
  fill = asked->fill > 0 ? asked->fill : fill;
  kr_cost_estimate o = factor_offer(now, kind, fill, iterations);
  while (isinf(o.cost) && asked->fill == 0 && fill >= 2) {
    fill /= 2;
    iterations *= 1.5;
    o = factor_offer(now, kind, fill, iterations);
  }
  o.options.fill = fill;
  o.options.drop_tolerance = asked->drop_tolerance >= 0 ? asked->drop_tolerance : tolerance;
  return o;
}

/* By what dropping multiplies the iterations. It harms an indefinite matrix more than others, and
   most one of waves, whose diagonal has one sign. */
static double hardness_of(const kr_matrix_analysis *s) {
  return s->symmetry == KR_GENERAL || kr_may_be_definite(s) ? 1
         : kr_has_one_sign(&s->stats)                       ? 30
                                                            : 3;
}

static kr_cost_estimate renewal_offer(const kr_solve_progress *now) {
  const kr_precond *stale = now->precond;
  const double solving =
      (double)now->fresh_iterations * kr_iteration_cost(now, now->is_gmres, stale->work);
  return now->is_stale && now->settings->refresh == KR_REFRESH_AUTO
             ? (kr_cost_estimate){stale->options, stale->setup_work, stale->setup_work + solving,
                                  .why = "it had gone stale"}
             : no_offer;
}

/* It starts the Krylov space afresh, so all that the plain rung needs is still to do. */
static kr_cost_estimate polynomial_offer(const kr_solve_progress *now, double plain_needs) {
  const double worth = 0.8; /* of each degree, in plain iterations */
  const kr_matrix_analysis *s = now->analysis;
  if (rank_count_of(s->context) == 1 || !kr_may_be_definite(s) || plain_needs == 0) {
    return no_offer;
  }
  const kr_precond_options options = kr_precond_options_for(now->settings, KR_PRECOND_CHEBYSHEV);
  const int64_t steps = kr_chebyshev_degree(&options);
  const double degree = (double)steps;
  const double iterations = kr_definite_rate_factor * plain_needs / (worth * degree);
  const double setup = KR_CHEBYSHEV_PROBES * kr_iteration_cost(now, false, (kr_work){0});
  const kr_work work = kr_chebyshev_work(s, steps);
  const double each = kr_iteration_cost(now, false, work) + (degree - 1) * latency;
  return (kr_cost_estimate){options, setup, setup + iterations * each, iterations,
                            .why = "a polynomial spares sums over the ranks"};
}

/* Blocks leave the coupling between the ranks to the iteration. Solving them exactly turns a
   condition number of h^-2 into about 1 / (H h) (Toselli and Widlund, Domain Decomposition Methods,
   2005), so the iterations fall to about their square root. */
static kr_cost_estimate as_blocks(const kr_solve_progress *now, double plain_needs,
                                  kr_cost_estimate o) {
  const double most_needs = 1e4;
  const int ranks = rank_count_of(now->analysis->context);
  if (ranks > 1 && isfinite(o.cost)) {
    const double more = 2 * sqrt(fmin(plain_needs, most_needs) * cbrt(ranks));
    o.cost +=
        (o.cost - o.setup - o.is_guess * kr_ordering_cost(now->analysis)) * more / o.iterations;
    o.iterations += more;
  }
  return o;
}

static kr_cost_estimate local_offer(const kr_solve_progress *now, kr_candidate candidate,
                                    double bar) {
  const kr_matrix_analysis *s = now->analysis;
  const bool is_general = s->symmetry == KR_GENERAL;
  const double hardness = hardness_of(s);
  switch (candidate) {
    case KR_TRY_SADDLE:
      return saddle_offer(now, bar);
    case KR_TRY_MULTIGRID:
      return multigrid_offer(now);
    case KR_TRY_ILU0:
      return is_general && s->stats.zero == 0
                 ? factor_offer(now, KR_PRECOND_ILU0, 1, PATTERN_ITERATIONS)
                 : no_offer;
    case KR_TRY_ILU_LOOSE:
      return incomplete_offer(now, 1e-3, 4, COARSE_ITERATIONS * hardness);
    case KR_TRY_ILU_TIGHT:
      return incomplete_offer(now, 1e-5, 16, FINE_ITERATIONS * hardness);
    default:
      return factor_offer(now, is_general ? KR_PRECOND_LU : KR_PRECOND_LDL, 0, COMPLETE_ITERATIONS);
  }
}

kr_cost_estimate kr_estimate_candidate(const kr_solve_progress *now, kr_candidate candidate,
                                       double plain_needs, double bar) {
  switch (candidate) {
    case KR_TRY_JACOBI:
      return (kr_cost_estimate){.options.kind = KR_PRECOND_AUTO, .why = "nothing else did better"};
    case KR_TRY_REBUILD:
      return renewal_offer(now);
    case KR_TRY_POLYNOMIAL:
      return polynomial_offer(now, plain_needs);
    default:
      return as_blocks(now, plain_needs, local_offer(now, candidate, bar));
  }
}
