#include "solvers/precond/factor/factor_forecast.h"

#include "linalg/ordering/dissection.h"
#include "solvers/precond/factor/complete_factors.h"

static bool is_ordered(const kr_analysis *analysis) {
  const kr_ordering *ordering = &analysis->ordering;
  return ordering->rows && ordering->kind != KR_ORDER_NATURALLY &&
         ordering->is_symmetric == (analysis->symmetry != KR_GENERAL);
}

/* Of one triangle of the complete factors. Until A is ordered, it is taken for a 2-D mesh. */
static kr_factor_counts guess_counts(double n, double matrix_entries) {
  const double entries = matrix_entries / 2 * fmax(1.5, log2(n) / 2 - 3);
  return (kr_factor_counts){entries, .multiply_adds = entries * entries / n};
}

static kr_factor_counts counts_of(const kr_analysis *analysis) {
  if (is_ordered(analysis)) {
    return (kr_factor_counts){analysis->ordering.entries, .multiply_adds = analysis->ordering.work};
  }
  return guess_counts((double)analysis->n, kr_count_entries(analysis));
}

/* For elimination by rows, which keeps at most `fill` times A's entries, or all if `fill` is 0. */
static bool forecast(const kr_forecast_query *query, double fill, kr_forecast *out) {
  const kr_analysis *analysis = query->analysis;
  const bool has_counts = is_ordered(analysis);
  const double n = (double)analysis->n;
  const double reals = kr_reals_per_entry(analysis->dtype);
  const double triangles = analysis->symmetry == KR_GENERAL ? 2 : 1;
  const double half = kr_count_entries(analysis) / 2;
  const double whole = counts_of(analysis).entries;
  const double whole_work = counts_of(analysis).multiply_adds;
  const double kept = fill > 0 ? fmin(whole, fill * half) : whole;

  const double work = fill > 0 ? fmin(whole_work, 3 * kept * kept / n) : whole_work;
  const double storing = 25;                       /* for each entry that is kept */
  const double repeats = triangles == 2 ? 2 : 0.6; /* of AMD's count; L D L^H has supernodes */
  out->setup =
      kr_cache_penalty(analysis) * (kr_factoring_overhead(analysis) + triangles * storing * kept) +
      repeats * reals * work;
  out->work = (kr_work){.calls = 5, .streamed = 6 * n * reals, .triangular = 2 * kept * reals};
  out->needs_gmres = triangles == 2;
  out->needs_ordering = !has_counts;
  out->why = fill > 0 ? "an incomplete factorisation is the cheapest that suits"
                      : "its complete factors are affordable";

  /* The triangles, a copy of one during its upload, and work space for A's rows and entries. */
  const double bytes = kept * (triangles + 1) * kr_bytes_per_entry(analysis) + 150 * n + 30 * half;
  return !(bytes > query->memory_left);
}

static bool has_tree(const kr_analysis *analysis, const kr_precond_options *options) {
  return is_ordered(analysis) && analysis->tree.nodes &&
         analysis->tree_dissection == kr_dissection_for(options);
}

static bool takes_fronts(const kr_analysis *analysis, const kr_precond_options *options) {
  const kr_factor_counts counts = counts_of(analysis);
  return has_tree(analysis, options) ? kr_takes_fronts(analysis, options)
         : is_ordered(analysis)      ? kr_may_take_fronts(analysis, options)
                                     : kr_fronts_pay(counts.entries, counts.multiply_adds);
}

/* On a wave problem the residual stalls, and then falls quickly. Where the factors are large, as in
   3-D, the iteration often ends first, so they wait for a budget of several times their cost. */
static double caution_for(const kr_analysis *analysis) {
  const double large_fill = 15;
  const bool is_wave = analysis->symmetry == KR_HERMITIAN && kr_has_one_sign(&analysis->stats) &&
                       !kr_may_be_definite(analysis);
  return is_wave && counts_of(analysis).entries > large_fill * kr_count_entries(analysis) ? 4 : 1;
}

/* The tree gives exact counts. Until it is built, dissection is expected to do as well as it does
   on a large 3-D mesh, wherever it would be tried. */
