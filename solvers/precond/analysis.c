#include "solvers/precond/analysis.h"

#include <inttypes.h>
#include <string.h>

#include "linalg/sparse/csr_transfer.h"

kr_analysis kr_analysis_of(kr_operator *a, kr_budget *budget) {
  return (kr_analysis){.a = a,
                       .context = a->context,
                       .dtype = a->info.dtype,
                       .n = a->info.rows,
                       .budget = budget,
                       .of_values.budget = budget,
                       .of_pattern.budget = budget,
                       .of_tree.budget = budget};
}

void kr_analysis_forget_values(kr_analysis *analysis) {
  kr_arena_end(&analysis->of_values);
  analysis->entries = (kr_host_csr){0};
  analysis->stats = (kr_matrix_stats){0};
  analysis->scales[0] = analysis->scales[1] = NULL;
  analysis->graph = (kr_pivot_graph){0};
}

static void forget_tree(kr_analysis *analysis) {
  kr_arena_end(&analysis->of_tree);
  analysis->tree = (kr_assembly_tree){0};
}

void kr_analysis_end(kr_analysis *analysis) {
  kr_analysis_forget_values(analysis);
  kr_arena_end(&analysis->of_pattern);
  analysis->ordering = (kr_ordering){0};
  forget_tree(analysis);
  analysis->needs_matching = false;
}

kr_status kr_analysis_start(kr_analysis *analysis, double complex shift) {
  kr_operator *a = analysis->a;
  kr_analysis_forget_values(analysis);
  analysis->shift = shift;
  analysis->dtype = cimag(shift) != 0 ? kr_complex_type(a->info.dtype) : a->info.dtype;
  if (cimag(shift) == 0) {
    return kr_find_global_symmetry(a->context, a, &analysis->symmetry);
  }
  bool is_symmetric = false;
  KR_TRY(kr_has_symmetry(a, KR_SYMMETRIC, &is_symmetric));
  KR_TRY(kr_allreduce_and(a->context, &is_symmetric));
  analysis->symmetry = is_symmetric ? KR_SYMMETRIC : KR_GENERAL;
  return KR_OK;
}

static kr_status require_finite(const kr_host_csr *a) {
  const int64_t reals = (int64_t)kr_csr_nnz(a) * a->reals_per_entry;
  int64_t k = 0;
  while (k < reals && isfinite(a->values[k])) {
    k++;
  }
  for (int32_t row = 0; k < reals; row++) {
    KR_REQUIRE(a->row_ptr[row + 1] <= k / a->reals_per_entry,
               "A(%d,%d) is a NaN or an infinity (counting from 1)", row + 1,
               a->col_idx[k / a->reals_per_entry] + 1);
  }
  return KR_OK;
}

static bool is_empty(const kr_host_csr *a, int32_t row) {
  KR_FOR_ROW(k, a, row) {
    if (kr_value_at(a, k) != 0) {
      return false;
    }
  }
  return true;
}

/* Counts the diagonal's signs, and leaves 1 / sqrt|a_ii|, or 0, in `units`. */
static void count_diagonal_signs(const kr_host_csr *a, double *units, kr_matrix_stats *out) {
  for (int32_t row = 0; row < a->rows; row++) {
    const double diagonal = creal(kr_diagonal_at(a, row));
    units[row] = kr_inverse_root(fabs(diagonal));
    out->positive += diagonal > 0;
    out->negative += diagonal < 0;
    out->first_zero = out->zero == 0 ? row : out->first_zero;
    out->zero += diagonal == 0 && !is_empty(a, row);
  }
  out->sign = out->negative > out->positive ? -1 : 1;
}

/* Rows that only fix their own unknown say nothing of the rest, and a penalty would swamp it. They
   get a unit of 0. Returns how many rows are left. */
static int64_t leave_out_fixed_rows(const kr_host_csr *a, double *units) {
  int64_t left = 0;
  for (int32_t row = 0; row < a->rows; row++) {
    const double part = kr_off_diagonal_sum(a, row) * units[row] * units[row];
    units[row] = part > KR_FIXED_ROW_RATIO ? units[row] : 0;
    left += units[row] > 0;
  }
  return left;
}

