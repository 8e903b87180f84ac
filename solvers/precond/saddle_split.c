#include "solvers/precond/saddle_split.h"

#include "linalg/algebra/fields.h"

/* F has the diagonal entries of the commoner sign that are not negligible in their rows. */
static void split_by_diagonal(const kr_rows *a, int32_t *fields) {
  const double negligible = 1e-10;
  int64_t balance = 0;
  for (int32_t row = 0; row < a->rows; row++) {
    const double diagonal = creal(kr_diagonal_at(a, row));
    double largest = 0;
    KR_FOR_ROW(k, a, row) {
      largest = kr_larger(largest, kr_size_at(a, k));
    }
    fields[row] = fabs(diagonal) <= negligible * largest ? 0 : diagonal > 0 ? 1 : -1;
    balance += fields[row];
  }
  for (int32_t row = 0; row < a->rows; row++) {
    fields[row] = fields[row] != (balance < 0 ? -1 : 1);
  }
}

kr_status kr_split_saddle(kr_arena *arena, kr_study *study, int32_t **fields,
                          kr_selection parts[2]) {
  const int64_t split = kr_first_block_rows(study->a);
  *fields = study->known.fields;
  KR_REQUIRE(study->n <= INT32_MAX, "it is for fewer than 2^31 unknowns");
  KR_REQUIRE(*fields || split > 0 || study->a->has_entries || study->n == 0,
             "Krait cannot see the blocks of %s; give the fields as a hint, or make A with "
             "kr_operator_block_matrix",
             study->a->type->name);
  if (!*fields) {
    KR_TRY(KR_TAKE(arena, *fields, study->n));
    for (int64_t row = split; split > 0 && row < study->n; row++) {
      (*fields)[row] = 1;
    }
    if (split == 0 && study->a->has_entries) {
      KR_TRY(kr_study_entries(study));
      split_by_diagonal(&study->entries, *fields);
    }
  }

  /* A rank may have rows of only one field, if that is not merely what its diagonal suggests. */
  const bool may_lack_one =
      study->context->ranks && (study->known.fields || split > 0 || study->n == 0);
  for (int k = 0; k < 2; k++) {
    KR_TRY(kr_select_field(arena, *fields, (int32_t)study->n, k, &parts[k]));
    const bool is_fine = parts[k].count > 0 || may_lack_one;
    KR_REQUIRE(is_fine || !study->context->ranks,
               "this rank's rows do not show both blocks; give the fields as a hint (--fields)");
    KR_REQUIRE(is_fine, "%s; use precond=ildl, or amg for a definite matrix",
               study->known.fields
                   ? "the fields are all the same"
                   : "the diagonal shows no two blocks, of opposite signs or one zero");
  }
  return KR_OK;
}

kr_status kr_survey_first_block(kr_study *study, kr_survey *out) {
  KR_SCRATCH(scratch, study->budget);
  int32_t *fields = NULL;
  kr_selection parts[2];
  kr_rows f;
  KR_TRY(kr_split_saddle(&scratch, study, &fields, parts));
  KR_TRY(kr_rows_select(&scratch, &study->entries, parts[0], parts[0], &f));
  KR_STUDY(first) = kr_study_part(study, &f);
  KR_TRY(kr_study_entries(&first));
  *out = first.survey;
  return KR_OK;
}