static bool forecast_fronts(const kr_forecast_query *query, kr_forecast *out) {
  const kr_analysis *analysis = query->analysis;
  const int reals = kr_reals_per_entry(analysis->dtype);
  const int sides = analysis->symmetry == KR_GENERAL ? 2 : 1;
  kr_factor_counts counts = counts_of(analysis);
  double bytes = 0;
  out->setup = kr_cache_penalty(analysis) * kr_factoring_overhead(analysis);
  if (has_tree(analysis, &out->options)) {
    const kr_multifrontal_job job = kr_fronts_job(analysis, &out->options);
    counts = job.tree->counts;
    bytes = kr_multifrontal_bytes(job.tree, job.form, job.dtype);
  } else {
    const kr_pivot_graph *g = &analysis->graph;
    if (g->rows && kr_dissection_may_pay(g, counts.entries, counts.multiply_adds, sides, reals)) {
      counts = (kr_factor_counts){counts.entries / 2, .multiply_adds = counts.multiply_adds / 4};
      out->setup += kr_dissection_work(&g->graph, (int32_t)analysis->n);
    }
    out->needs_tree = is_ordered(analysis) && analysis->scales[0];
    bytes = sides * reals * counts.entries *
            (double)(analysis->is_mixed ? sizeof(float) : sizeof(double));
  }
  out->setup += kr_multifrontal_work(counts.entries, counts.multiply_adds, sides, reals);
  out->work = kr_supernodal_solve_work(analysis, counts.entries);
  return !(bytes + 100 * (double)analysis->n > query->memory_left) &&
         !(caution_for(analysis) * out->setup > query->setup_budget);
}

/* The whole cannot be ordered until it is gathered, so this allows for several times a 2-D mesh's
   fill. The memory limit has the last word. */
static bool forecast_gathered(const kr_forecast_query *query, kr_forecast *out) {
  const double more_fill = 3;
  const double for_an_entry = 200; /* to send it, and to order */
  const kr_analysis *analysis = query->analysis;
  const kr_matrix_stats *stats = &analysis->stats;
  const int reals = kr_reals_per_entry(analysis->dtype);
  const int sides = analysis->symmetry == KR_GENERAL ? 2 : 1;
  const kr_factor_counts least = guess_counts(stats->rows, stats->entries);
  out->options.gather = true;
  out->setup = for_an_entry * stats->entries +
               kr_multifrontal_work(more_fill * least.entries,
                                    pow(more_fill, 3) * least.multiply_adds, sides, reals);
  out->work = kr_supernodal_solve_work(analysis, more_fill * least.entries);
  out->needs_gmres = sides == 2;
  out->why = "complete factors of the whole may fit on one rank";
  return query->ranks > 1 &&
         !((sides * least.entries + 4 * stats->entries) * kr_bytes_per_entry(analysis) >
           query->memory_left);
}

bool kr_forecast_complete_factors(const kr_forecast_query *query, kr_forecast *out) {
  out->iterations = 3;
  if (query->strength > 0) {
    return forecast_gathered(query, out);
  }
  const bool fits_by_rows = forecast(query, 0, out);
  return takes_fronts(query->analysis, &out->options) ? forecast_fronts(query, out) : fits_by_rows;
}

bool kr_forecast_pattern_factors(const kr_forecast_query *query, kr_forecast *out) {
  const bool fits = forecast(query, 1, out);
  out->iterations = fmax(45, query->mesh_iterations / 3);
  out->needs_ordering = false;
  return fits;
}

/* The factor by which dropping multiplies the iterations: 3 for an indefinite matrix, and 30 if its
   diagonal has one sign, as in a wave problem. */
static double dropping_penalty(const kr_analysis *analysis) {
  if (analysis->symmetry == KR_GENERAL || kr_may_be_definite(analysis)) {
    return 1;
  }
  return kr_has_one_sign(&analysis->stats) ? 30 : 3;
}

/* A fill that the caller did not give is halved until the factors fit. */
bool kr_forecast_threshold_factors(const kr_forecast_query *query, kr_forecast *out) {
  static const struct {
    double drop_tolerance, fill, iterations;
    double gain; /* over Jacobi's iterations, on a mesh */
  } forms[KR_STRENGTHS] = {{1e-3, 4, 25, 8}, {1e-5, 16, 15, 20}};
  kr_precond_options *options = &out->options;
  const bool may_shrink = options->fill == 0;
  options->fill = may_shrink ? forms[query->strength].fill : options->fill;
  if (options->drop_tolerance < 0) {
    options->drop_tolerance = forms[query->strength].drop_tolerance;
  }
  out->iterations = fmax(forms[query->strength].iterations * dropping_penalty(query->analysis),
                         query->mesh_iterations / forms[query->strength].gain);
  while (!forecast(query, options->fill, out)) {
    if (!may_shrink || options->fill < 2) {
      return false;
    }
    options->fill /= 2;
    out->iterations *= 1.5;
  }
  return true;
}
