#include "solvers/precond/analysis.h"

#include <inttypes.h>
#include <string.h>

#include "linalg/sparse/csr_transfer.h"

kr_study kr_study_of(kr_operator *a, kr_budget *budget) {
  return (kr_study){.a = a,
                    .context = a->context,
                    .dtype = a->info.dtype,
                    .n = a->info.rows,
                    .budget = budget,
                    .of_values.budget = budget,
                    .of_pattern.budget = budget};
}

void kr_study_forget_values(kr_study *study) {
  kr_arena_end(&study->of_values);
  study->entries = (kr_rows){0};
  study->survey = (kr_survey){0};
  study->scales[0] = study->scales[1] = NULL;
}

void kr_study_end(kr_study *study) {
  kr_study_forget_values(study);
  kr_arena_end(&study->of_pattern);
}

kr_status kr_study_start(kr_study *study, double complex shift) {
  kr_operator *a = study->a;
  kr_study_forget_values(study);
  study->shift = shift;
  study->dtype = cimag(shift) != 0 ? kr_complex_type(a->info.dtype) : a->info.dtype;
  if (cimag(shift) == 0) {
    return kr_agree_on_symmetry(a->context, a, &study->symmetry);
  }
  bool is_symmetric = false;
  KR_TRY(kr_has_symmetry(a, KR_SYMMETRIC, &is_symmetric));
  KR_TRY(kr_on_all(a->context, &is_symmetric));
  study->symmetry = is_symmetric ? KR_SYMMETRIC : KR_GENERAL;
  return KR_OK;
}

static kr_status require_finite(const kr_rows *a) {
  const int64_t reals = (int64_t)kr_rows_count(a) * a->parts;
  int64_t k = 0;
  while (k < reals && isfinite(a->values[k])) {
    k++;
  }
  for (int32_t row = 0; k < reals; row++) {
    KR_REQUIRE(a->starts[row + 1] <= k / a->parts,
               "A(%d,%d) is a NaN or an infinity (counting from 1)", row + 1,
               a->columns[k / a->parts] + 1);
  }
  return KR_OK;
}

static bool is_empty(const kr_rows *a, int32_t row) {
  KR_FOR_ROW(k, a, row) {
    if (kr_value_at(a, k) != 0) {
      return false;
    }
  }
  return true;
}

