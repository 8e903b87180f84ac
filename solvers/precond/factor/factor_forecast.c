#include "solvers/precond/factor/factor_forecast.h"

#include "solvers/precond/factor/complete_factors.h"

static bool is_ordered(const kr_analysis *analysis) {
  const kr_ordering *ordering = &analysis->ordering;
  return ordering->rows && ordering->kind != KR_ORDER_NATURALLY &&
         ordering->is_symmetric == (analysis->symmetry != KR_GENERAL);
}

/* It rises with the mean length of a row: from 0 for a tree with no diagonal, to 1 for a square
   grid. */
static double meshing_of(double row_length) {
  const double in_chain = 2;
  const double in_square = 5;
  return fmin(1, fmax(0, row_length - in_chain) / (in_square - in_chain));
}

/* Of one triangle of the complete factors. From its size alone, A is taken to fill in little. */
static kr_factor_counts guess_counts(double n, double matrix_entries) {
  const double entries =
      matrix_entries / 2 * fmax(1.5, (log2(n) / 2 - 3) * meshing_of(matrix_entries / n));
  return (kr_factor_counts){entries, .multiply_adds = entries * entries / n};
}

/* On a mesh a ball's surface is a small part of it, and there are no hubs. */
static bool has_mesh_growth(const kr_analysis *analysis) {
  const double most_on_surface = 0.35;
  return analysis->ball.surface < most_on_surface * analysis->ball.volume && !kr_has_hubs(analysis);
}

/* With separators of s rows, dissection leaves about 10 s^2 entries in 3-D, and n log^2(s) / 2 in
   2-D. Long rows make a ball's surface several nodes thick, and short ones belong to networks. */
static kr_factor_counts counts_of_mesh(const kr_analysis *analysis) {
  const double n = (double)analysis->n;
  const double in_cube = 7;        /* entries in a row of the thinnest stencils */
  const double work_over_mean = 3; /* for columns of uneven lengths */
  const double row_length = kr_count_entries(analysis) / n;
  const double s = fmax(analysis->ball.surface, 1);
  const double in_space = 10 * s * s * fmin(1, in_cube / row_length);
  const double meshed = meshing_of(row_length);
  const double in_plane = n * log2(s) * log2(s) / 2 * meshed;
  const double entries = meshed * fmax(in_space, in_plane);
  return (kr_factor_counts){entries, .multiply_adds = work_over_mean * entries * entries / n};
}

static kr_factor_counts counts_of(const kr_analysis *analysis) {
  if (is_ordered(analysis) || analysis->counted.entries > 0) {
    return analysis->counted;
  }
  const kr_factor_counts least = guess_counts((double)analysis->n, kr_count_entries(analysis));
  const kr_factor_counts sampled = has_mesh_growth(analysis) ? counts_of_mesh(analysis) : least;
  return sampled.entries > least.entries ? sampled : least;
}

bool kr_may_be_expander(const kr_analysis *analysis) {
  const double short_row = 12;
  return analysis->ball.volume > 0 && !has_mesh_growth(analysis) && !kr_has_hubs(analysis) &&
         kr_count_entries(analysis) < short_row * (double)analysis->n;
}

