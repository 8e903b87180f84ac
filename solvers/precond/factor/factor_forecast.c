#include "solvers/precond/factor/factor_forecast.h"

static bool is_ordered(const kr_analysis *analysis) {
  const kr_ordering *ordering = &analysis->ordering;
  return ordering->rows && !ordering->is_natural &&
         ordering->is_symmetric == (analysis->symmetry != KR_GENERAL);
}

/* For factors that keep at most `fill` times A's entries, or all if `fill` is 0. Until A is
   ordered, its fill-in is taken to be that of a 2D mesh. */
static bool forecast(const kr_forecast_query *query, double fill, kr_forecast *out) {
  const kr_analysis *analysis = query->analysis;
  const bool has_counts = is_ordered(analysis);
  const double n = (double)analysis->n;
  const double reals = kr_reals_per_entry(analysis->dtype);
  const double triangles = analysis->symmetry == KR_GENERAL ? 2 : 1;
  const double half = kr_count_entries(analysis) / 2;
  const double whole = has_counts ? analysis->ordering.entries : half * fmax(1.5, log2(n) / 2 - 3);
  const double whole_work = has_counts ? analysis->ordering.work : whole * whole / n;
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

bool kr_forecast_complete_factors(const kr_forecast_query *query, kr_forecast *out) {
  out->iterations = 3;
  return forecast(query, 0, out);
}

bool kr_forecast_pattern_factors(const kr_forecast_query *query, kr_forecast *out) {
  const bool fits = forecast(query, 1, out);
  out->iterations = 45;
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
  } forms[KR_STRENGTHS] = {{1e-3, 4, 25}, {1e-5, 16, 15}};
  kr_precond_options *options = &out->options;
  const bool may_shrink = options->fill == 0;
  options->fill = may_shrink ? forms[query->strength].fill : options->fill;
  if (options->drop_tolerance < 0) {
    options->drop_tolerance = forms[query->strength].drop_tolerance;
  }
  out->iterations = forms[query->strength].iterations * dropping_penalty(query->analysis);
  while (!forecast(query, options->fill, out)) {
    if (!may_shrink || options->fill < 2) {
      return false;
    }
    options->fill /= 2;
    out->iterations *= 1.5;
  }
  return true;
}
