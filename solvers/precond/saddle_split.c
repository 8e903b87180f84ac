#include "solvers/precond/saddle_split.h"

#include "linalg/algebra/fields.h"

/* F has the diagonal entries of the commoner sign that are not negligible in their rows. Without
   symmetry, convection can give a few of its own the other sign; then the zeros alone decide. */
static kr_status split_by_diagonal(const kr_analysis *analysis, int32_t *fields) {
  const kr_host_csr *a = &analysis->entries;
  const double negligible = 1e-10;
  const double few = 10;        /* times fewer than the zeros */
  double counts[3] = {0, 0, 0}; /* negative, negligible and positive */
  for (int32_t row = 0; row < a->rows; row++) {
    const double diagonal = creal(kr_diagonal_at(a, row));
    double largest = 0;
    KR_FOR_ROW(k, a, row) {
      largest = kr_larger(largest, kr_magnitude_at(a, k));
    }
    fields[row] = fabs(diagonal) <= negligible * largest ? 0 : diagonal > 0 ? 1 : -1;
    counts[fields[row] + 1]++;
  }
  KR_TRY(kr_allreduce_sum(analysis->context, counts, sizeof counts));
  const bool is_by_zeros =
      analysis->symmetry != KR_HERMITIAN && few * fmin(counts[0], counts[2]) < counts[1];
  for (int32_t row = 0; row < a->rows; row++) {
    fields[row] = is_by_zeros ? fields[row] == 0 : fields[row] != (counts[2] < counts[0] ? -1 : 1);
  }
  return KR_OK;
}

kr_status kr_split_saddle(kr_arena *arena, kr_analysis *analysis, int32_t **fields,
                          kr_selection parts[2]) {
  const int64_t split = kr_first_block_rows(analysis->a);
  bool has_blocks = split > 0;
  KR_TRY(kr_allreduce_or(analysis->context, &has_blocks));
  *fields = analysis->hints.fields;
  KR_REQUIRE(analysis->n <= INT32_MAX, "it is for fewer than 2^31 unknowns");
  KR_REQUIRE(*fields || has_blocks || analysis->a->has_entries || analysis->n == 0,
             "Krait cannot see the blocks of %s; give the fields as a hint, or make A with "
             "kr_operator_block_matrix",
             analysis->a->type->name);
  if (!*fields) {
    KR_TRY(KR_ARENA_ALLOC(arena, *fields, analysis->n));
    for (int64_t row = split; has_blocks && row < analysis->n; row++) {
      (*fields)[row] = 1;
    }
    if (!has_blocks && analysis->a->has_entries) {
      KR_TRY(kr_analysis_entries(analysis));
      KR_TRY(split_by_diagonal(analysis, *fields));
    }
  }

  for (int k = 0; k < 2; k++) {
    KR_TRY(kr_select_field(arena, *fields, (int32_t)analysis->n, k, &parts[k]));
    bool is_present = parts[k].count > 0;
    KR_TRY(kr_allreduce_or(analysis->context, &is_present));
    KR_REQUIRE(is_present, "%s; use precond=ildl, or amg for a definite matrix",
               analysis->hints.fields
                   ? "the fields are all the same"
                   : "the diagonal shows no two blocks, of opposite signs or one zero");
  }
  return KR_OK;
}

static kr_status find_first_block_stats(kr_analysis *analysis) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  int32_t *fields = NULL;
  kr_selection parts[2];
  kr_par_csr a;
  KR_TRY(kr_analysis_rows(&scratch, analysis, &a));
  KR_TRY(kr_split_saddle(&scratch, analysis, &fields, parts));
  KR_TRY(kr_par_select(&scratch, &a, parts[0], parts[0], &a));
  return kr_compute_matrix_stats(&scratch, &a, &analysis->first_block);
}

bool kr_may_be_saddle(const kr_analysis *analysis) {
  const kr_host_hints *hints = &analysis->hints;
  const kr_matrix_stats *stats = &analysis->stats;
  const bool is_general = analysis->symmetry == KR_GENERAL;
  const bool shows_blocks = is_general ? stats->zero > 0 : !kr_has_one_sign(stats);
  const bool has_form = analysis->symmetry == KR_HERMITIAN || (is_general && stats->nonreal == 0);
  return has_form && (shows_blocks || kr_has_saddle_hints(hints));
}

kr_status kr_survey_saddle(kr_analysis *analysis) {
  return kr_may_be_saddle(analysis) ? find_first_block_stats(analysis) : KR_OK;
}

kr_status kr_first_block_near_null(kr_arena *arena, const kr_analysis *analysis, kr_selection first,
                                   kr_near_null *out) {
  const kr_near_null *whole = &analysis->hints.near_null;
  *out = *whole;
  if (!whole->values) {
    return KR_OK;
  }
  const int64_t count = whole->count;
  KR_TRY(KR_ARENA_ALLOC(arena, out->values, first.count * count));
  for (int64_t k = 0; k < first.count * count; k++) {
    out->values[k] = whole->values[first.picks[k / count] * count + k % count];
  }
  return KR_OK;
}

bool kr_is_flow(const kr_forecast_query *query) {
  const double mostly = 0.7;
  kr_analysis *analysis = query->analysis;
  const kr_matrix_stats *first = &analysis->first_block;
  if (first->sign == 0 && query->ranks == 1) {
    kr_budget_note(analysis->budget, kr_survey_saddle(analysis));
  }
  return first->sign != 0 && kr_is_elliptic(first) && first->opposed > mostly;
}
