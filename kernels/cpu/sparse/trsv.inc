/* Sparse triangular solves, for kernels/ops/triangular.h. */

SPECIALIZED void substitute_by_rows(const kr_triangular *t, const real *x, real *y, int reals) {
  for (int64_t k = 0; k < t->rows; k++) {
    const int64_t row = t->form == KR_UNIT_UPPER ? t->rows - 1 - k : k;
    real sum[2];
    multiply_row(&t->csr, UNSORTED, row, y, sum, reals);
    for (int i = 0; i < reals; i++) {
      y[row * reals + i] = x[row * reals + i] - sum[i];
    }
  }
}

SPECIALIZED void substitute_by_columns(const kr_triangular *t, const real *x, real *y, int reals) {
  const kr_csr csr = t->csr;
  const real sign = t->form == KR_UNIT_UPPER_ADJOINT ? -1 : 1;
  memcpy(y, x, (size_t)(t->rows * reals) * sizeof(real));
  for (int64_t column = 0; column < t->rows; column++) {
    const real known[2] = {y[column * reals], y[column * reals + reals - 1]};
    for (int64_t k = csr.row_ptr[column]; k < csr.row_ptr[column + 1]; k++) {
      const real *value = (const real *)csr.values + k * reals;
      real *target = y + (int64_t)csr.col_idx[k] * reals;
      if (reals == 1) {
        target[0] -= value[0] * known[0];
      } else {
        target[0] -= value[0] * known[0] - sign * value[1] * known[1];
        target[1] -= value[0] * known[1] + sign * value[1] * known[0];
      }
    }
  }
}

static void sptrsv(const kr_triangular *t, const void *x, void *y) {
  UNROLL for (int reals = 1; reals <= 2; reals++) {
    if (reals == kr_reals_per_entry(t->dtype) && t->form <= KR_UNIT_UPPER) {
      substitute_by_rows(t, x, y, reals);
    } else if (reals == kr_reals_per_entry(t->dtype)) {
      substitute_by_columns(t, x, y, reals);
    }
  }
}
