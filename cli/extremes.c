#include "cli/extremes.h"

#include <math.h>

enum { SCALED, ADJOINT, HERMITIAN_PART, GRAM, OPERATORS };

static int64_t iterations_for(const kr_operator_info *a) {
  const double affordable = 4e8; /* entries and elements, over all the iterations */
  const double fewest = 30;
  const double most = 1e4;
  const double each = (double)(a->nonzeros + 4 * (a->rows + a->cols));
  return (int64_t)fmax(fewest, fmin(most, affordable / each));
}

/* A^H A would overflow or underflow long before A, so A is brought to unit size. */
static kr_status estimate_with(kr_operator *a, const kr_operator_info *info, double size,
                               kr_operator *made[OPERATORS], extremes *out) {
  const int64_t iterations = iterations_for(info) / 3; /* each takes several products */
  TRY(kr_operator_scale((kr_complex){1 / size, 0}, a, &made[SCALED]));
  TRY(kr_operator_adjoint(made[SCALED], &made[ADJOINT]));
  if (info->rows == info->cols) {
    const kr_complex halves[] = {{size / 2, 0}, {size / 2, 0}};
    TRY(kr_operator_sum(2, halves, made, &made[HERMITIAN_PART]));
    TRY(kr_operator_estimate_spectrum(made[HERMITIAN_PART], iterations, &out->eigenvalues));
  }

  const bool is_wide = info->rows < info->cols;
  kr_spectrum *s = &out->singular_values;
  TRY(kr_operator_product(2, (kr_operator *[]){made[!is_wide], made[is_wide]}, &made[GRAM]));
  TRY(kr_operator_estimate_spectrum(made[GRAM], iterations, s));

  /* Eigenvalues of A^H A below this are lost in rounding. */
  const double least = 1e-14 * s->highest;
  s->lowest_has_settled = s->lowest_has_settled && s->lowest > least;
  s->lowest = size * sqrt(fmax(s->lowest, least));
  s->highest = size * sqrt(s->highest);
  return KR_OK;
}

kr_status estimate_extremes(kr_operator *a, bool is_hermitian, double size, extremes *out) {
  const kr_spectrum unknown = {.lowest = NAN, .highest = NAN};
  *out = (extremes){unknown, unknown};
  kr_operator_info info;
  TRY(kr_operator_describe(a, &info));
  if (info.rows == 0 || info.cols == 0) {
    return KR_OK;
  }

  kr_operator *made[OPERATORS] = {0};
  const kr_status status =
      is_hermitian ? kr_operator_estimate_spectrum(a, iterations_for(&info), &out->eigenvalues)
                   : estimate_with(a, &info, isnan(size) ? 1 : size, made, out);
  for (int k = 0; k < OPERATORS; k++) {
    kr_operator_destroy(made[k]);
  }
  if (status == KR_INVALID_ARGUMENT) { /* its entries or their sums are not finite */
    *out = (extremes){unknown, unknown};
    return KR_OK;
  }
  return status;
}