static double extra_budget_to_order(const kr_analysis *analysis) {
  return kr_may_be_expander(analysis) && !is_ordered(analysis) && kr_may_be_definite(analysis)
             ? kr_extra_budget_for_networks
             : 0;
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
  const double storing = fill > 1 ? 150 : 25; /* for each entry that is kept, or is selected too */
  const double repeats = triangles == 2 ? 2 : 0.6; /* of AMD's count; L D L^H has supernodes */
  out->setup =
      kr_cache_penalty(analysis) * (kr_factoring_overhead(analysis) + triangles * storing * kept) +
      repeats * reals * work;
  out->work = (kr_work){.calls = 5, .streamed = 14 * n * reals, .triangular = 2 * kept * reals};
  out->needs_gmres = triangles == 2;
  out->needs_ordering = !has_counts;
  out->extra_budget = extra_budget_to_order(analysis);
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

/* On a wave problem the residual stalls, and then falls quickly. So large factors, as in 3-D, wait
   until the iterations have cost half as much, unless those are predicted to cost twice as much. */
static double extra_budget_for_waves(const kr_forecast_query *query, double setup) {
  const double large_fill = 15;
  const double extra = kr_setup_to_iteration_ratio / 2 - 1;
  const kr_analysis *analysis = query->analysis;
  const bool is_large = counts_of(analysis).entries > large_fill * kr_count_entries(analysis);
  return kr_is_wave(analysis) && is_large && 2 * setup > query->predicted_cost ? extra : 0;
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
    const double dissecting = analysis->dissection_work;
    if (dissecting > 0 &&
        kr_dissection_may_pay(dissecting, counts.entries, counts.multiply_adds, sides, reals)) {
      counts = (kr_factor_counts){counts.entries / 2, .multiply_adds = counts.multiply_adds / 4};
      out->setup += dissecting;
    }
    out->needs_tree = is_ordered(analysis) && analysis->scales[0];
    bytes = sides * reals * counts.entries *
            (double)(analysis->is_mixed ? sizeof(float) : sizeof(double));
  }
  out->setup += kr_multifrontal_work(counts.entries, counts.multiply_adds, sides, reals);
  out->work = kr_supernodal_solve_work(analysis, counts.entries);
  out->extra_budget += extra_budget_for_waves(query, out->setup);
  return !(bytes + 100 * (double)analysis->n > query->memory_left);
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

/* Dropping is safe for an M-matrix (Meijerink and van der Vorst, Math. Comp. 31, 1977), fails more
   often than not on others, and nearly always on waves. */
static double risk_of_dropping(const kr_analysis *analysis, double for_others) {
  const double nearly_all = 0.9;
  const double for_m_matrix = 0.1;
  const double for_waves = 0.97;
  const kr_matrix_stats *stats = &analysis->stats;
  return kr_is_wave(analysis)                                      ? for_waves
         : kr_looks_definite(stats) && stats->opposed > nearly_all ? for_m_matrix
                                                                   : for_others;
}

/* Incomplete factors leave about the root of Jacobi's iterations, times `factor`. On a mesh they
   leave at least a fixed share, 1 / `gain`. */
static double iterations_with_dropping(const kr_forecast_query *query, double factor, double gain) {
  const double fewest = 100;
  const double most = 2000;
  const double on_mesh = kr_is_wave(query->analysis) ? 0 : query->predicted_iterations / gain;
  return fmax(factor * sqrt(fmin(fmax(query->plain_iterations, fewest), most)), on_mesh);
}

bool kr_forecast_pattern_factors(const kr_forecast_query *query, kr_forecast *out) {
  const double factor = 2;
  const double gain = 3;
  const double usual_risk = 0.7;
  const bool fits = forecast(query, 1, out);
  out->iterations = iterations_with_dropping(query, factor, gain);
  out->risk = fmax(risk_of_dropping(query->analysis, usual_risk), kr_high_risk);
  out->needs_ordering = false;
  out->needs_gmres = true;
  return fits;
}

/* A fill that the caller did not give is halved until the factors fit. */
bool kr_forecast_threshold_factors(const kr_forecast_query *query, kr_forecast *out) {
  static const struct {
    double drop_tolerance, fill, factor, gain;
  } forms[KR_STRENGTHS] = {{1e-3, 4, 1.2, 8}, {1e-5, 16, 0.6, 20}};
  const double usual_risk = 0.85;
  kr_precond_options *options = &out->options;
  const bool may_shrink = options->fill == 0;
  options->fill = may_shrink ? forms[query->strength].fill : options->fill;
  if (options->drop_tolerance < 0) {
    options->drop_tolerance = forms[query->strength].drop_tolerance;
  }
  out->iterations =
      iterations_with_dropping(query, forms[query->strength].factor, forms[query->strength].gain);
  out->risk = risk_of_dropping(query->analysis, usual_risk);
  while (!forecast(query, options->fill, out)) {
    if (!may_shrink || options->fill < 2) {
      return false;
    }
    options->fill /= 2;
    out->iterations *= 1.5;
  }
  return true;
}