static kr_status compute_stats(const kr_analysis *analysis, kr_matrix_stats *out) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  const kr_host_csr *a = &analysis->entries;
  double *units = NULL;
  *out = (kr_matrix_stats){0};
  KR_TRY(KR_ARENA_ALLOC(&scratch, units, a->rows));
  KR_TRY(require_finite(a));
  count_diagonal_signs(a, units, out);
  if (analysis->symmetry != KR_HERMITIAN || !kr_has_one_sign(out)) {
    return KR_OK;
  }

  const int64_t free_rows = leave_out_fixed_rows(a, units);
  double plain = 0;
  double trace = 0;
  double scaled = 0;
  double magnitudes = 0;
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      const bool is_free = units[row] > 0 && units[a->col_idx[k]] > 0;
      const double value = is_free ? out->sign * creal(kr_value_at(a, k)) : 0;
      const double unit = a->col_idx[k] == row ? 0 : units[row] * units[a->col_idx[k]];
      plain += value;
      trace += a->col_idx[k] == row ? value : 0;
      scaled += value * unit;
      magnitudes += kr_magnitude_at(a, k) * unit;
    }
  }
  const double quotients[] = {free_rows > 0 ? plain / trace : 1,
                              1 + scaled / (double)kr_max(free_rows, 1)};
  out->is_rescaled = fabs(quotients[1]) < fabs(quotients[0]) / 2;
  out->smoothness = quotients[out->is_rescaled];
  out->opposed = magnitudes > 0 ? (1 - scaled / magnitudes) / 2 : 1;
  return KR_OK;
}

static kr_status list_entries(kr_analysis *analysis, kr_host_csr *out) {
  const int reals = kr_reals_per_entry(analysis->dtype);
  if (analysis->shift == 0) {
    return kr_csr_of(&analysis->of_values, analysis->a, reals, out);
  }
  KR_SCOPED_ARENA(scratch, analysis->budget);
  kr_host_csr a;
  kr_host_csr identity;
  KR_TRY(kr_csr_of(&scratch, analysis->a, reals, &a));
  KR_TRY(kr_csr_selection_matrix(&scratch, a.rows, a.rows, reals, NULL, NULL, &identity));
  return kr_csr_add(&analysis->of_values, &a, -analysis->shift, &identity, (int64_t[]){0, 0}, out);
}

kr_status kr_analysis_entries(kr_analysis *analysis) {
  if (analysis->stats.sign != 0) { /* already computed */
    return KR_OK;
  }
  kr_status status = analysis->a ? list_entries(analysis, &analysis->entries) : KR_OK;
  status = status == KR_OK ? compute_stats(analysis, &analysis->stats) : status;
  if (status != KR_OK) {
    kr_analysis_forget_values(analysis);
  }
  return status;
}

kr_analysis kr_analysis_part(const kr_analysis *whole, const kr_host_csr *entries) {
  return (kr_analysis){.context = whole->context,
                       .dtype = whole->dtype,
                       .n = entries->rows,
                       .symmetry = KR_HERMITIAN,
                       .budget = whole->budget,
                       .max_work = whole->max_work,
                       .of_values.budget = whole->budget,
                       .of_pattern.budget = whole->budget,
                       .of_tree.budget = whole->budget,
                       .entries = *entries};
}

kr_status kr_require_one_sign(const kr_analysis *analysis) {
  const kr_matrix_stats *s = &analysis->stats;
  KR_REQUIRE(s->zero == 0,
             "it needs a definite matrix, but the diagonal is zero in row %d (counting from 1); "
             "use precond=ildl or saddle",
             s->first_zero + 1);
  KR_REQUIRE(kr_has_one_sign(s),
             "it needs a definite matrix, but the diagonal has %" PRId64 " positive and %" PRId64
             " negative entries; use precond=ildl or saddle",
             s->positive, s->negative);
  return KR_OK;
}

kr_status kr_analysis_equilibrate(kr_analysis *analysis, double *scales[2]) {
  const bool may_be_definite =
      analysis->symmetry == KR_HERMITIAN && kr_has_one_sign(&analysis->stats);
  const kr_equilibration kind = analysis->symmetry == KR_GENERAL ? KR_EQUILIBRATE_GENERAL
                                : may_be_definite                ? KR_EQUILIBRATE_DEFINITE
                                                                 : KR_EQUILIBRATE_SYMMETRIC;
  return kr_equilibrate(&analysis->of_values, &analysis->entries, kind, scales);
}

static kr_equilibrated equilibrated(const kr_analysis *analysis) {
  return (kr_equilibrated){&analysis->entries, {analysis->scales[0], analysis->scales[1]}};
}

static kr_status build_graph(kr_analysis *analysis, const kr_ordering *ordering) {
  const kr_equilibrated matrix = equilibrated(analysis);
  kr_pivot_graph graph;
  analysis->graph = (kr_pivot_graph){0};
  KR_TRY(kr_build_pivot_graph(&analysis->of_values, &matrix, ordering, &graph));
  analysis->graph = graph;
  return KR_OK;
}

