#include "solvers/methods/givens_triangle.h"

#include <math.h>

void kr_givens_r_solve(const double complex *r, int64_t n, double complex *y) {
  for (int64_t j = n - 1; j >= 0; j--) {
    const double complex *column = r + kr_packed(j);
    y[j] /= creal(column[j]);
    for (int64_t i = 0; i < j; i++) {
      y[i] -= column[i] * y[j];
    }
  }
}

static double norm_of(const double complex *x, int64_t n) {
  double squares = 0;
  for (int64_t i = 0; i < n; i++) {
    squares += creal(x[i]) * creal(x[i]) + cimag(x[i]) * cimag(x[i]);
  }
  return sqrt(squares);
}

/* x = R^H R x, and the ratio of its norm to that of R x. */
static double power_step(const double complex *r, int64_t n, double complex *x) {
  const double unit = 1 / norm_of(x, n);
  for (int64_t j = 0; j < n; j++) {
    const double complex factor = unit * x[j];
    x[j] = 0;
    for (int64_t i = 0; i <= j; i++) {
      x[i] += r[kr_packed(j) + i] * factor;
    }
  }
  const double image = norm_of(x, n);
  for (int64_t j = n - 1; j >= 0; j--) {
    x[j] *= creal(r[kr_packed(j) + j]);
    for (int64_t i = 0; i < j; i++) {
      x[j] += conj(r[kr_packed(j) + i]) * x[i];
    }
  }
  return norm_of(x, n) / image;
}

void kr_givens_r_estimate(const double complex *r, int64_t n, const double complex *y,
                          double complex *work, kr_estimates *estimates) {
  enum { POWER_STEPS = 3 };
  for (int64_t j = 0; j < n; j++) { /* R^-H y */
    work[j] = y[j];
    for (int64_t i = 0; i < j; i++) {
      work[j] -= conj(r[kr_packed(j) + i]) * work[i];
    }
    work[j] /= creal(r[kr_packed(j) + j]);
  }
  kr_growth *cycle = &estimates->growth;
  cycle->inverse_norm = fmax(cycle->inverse_norm, norm_of(work, n) / norm_of(y, n));
  estimates->inverse_norm = fmax(estimates->inverse_norm, cycle->inverse_norm);

  for (int64_t j = 0; j < n; j++) {
    work[j] = 1;
  }
  for (int step = 0; step < POWER_STEPS; step++) {
    estimates->norm = fmax(estimates->norm, power_step(r, n, work));
  }
}
