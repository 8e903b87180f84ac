#include "solvers/precond/saddle_split.h"

#include "linalg/algebra/fields.h"

/* F has the diagonal entries of the commoner sign that are not negligible in their rows. Without
   symmetry, convection can give a few of its own the other sign; then the zeros alone decide. */
static void split_by_diagonal(const kr_host_csr *a, bool is_hermitian, int32_t *fields) {
  const double negligible = 1e-10;
  const int64_t few = 10;        /* times fewer than the zeros */
  int64_t counts[3] = {0, 0, 0}; /* negative, negligible and positive */
  for (int32_t row = 0; row < a->rows; row++) {
    const double diagonal = creal(kr_diagonal_at(a, row));
    double largest = 0;
    KR_FOR_ROW(k, a, row) {
      largest = kr_larger(largest, kr_magnitude_at(a, k));
    }
    fields[row] = fabs(diagonal) <= negligible * largest ? 0 : diagonal > 0 ? 1 : -1;
    counts[fields[row] + 1]++;
  }
  const bool is_by_zeros = !is_hermitian && few * kr_min(counts[0], counts[2]) < counts[1];
  for (int32_t row = 0; row < a->rows; row++) {
    fields[row] = is_by_zeros ? fields[row] == 0 : fields[row] != (counts[2] < counts[0] ? -1 : 1);
  }
}

kr_status kr_split_saddle(kr_arena *arena, kr_analysis *analysis, int32_t **fields,
                          kr_selection parts[2]) {
  const int64_t split = kr_first_block_rows(analysis->a);
  *fields = analysis->hints.fields;
  KR_REQUIRE(analysis->n <= INT32_MAX, "it is for fewer than 2^31 unknowns");
  KR_REQUIRE(*fields || split > 0 || analysis->a->has_entries || analysis->n == 0,
             "Krait cannot see the blocks of %s; give the fields as a hint, or make A with "
             "kr_operator_block_matrix",
             analysis->a->type->name);
  if (!*fields) {
    KR_TRY(KR_ARENA_ALLOC(arena, *fields, analysis->n));
    for (int64_t row = split; split > 0 && row < analysis->n; row++) {
      (*fields)[row] = 1;
    }
    if (split == 0 && analysis->a->has_entries) {
      KR_TRY(kr_analysis_entries(analysis));
      split_by_diagonal(&analysis->entries, analysis->symmetry == KR_HERMITIAN, *fields);
    }
  }

  /* A rank may have rows of only one field, unless the split was guessed from the diagonal. */
  const bool may_lack_one =
      analysis->context->ranks && (analysis->hints.fields || split > 0 || analysis->n == 0);
  for (int k = 0; k < 2; k++) {
    KR_TRY(kr_select_field(arena, *fields, (int32_t)analysis->n, k, &parts[k]));
    const bool is_fine = parts[k].count > 0 || may_lack_one;
    KR_REQUIRE(is_fine || !analysis->context->ranks,
               "this rank's rows do not show both blocks; give the fields as a hint (--fields)");
    KR_REQUIRE(is_fine, "%s; use precond=ildl, or amg for a definite matrix",
               analysis->hints.fields
                   ? "the fields are all the same"
                   : "the diagonal shows no two blocks, of opposite signs or one zero");
  }
  return KR_OK;
}

kr_status kr_first_block_stats(kr_analysis *analysis, kr_matrix_stats *out) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  int32_t *fields = NULL;
  kr_selection parts[2];
  kr_host_csr f;
  KR_TRY(kr_analysis_entries(analysis));
  KR_TRY(kr_split_saddle(&scratch, analysis, &fields, parts));
  KR_TRY(kr_csr_select(&scratch, &analysis->entries, parts[0], parts[0], &f));
  KR_SCOPED_ANALYSIS(first) = kr_analysis_part(analysis, &f);
  KR_TRY(kr_analysis_entries(&first));
  *out = first.stats;
  return KR_OK;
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
