#include "solvers/precond/conservative_form.h"

#include "krait/algebra.h"
#include "solvers/precond/diagonal.h"

/* The total, over the columns of S A, of each one's sum over its sum of magnitudes. */
static kr_status imbalance_of(kr_budget *budget, const kr_host_csr *a, const double *sizes,
                              double *out) {
  KR_SCOPED_ARENA(scratch, budget);
  struct {
    double sum, magnitudes;
  } *columns = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, columns, a->cols));
  for (int32_t row = 0; row < a->rows; row++) {
    const double size = sizes ? sizes[row] : 1;
    KR_FOR_ROW(k, a, row) {
      columns[a->col_idx[k]].sum += size * creal(kr_value_at(a, k));
      columns[a->col_idx[k]].magnitudes += size * kr_magnitude_at(a, k);
    }
  }
  *out = 0;
  for (int32_t k = 0; k < a->cols; k++) {
    *out += columns[k].magnitudes > 0 ? fabs(columns[k].sum) / columns[k].magnitudes : 0;
  }
  return KR_OK;
}

/* Each rank judges by its diagonal block. */
kr_status kr_find_conservative_form(kr_arena *arena, kr_analysis *analysis,
                                    kr_conservative_form *out) {
  double imbalances[2] = {0, 0};
  KR_TRY(kr_analysis_rows(arena, analysis, &out->a));
  for (int k = 0; k < 2 && analysis->row_sizes; k++) {
    KR_TRY(imbalance_of(arena->budget, &analysis->entries, k ? analysis->row_sizes : NULL,
                        &imbalances[k]));
  }
  KR_TRY(kr_allreduce_sum(analysis->context, imbalances, sizeof imbalances));
  out->sizes = imbalances[1] < imbalances[0] ? analysis->row_sizes : NULL;
  if (!out->sizes) {
    return KR_OK;
  }

  const kr_device_csr *a = (kr_device_csr[]){out->a.local};
  const int64_t reals = a->reals_per_entry;
  KR_TRY(KR_ARENA_ALLOC(arena, out->a.local.values, a->nonzeros * reals));
  for (int32_t row = 0; row < a->rows; row++) {
    for (int64_t k = a->row_ptr[row] * reals; k < a->row_ptr[row + 1] * reals; k++) {
      out->a.local.values[k] = out->sizes[row] * a->values[k];
    }
  }
  return KR_OK;
}

kr_status kr_leave_conservative_form(const kr_analysis *analysis, const double *sizes,
                                     kr_precond *precond) {
  if (!sizes) {
    return KR_OK;
  }
  kr_operator *factors[] = {precond->op, NULL};
  precond->op = NULL;
  kr_status status = kr_upload_weights(analysis, sizes, precond, &factors[1]);
  status = status ? status
                  : KR_RANK_LOCAL(analysis->context, kr_operator_product(2, factors, &precond->op));
  kr_operator_destroy(factors[0]);
  kr_operator_destroy(factors[1]);
  return status;
}
