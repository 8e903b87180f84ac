#include "tests/support/sliced_product.h"

#include <complex.h>

#include "kernels/ops/term_entries.h"

static double complex at(const kr_matrix *a, const void *data, int64_t index) {
  const kr_complex z = kr_load(data, a->dtype, index);
  return z.re + z.im * I;
}

static double complex sum_terms(const kr_matrix *a, int64_t row, const void *x) {
  int32_t columns[LONGEST_ROW];
  kr_complex values[LONGEST_ROW] = {0};
  kr_sorted_row written = {a->dtype, columns, values};
  kr_write_term_row(a->terms, (int32_t)row, &written);
  double complex sum = 0;
  for (int k = 0; k < written.length; k++) {
    sum += at(a, values, k) * at(a, x, columns[k]);
  }
  return sum;
}

static double complex row_product(const kr_matrix *a, int64_t row, const void *x) {
  const kr_slice slice = a->slices[row / KR_SLICE_ROWS];
  double complex sum = 0;
  if (slice.kind == KR_SLICE_ROWWISE) {
    KR_FOR_ROW(k, &a->csr, row) {
      sum += at(a, a->csr.values, k) * at(a, x, a->csr.col_idx[k]);
    }
  } else if (kr_has_lane(slice.long_rows, row)) {
    for (int32_t s = a->first_segment[row]; s < a->first_segment[row + 1]; s++) {
      for (int32_t k = a->segments[s].begin; k < a->segments[s].end; k++) {
        sum += at(a, a->csr.values, k) * at(a, x, a->csr.col_idx[k]);
      }
    }
  }
  for (int k = 0; k < slice.width; k++) {
    if (slice.kind == KR_SLICE_GATHERED) {
      const int32_t column = a->columns[kr_slot(slice.pattern + k, row)];
      sum += column < 0 ? 0 : at(a, a->values, kr_slot(slice.values + k, row)) * at(a, x, column);
    } else if (kr_has_lane(a->bands[slice.pattern + k].lanes, row)) {
      const kr_band band = a->bands[slice.pattern + k];
      const int64_t step = slice.values + band.step;
      sum += at(a, x, row + band.offset) * (slice.kind == KR_SLICE_CONSTANT
                                                ? at(a, a->constants, step)
                                                : at(a, a->values, kr_slot(step, row)));
    }
  }
  return sum;
}

kr_status multiply_slices(const kr_matrix *a, const void *x, void *y) {
  for (int64_t row = 0; row < a->rows; row++) {
    const double complex sum = a->function ? sum_terms(a, row, x) : row_product(a, row, x);
    kr_store(y, a->dtype, row, (kr_complex){creal(sum), cimag(sum)});
  }
  return KR_OK;
}