/* Completes `fresh`, and keeps it. */
static kr_status order(kr_analysis *analysis, kr_ordering fresh) {
  const kr_equilibrated matrix = equilibrated(analysis);
  analysis->ordering = (kr_ordering){0};
  forget_tree(analysis);
  analysis->graph = (kr_pivot_graph){0};
  KR_TRY(fresh.is_natural ? kr_order_naturally(&analysis->of_pattern, &matrix, &fresh)
                          : build_graph(analysis, &fresh));
  KR_TRY(fresh.is_natural ? KR_OK
                          : kr_order_by_degree(&analysis->of_pattern, &analysis->graph, &fresh));
  analysis->ordering = fresh;
  return KR_OK;
}

/* FNV-1a, by words. The pattern changes with a first shift, or with the rows that are fixed. */
static uint64_t hash_of_pattern(const kr_host_csr *a) {
  const uint64_t prime = 0x100000001b3;
  uint64_t hash = 0xcbf29ce484222325;
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      hash = (hash ^ (uint64_t)a->col_idx[k]) * prime;
    }
    hash = (hash ^ ~(uint64_t)row) * prime;
  }
  return hash;
}

static kr_status choose_pivots(kr_analysis *analysis, bool may_delay, kr_ordering *o) {
  KR_TRY(kr_analysis_equilibrate(analysis, analysis->scales));
  const kr_equilibrated matrix = equilibrated(analysis);
  KR_TRY(kr_is_saddle_on_mesh(analysis->budget, &matrix, &o->is_saddle));
  o->is_unmatched = may_delay && o->is_saddle;
  for (int32_t row = 0; row < analysis->n; row++) {
    o->matching[row] = row;
  }
  return o->is_unmatched
             ? KR_OK
             : kr_choose_pivots(analysis->budget, &matrix, o->is_symmetric, o->matching);
}

kr_status kr_analysis_order(kr_analysis *analysis, bool is_symmetric, kr_order_use use) {
  kr_ordering *ordering = &analysis->ordering;
  const bool is_natural = use == KR_ORDER_NATURALLY;
  const bool may_delay = use == KR_ORDER_FOR_FRONTS && !analysis->needs_matching;
  const bool is_alike = ordering->rows && ordering->is_symmetric == is_symmetric &&
                        ordering->is_natural == is_natural;
  if (is_alike && analysis->scales[0] &&
      ordering->is_unmatched == (may_delay && ordering->is_saddle)) {
    return KR_OK;
  }

  KR_SCOPED_ARENA(scratch, analysis->budget);
  const size_t bytes = (size_t)analysis->n * sizeof(int32_t);
  kr_ordering fresh = {.is_symmetric = is_symmetric, .is_natural = is_natural};
  KR_TRY(kr_analysis_entries(analysis));
  KR_TRY(KR_ARENA_ALLOC(&scratch, fresh.matching, analysis->n));
  const int32_t *matching = fresh.matching;
  const kr_ordering old = *ordering;
  *ordering = (kr_ordering){0};
  KR_TRY(choose_pivots(analysis, may_delay, &fresh));
  const uint64_t old_hash = analysis->pattern_hash;
  analysis->pattern_hash = hash_of_pattern(&analysis->entries);
  if (is_alike && analysis->pattern_hash == old_hash &&
      memcmp(matching, old.matching, bytes) == 0) {
    *ordering = old;
    ordering->is_saddle = fresh.is_saddle;
    ordering->is_unmatched = fresh.is_unmatched;
    return KR_OK;
  }

  kr_arena_end(&analysis->of_pattern);
  forget_tree(analysis);
  KR_TRY(KR_ARENA_ALLOC(&analysis->of_pattern, fresh.matching, analysis->n));
  memcpy(fresh.matching, matching, bytes);
  return order(analysis, fresh);
}

kr_status kr_analysis_order_for_pivoting(kr_analysis *analysis) {
  kr_arena_drop(&analysis->of_pattern, analysis->ordering.rows);
  kr_arena_drop(&analysis->of_pattern, analysis->ordering.cols);
  return order(analysis, (kr_ordering){analysis->ordering.matching, .allows_pivoting = true});
}

kr_status kr_analysis_tree(kr_analysis *analysis, kr_dissection_use dissection) {
  if (analysis->tree.nodes && analysis->tree_dissection == dissection) {
    return KR_OK;
  }
  if (analysis->ordering.allows_pivoting) { /* its graph is not that of A */
    KR_TRY(order(analysis, (kr_ordering){.matching = analysis->ordering.matching}));
  }
  KR_TRY(analysis->graph.rows ? KR_OK : build_graph(analysis, &analysis->ordering));
  const kr_tree_request request = {&analysis->graph, &analysis->ordering, dissection,
                                   analysis->ordering.is_symmetric ? 1 : 2,
                                   kr_reals_per_entry(analysis->dtype)};
  forget_tree(analysis);
  const kr_status status = kr_build_assembly_tree(&analysis->of_tree, &request, &analysis->tree);
  analysis->tree_dissection = dissection;
  if (status != KR_OK) {
    forget_tree(analysis);
  }
  return status;
}