/* Counts the diagonal's signs, and leaves 1 / sqrt|a_ii|, or 0, in `units`. */
static void survey_diagonal(const kr_rows *a, double *units, kr_survey *out) {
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
static int64_t leave_out_fixed_rows(const kr_rows *a, double *units) {
  int64_t left = 0;
  for (int32_t row = 0; row < a->rows; row++) {
    const double part = kr_off_diagonal_sum(a, row) * units[row] * units[row];
    units[row] = part > KR_FIXED_ROW_RATIO ? units[row] : 0;
    left += units[row] > 0;
  }
  return left;
}

static kr_status survey(const kr_study *study, kr_survey *out) {
  KR_SCRATCH(scratch, study->budget);
  const kr_rows *a = &study->entries;
  double *units = NULL;
  *out = (kr_survey){0};
  KR_TRY(KR_TAKE(&scratch, units, a->rows));
  KR_TRY(require_finite(a));
  survey_diagonal(a, units, out);
  if (study->symmetry != KR_HERMITIAN || !kr_has_one_sign(out)) {
    return KR_OK;
  }

  const int64_t free_rows = leave_out_fixed_rows(a, units);
  double plain = 0;
  double trace = 0;
  double scaled = 0;
  double magnitudes = 0;
  for (int32_t row = 0; row < a->rows; row++) {
    KR_FOR_ROW(k, a, row) {
      const bool is_free = units[row] > 0 && units[a->columns[k]] > 0;
      const double value = is_free ? out->sign * creal(kr_value_at(a, k)) : 0;
      const double unit = a->columns[k] == row ? 0 : units[row] * units[a->columns[k]];
      plain += value;
      trace += a->columns[k] == row ? value : 0;
      scaled += value * unit;
      magnitudes += kr_size_at(a, k) * unit;
    }
  }
  const double quotients[] = {free_rows > 0 ? plain / trace : 1,
                              1 + scaled / (double)kr_max(free_rows, 1)};
  out->is_rescaled = fabs(quotients[1]) < fabs(quotients[0]) / 2;
  out->smoothness = quotients[out->is_rescaled];
  out->opposed = magnitudes > 0 ? (1 - scaled / magnitudes) / 2 : 1;
  return KR_OK;
}

static kr_status list_entries(kr_study *study, kr_rows *out) {
  const int parts = kr_parts(study->dtype);
  if (study->shift == 0) {
    return kr_rows_of(&study->of_values, study->a, parts, out);
  }
  KR_SCRATCH(scratch, study->budget);
  kr_rows a;
  kr_rows identity;
  KR_TRY(kr_rows_of(&scratch, study->a, parts, &a));
  KR_TRY(kr_rows_picker(&scratch, a.rows, a.rows, parts, NULL, NULL, &identity));
  return kr_rows_add(&study->of_values, &a, -study->shift, &identity, (int64_t[]){0, 0}, out);
}

kr_status kr_study_entries(kr_study *study) {
  if (study->survey.sign != 0) { /* it has them already */
    return KR_OK;
  }
  kr_status status = study->a ? list_entries(study, &study->entries) : KR_OK;
  status = status == KR_OK ? survey(study, &study->survey) : status;
  if (status != KR_OK) {
    kr_study_forget_values(study);
  }
  return status;
}

kr_study kr_study_part(const kr_study *whole, const kr_rows *entries) {
  return (kr_study){.context = whole->context,
                    .dtype = whole->dtype,
                    .n = entries->rows,
                    .symmetry = KR_HERMITIAN,
                    .budget = whole->budget,
                    .most_work = whole->most_work,
                    .of_values.budget = whole->budget,
                    .of_pattern.budget = whole->budget,
                    .entries = *entries};
}

kr_status kr_require_one_sign(const kr_study *study) {
  const kr_survey *s = &study->survey;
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

kr_status kr_study_equilibrate(kr_study *study, double *scales[2]) {
  const bool may_be_definite = study->symmetry == KR_HERMITIAN && kr_has_one_sign(&study->survey);
  const kr_equilibration kind = study->symmetry == KR_GENERAL ? KR_EQUILIBRATE_GENERAL
                                : may_be_definite             ? KR_EQUILIBRATE_DEFINITE
                                                              : KR_EQUILIBRATE_SYMMETRIC;
  return kr_equilibrate(&study->of_values, &study->entries, kind, scales);
}

static kr_equilibrated equilibrated(const kr_study *study) {
  return (kr_equilibrated){&study->entries, {study->scales[0], study->scales[1]}};
}

kr_status kr_study_order(kr_study *study, bool is_symmetric, bool is_natural) {
  kr_ordering *known = &study->ordering;
  const bool is_alike =
      known->rows && known->is_symmetric == is_symmetric && known->is_natural == is_natural;
  if (is_alike && study->scales[0]) {
    return KR_OK;
  }

  KR_SCRATCH(scratch, study->budget);
  const size_t bytes = (size_t)study->n * sizeof(int32_t);
  int32_t *mates = NULL;
  KR_TRY(kr_study_entries(study));
  KR_TRY(KR_TAKE(&scratch, mates, study->n));
  const kr_ordering old = *known;
  *known = (kr_ordering){0};
  KR_TRY(kr_study_equilibrate(study, study->scales));
  const kr_equilibrated matrix = equilibrated(study);
  KR_TRY(kr_choose_pivots(study->budget, &matrix, is_symmetric, mates));
  if (is_alike && memcmp(mates, old.mates, bytes) == 0) {
    *known = old;
    return KR_OK;
  }

  kr_arena_end(&study->of_pattern);
  kr_ordering fresh = {.is_symmetric = is_symmetric, .is_natural = is_natural};
  KR_TRY(KR_TAKE(&study->of_pattern, fresh.mates, study->n));
  memcpy(fresh.mates, mates, bytes);
  KR_TRY(kr_order_pivots(&study->of_pattern, &matrix, &fresh));
  *known = fresh;
  return KR_OK;
}

kr_status kr_study_order_for_pivoting(kr_study *study) {
  const kr_equilibrated matrix = equilibrated(study);
  kr_ordering fresh = {study->ordering.mates, .allows_pivoting = true};
  kr_arena_drop(&study->of_pattern, study->ordering.rows);
  kr_arena_drop(&study->of_pattern, study->ordering.cols);
  study->ordering = (kr_ordering){0};
  KR_TRY(kr_order_pivots(&study->of_pattern, &matrix, &fresh));
  study->ordering = fresh;
  return KR_OK;
}
