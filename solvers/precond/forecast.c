#include "solvers/precond/forecast.h"

/* The assumed number of entries in a row of a matrix-free operator. */
enum { GUESSED_ROW_LENGTH = 10 };

kr_work kr_work_of(const kr_operator *op) {
  const double banded = 0.3;         /* bands need no indices, and are read in vectors */
  const int64_t widest_stencil = 27; /* wider bands are seldom full */
  const kr_matrix *a = op->product_work > 0 ? NULL : kr_readable_part(op);
  const bool is_banded =
      a && !a->is_mostly_rowwise && a->nonzeros <= widest_stencil * op->info.rows;
  const double entries = a                      ? (double)a->nonzeros * (is_banded ? banded : 1)
                         : op->product_work > 0 ? op->product_work
                                                : GUESSED_ROW_LENGTH * (double)op->info.rows;
  return (kr_work){1, (entries + (double)op->info.rows) * kr_reals_per_entry(op->info.dtype), 0};
}

double kr_count_entries(const kr_analysis *analysis) {
  if (analysis->entries.row_ptr) {
    return kr_csr_nnz(&analysis->entries);
  }
  const kr_matrix *stored = kr_stored_part(analysis->a);
  const int64_t known = stored                     ? stored->nonzeros
                        : analysis->a->has_entries ? analysis->a->info.nonzeros
                                                   : -1;
  return known >= 0 ? (double)known : GUESSED_ROW_LENGTH * (double)analysis->n;
}

const kr_matrix *kr_mesh_candidate(const kr_analysis *analysis) {
  const kr_operator *sparse = kr_analysis_sparse(analysis);
  return sparse ? sparse->matrix : NULL;
}

bool kr_has_hubs(const kr_analysis *analysis) {
  const double hub = 8;
  const kr_matrix *a = kr_mesh_candidate(analysis);
  return a && a->longest_row * (double)analysis->n > hub * kr_count_entries(analysis);
}

bool kr_is_of_mesh(const kr_analysis *analysis) {
  const double mostly = 0.6;
  const kr_matrix_stats *stats = &analysis->stats;
  return kr_mesh_candidate(analysis) && !kr_has_hubs(analysis) &&
         (analysis->hints.near_null.values || (stats->balanced > mostly && stats->balanced < 1));
}

bool kr_is_wave(const kr_analysis *analysis) {
  const kr_matrix_stats *stats = &analysis->stats;
  return analysis->symmetry != KR_GENERAL && kr_has_one_sign(stats) && !kr_looks_definite(stats);
}

double kr_bytes_per_entry(const kr_analysis *analysis) {
  return (double)sizeof(int32_t) + (double)sizeof(double) * kr_reals_per_entry(analysis->dtype);
}

double kr_cache_penalty(const kr_analysis *analysis) {
  const double cached_rows = 4e5;
  const double max_added = 1.5;
  return 1 + fmin(max_added, (double)analysis->n / cached_rows);
}

double kr_ordering_work(const kr_analysis *analysis) {
  return kr_cache_penalty(analysis) * kr_linear_work(analysis, 25, 250);
}

double kr_factoring_overhead(const kr_analysis *analysis) {
  return kr_linear_work(analysis, 25, 200);
}

static double v_cycle_setup(const kr_analysis *analysis) {
  return kr_linear_work(analysis, 200, 400) * kr_reals_per_entry(analysis->dtype);
}

double kr_price_on_device(const kr_analysis *analysis, double work, double waits) {
  const kr_unit_costs *prices = &analysis->context->backend->unit_costs;
  return kr_analysis_sparse(analysis) ? prices->setup * work + prices->wait * waits : work;
}

double kr_multigrid_setup_work(const kr_analysis *analysis) {
  const double waits_for_a_level = 60;
  const double levels = fmax(1, log10((double)analysis->n + 1) - 2);
  return kr_price_on_device(analysis, v_cycle_setup(analysis), waits_for_a_level * levels);
}

void kr_forecast_v_cycle(const kr_analysis *analysis, kr_forecast *out) {
  const double reals = kr_reals_per_entry(analysis->dtype);
  out->setup = v_cycle_setup(analysis);
  out->work = (kr_work){
      .calls = 30,
      .streamed = 4 * kr_work_of(analysis->a).streamed + kr_linear_work(analysis, 6, 30) * reals};
}
