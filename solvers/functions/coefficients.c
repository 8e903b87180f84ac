#include "solvers/functions/coefficients.h"

#include <stdlib.h>

/* An eigenvalue within `noise` of zero counts as zero. */
static double complex value_at(const kr_scalar_function *f, double lambda, double noise,
                               kr_outcome *fault) {
  kr_complex value = {0, 0};
  switch (f->kind) {
    case KR_EXP:
      return cexp(f->t * lambda);
    case KR_SQRT:
      *fault = lambda < -noise ? KR_INDEFINITE_OPERATOR : *fault;
      return sqrt(fmax(lambda, 0));
    case KR_INVERSE_SQRT:
      *fault = lambda > noise ? *fault : KR_INDEFINITE_OPERATOR;
      return 1 / sqrt(lambda);
    default:
      f->callers(f->user, lambda, &value);
      return kr_number_of(value);
  }
}

/* Rounding in A moves each eigenvalue, and mixes a little of each eigenvector into b. An eigenvalue
   is moved toward the middle of the spectrum, where f is known to be defined. */
static kr_status evaluate(kr_coefficients_of_f *c, const kr_process *p,
                          const kr_scalar_function *f) {
  const double epsilon = kr_epsilon(p->run.system.space.dtype);
  const double noise = kr_process_rounding(p) / p->scale;
  const double middle = kr_columns_of(p)->alpha / p->scale;
  const double roundings = fmax(0.5, sqrt((double)c->count) / 4); /* a random walk over the steps */
  double moved = 0;
  c->norm = c->largest = 0;
  c->ends = (kr_range){INFINITY, -INFINITY};
  for (int64_t k = 0; k < c->count; k++) {
    const double lambda = c->t.values[k] / p->scale;
    const double step =
        c->count > 1 ? copysign(roundings * epsilon * p->norm / p->scale, middle - lambda) : 0;
    const double complex value = value_at(f, lambda, noise, &c->fault);
    const double complex nearby = value_at(f, lambda + step, noise, &(kr_outcome){0});
    KR_REQUIRE(!f->is_real || !(fabs(cimag(value)) > 0), "x is real, but f(%g) is complex", lambda);
    c->values[k] = c->t.weights[k] * value;
    c->norm = hypot(c->norm, cabs(c->values[k]));
    moved = hypot(moved, c->t.weights[k] * cabs(nearby - value));
    c->ends = (kr_range){fmin(c->ends.low, c->t.values[k]), fmax(c->ends.high, c->t.values[k])};
    c->largest = fmax(c->largest, cabs(value));
  }
  const double rows = (double)p->run.system.a.op->total_rows;
  c->rounding = c->norm > 0 ? epsilon + (moved + epsilon * c->largest / sqrt(rows)) / c->norm : 0;
  c->fault = c->fault == KR_FAILED && !isfinite(c->norm) ? KR_NOT_FINITE : c->fault;
  return KR_OK;
}

/* The move is relative to the eigenvalue, since then an exponential's logarithm has settled too. */
static bool has_settled(double before, double now, const kr_process *p) {
  const double most_moved = 1e-3;
  return fabs(now - before) <= most_moved * fabs(now) + kr_process_rounding(p);
}

kr_status kr_update_coefficients(kr_coefficients_of_f *c, const kr_process *p, int64_t count,
                                 const kr_scalar_function *f) {
  const int64_t earlier_count = c->count;
  const kr_range earlier_ends = c->ends;
  kr_swap((void **)&c->values, (void **)&c->earlier);
  KR_TRY(kr_host_resize(count, sizeof *c->values, (void **)&c->values));
  KR_TRY(kr_diagonalize(kr_columns_of(p), count, &c->t));
  c->count = count;
  c->fault = KR_FAILED;
  KR_TRY(evaluate(c, p, f));
  kr_tridiagonal_rotate(&c->t, c->values);

  double change = 0;
  for (int64_t k = 0; k < count; k++) {
    change = hypot(change, cabs(c->values[k] - (k < earlier_count ? c->earlier[k] : 0)));
  }
  c->have_ends_settled = earlier_count > 0 && has_settled(earlier_ends.low, c->ends.low, p) &&
                         has_settled(earlier_ends.high, c->ends.high, p);
  c->earlier_change = earlier_count > 0 ? c->change : 1;
  c->change = c->norm > 0 ? change / c->norm : 1;
  return KR_OK;
}

void kr_release_coefficients(kr_coefficients_of_f *c) {
  kr_tridiagonal_release(&c->t);
  free(c->values);
  free(c->earlier);
}

/* The last change is about the error before it. Where the changes fall slowly, the rest of their
   geometric series is larger. The change before counts too, in case this one is small by chance. */
double kr_truncation_of(const kr_coefficients_of_f *c) {
  const double slowest = 0.9;
  const double fastest = 1e-3;
  const double ratio = fmin(kr_quotient(c->change, c->earlier_change), slowest);
  const bool is_noise = c->change <= 4 * c->rounding && c->earlier_change <= sqrt(c->rounding);
  return is_noise ? fmin(c->change, c->rounding)
                  : fmax(c->change * fmax(1, ratio / (1 - ratio)), fastest * c->earlier_change);
}

bool kr_is_norm_known(const kr_coefficients_of_f *c) {
  const double one_digit = 0.1;
  return kr_truncation_of(c) <= one_digit || c->have_ends_settled;
}

/* The result is p(A) b for a polynomial p, and the coefficients are those of p in b's orthonormal
   polynomials P_k. No more than 1 / sum P_k(x)^2 of b's weight can lie at any x (Christoffel). */
static double possible_error_at(const kr_coefficients_of_f *c, const kr_process *p,
                                const kr_scalar_function *f, double x) {
  const kr_lanczos_column *t = kr_columns_of(p);
  double complex sum = 0;
  double squares = 0;
  double unit = 1; /* by which all have been multiplied */
  double now = 1;
  double before = 0;
  for (int64_t k = 0; k < c->count; k++) {
    sum += c->values[k] * now;
    squares += now * now;
    const double next = ((x - t[k].alpha) * now - (k > 0 ? t[k - 1].beta * before : 0)) / t[k].beta;
    const double shrink = fabs(next) > 1e50 ? 1 / fabs(next) : 1;
    before = shrink * now;
    now = shrink * next;
    sum *= shrink;
    squares *= shrink * shrink;
    unit *= shrink;
  }
  const double complex value = value_at(f, x / p->scale, 0, &(kr_outcome){0});
  const double error = cabs(unit * value - sum);

  /* Beyond the spectrum f may have a pole, or no value. */
  const double bounded =
      x < c->ends.low || x > c->ends.high ? 2 * unit * c->largest + cabs(sum) : INFINITY;
  return isfinite(error) ? fmin(error, bounded) / sqrt(squares + now * now) : 0;
}

double kr_unseen_error(const kr_coefficients_of_f *c, const kr_process *p,
                       const kr_scalar_function *f) {
  const int64_t samples = 8192 + 4 * c->count;
  const double margin = kr_columns_of(p)[c->count - 1].beta;
  const double low = c->ends.low - margin;
  const double step = (c->ends.high + margin - low) / (double)samples;
  double most = 0;
  for (int64_t k = 0; k < samples; k++) {
    most = fmax(most, possible_error_at(c, p, f, low + ((double)k + 0.5) * step));
  }
  return most / c->norm;
}
