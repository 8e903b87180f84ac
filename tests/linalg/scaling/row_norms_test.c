/* The norms of an operator's rows, against sums over its list of entries. */
#include "linalg/scaling/row_norms.h"
#include "tests/support/models.h"

/* 1 / size for each row, as the step that divides by them gives it. */
static number *weights_of(kr_context *context, kr_operator *op, number shift,
                          kr_row_statistics *out) {
  const kr_dtype dtype = op->info.dtype;
  const kr_array weights = empty_array(context, dtype, op->info.rows);
  const kr_matvec matvec = kr_matvec_of(op, dtype);
  kr_row_norms norms = {0};
  OK(kr_row_norms_refresh(&matvec, shift, &norms));
  OK(kr_row_norms_apply(&norms, (kr_row_task){KR_ROWS_DIVIDE, .shift = {creal(shift), cimag(shift)},
                                              .factor = 1, .out = weights.data}));
  number *found = values_of(&weights);
  *out = norms.statistics;
  kr_row_norms_release(&norms);
  return found;
}

static double *sizes_of(const matrix *a, number shift) {
  number *all = scratch(a->rows * a->cols, sizeof *all);
  double *sizes = scratch(a->rows, sizeof *sizes);
  for (int64_t k = 0; k < a->count; k++) {
    all[a->row[k] * a->cols + a->col[k]] += a->value[k];
  }
  for (int64_t k = 0; k < a->rows * a->cols; k++) {
    sizes[k / a->cols] += cabs(all[k] - (k / a->cols == k % a->cols ? shift : 0));
  }
  return sizes;
}

DEVICE_TEST(row_norms, those_of_a_stored_matrix_are_exact_for_any_shift) {
  enum { N = 700 };
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = random_hermitian(dtype, N);
    const number shift = 0.5 + 2 * I;
    const double *sizes = sizes_of(a, shift);
    kr_row_statistics statistics;
    const number *weights = weights_of(context, stored(context, dtype, a), shift, &statistics);
    double largest = 0;
    for (int k = 0; k < N; k++) {
      cr_assert_float_eq(creal(weights[k]) * sizes[k], 1, by_precision(dtype, 1e-13, 1e-5));
      largest = fmax(largest, sizes[k]);
    }
    cr_assert_float_eq(kr_all_rows(&statistics).high / largest, 1, 1e-5);
  }
}

DEVICE_TEST(row_norms, probes_find_their_orders_of_magnitude_and_the_fixed_rows) {
  enum { N = 400 };
  FOR_EACH_DTYPE(dtype) {
    const number *units = spectrum_of(N, by_precision(dtype, 1e200, 1e20), 0, true);
    matrix *a = scaled_by(units, grid_laplacian(2, 20, false, 0), spectrum_of(N, 1, 0, false));
    add(a, 7, 7, 1e10);
    const double *sizes = sizes_of(a, 0);
    kr_row_statistics statistics;
    const number *weights =
        weights_of(context, general_callback(context, dtype, a), 0, &statistics);
    for (int k = 0; k < N; k++) {
      cr_assert(creal(weights[k]) * sizes[k] > 0.7 && creal(weights[k]) * sizes[k] < 2.5, "row %d",
                k);
    }
    cr_assert(fabs(statistics.fixed.low / 1e10 - 1) < 1e-5 &&
              statistics.fixed.high == statistics.fixed.low);
  }
}

DEVICE_TEST(row_norms, a_grid_is_regular_in_any_units_and_with_a_weak_link_is_not) {
  enum { N = 400 };
  matrix *a = grid_laplacian(2, 20, false, 0);
  const number *units = spectrum_of(N, 1e8, 0, false);
  kr_row_statistics statistics;
  weights_of(context, stored(context, KR_F64, a), 0, &statistics);
  cr_assert(statistics.is_regular);
  weights_of(context, stored(context, KR_F64, scaled_by(units, a, units)), 0, &statistics);
  cr_assert(statistics.is_regular);
  add_hermitian(a, 50, 51, 1 - 1e-6);
  weights_of(context, stored(context, KR_F64, a), 0, &statistics);
  cr_assert(!statistics.is_regular);
}
