/* b^H (A - z)^-1 b as the continued fraction of the Lanczos matrix: Haydock, Heine and Kelly, J.
   Phys. C 5 (1972).

   If x is the Galerkin solution of (A - z) x = b and r its residual, the error is at most ||r||^2
   over the distance from z to the spectrum. That is at least |Im z|; and it is taken to be at least
   the rounding error in A, since otherwise the value has no digits. */
#include <inttypes.h>
#include <stdlib.h>

#include "kernels/base/clock.h"
#include "kernels/base/fp_traps.h"
#include "linalg/operator/operands.h"
#include "solvers/functions/request.h"

/* Absolute errors. */
typedef struct estimate {
  double complex value;
  double truncation, rounding;
} estimate;

static double squared(double complex z) {
  return creal(z) * creal(z) + cimag(z) * cimag(z);
}

/* For a b of unit length, from the last level up. */
static estimate evaluate(const kr_process *p, double complex z) {
  const kr_lanczos_column *t = kr_columns_of(p);
  const int64_t last = p->columns.count - 1;
  const double noise = kr_epsilon(p->run.system.space.dtype) * fmax(p->norm, DBL_EPSILON);
  z *= p->scale;

  double complex g = 0;
  double length = 0; /* ||x||^2 / |x_k|^2, over the levels from k on */
  double decay = 0;  /* log |x_last / x_k|^2 */
  for (int64_t k = last; k >= 0; k--) {
    const double ratio = squared(t[k].beta * g);
    double complex pivot = t[k].alpha - z - t[k].beta * t[k].beta * g;
    pivot = squared(pivot) > noise * noise ? pivot : noise;
    length = 1 + ratio * length;
    decay += k < last ? log(ratio) : 0;
    g = 1 / pivot;
  }
  const double residual = kr_is_exhausted(p) ? 0 : squared(t[last].beta * g) * exp(decay);
  return (estimate){p->scale * g, p->scale * residual / fmax(fabs(cimag(z)), noise),
                    p->scale * noise * squared(g) * length};
}

typedef struct points {
  int64_t count;
  const kr_complex *z;
  estimate *sums; /* over the parts of b that are done */
} points;

static estimate sum_with(const kr_process *p, const points *at, int64_t k, double norm) {
  const estimate own = evaluate(p, kr_number_of(at->z[k]));
  const estimate *sum = &at->sums[k];
  return (estimate){sum->value + norm * own.value * norm,
                    sum->truncation + norm * own.truncation * norm,
                    sum->rounding + norm * own.rounding * norm};
}

/* A value that cancels to nothing is judged against `least`. */
static kr_function_error error_of(const kr_function_request *r, estimate e, double least) {
  const double size = fmax(fmax(cabs(e.value), least), DBL_MIN);
  return (kr_function_error){e.truncation / size, e.rounding / size, fmax(r->rtol, r->atol / size)};
}

/* What the value would be if all of b lay at the far end of the spectrum. */
static double least_value(const kr_process *p, kr_complex z, double norm) {
  return kr_quotient(norm, p->norm / p->scale + kr_abs(z)) * norm;
}

/* Each part of b has a share of the tolerance, in case their values cancel. */
static bool have_settled(const kr_function_request *r, const points *at, double norm,
                         double share) {
  for (int64_t k = 0; k < at->count; k++) {
    estimate e = sum_with(&r->process, at, k, norm);
    e.truncation = (e.truncation - at->sums[k].truncation) / share;
    if (!kr_has_settled(error_of(r, e, least_value(&r->process, at->z[k], norm)))) {
      return false;
    }
  }
  return true;
}

static kr_status add_part(kr_function_request *r, const kr_array *b, double share, points *at,
                          double *norm) {
  const kr_process *p = &r->process;
  KR_TRY(kr_function_start(r, b, norm));
  if (!(*norm > 0 && isfinite(*norm))) {
    return KR_OK;
  }
  bool is_last = false;
  for (int64_t next_test = 1; !is_last;) {
    KR_TRY(kr_function_advance(r, &is_last));
    if (p->columns.count == next_test && !is_last) {
      is_last = have_settled(r, at, *norm, share);
      next_test += 1 + next_test / 32;
    }
  }
  for (int64_t k = 0; k < at->count; k++) {
    at->sums[k] = sum_with(p, at, k, *norm);
  }
  return KR_OK;
}

static kr_status check_points(const kr_operator *a, const points *at, const kr_complex *values) {
  KR_REQUIRE(at->count >= 0, "there are %" PRId64 " points", at->count);
  KR_REQUIRE(at->count == 0 || (at->z && values), "the %s are null", values ? "points" : "values");
  double sum = 0;
  for (int64_t k = 0; k < at->count; k++) {
    KR_REQUIRE(isfinite(at->z[k].re) && isfinite(at->z[k].im), "the point %g%+gi is not finite",
               at->z[k].re, at->z[k].im);
    sum += (at->z[k].re / 3 + at->z[k].im / 2) / (double)(k + at->count);
  }
  const kr_named_value asked[] = {{"the number of points", (double)at->count}, {"the points", sum}};
  return kr_check_same_on_ranks(a->context, asked, 2);
}

static kr_status resolvent(kr_function_request *r, const kr_array *b, points *at,
                           kr_complex *values) {
  kr_operator *a = r->a;
  KR_TRY(kr_array_check(b, "b"));
  KR_TRY(kr_check_vectors(a, b, "b", a->info.rows, -1));
  KR_TRY(check_points(a, at, values));
  KR_TRY(kr_host_allocate(at->count, sizeof *at->sums, (void **)&at->sums));
  KR_TRY(kr_check_same_on_ranks(a->context, &(kr_named_value){"b's dtype", b->dtype}, 1));

  const int parts = kr_parts_of(a, b);
  double length = 0;
  for (int part = 0; part < parts && at->count > 0; part++) {
    const kr_array own = parts > 1 ? kr_part_of(b, part) : *b;
    double norm = 0;
    KR_TRY(add_part(r, &own, parts > 1 ? 0.01 : 1, at, &norm));
    length = hypot(length, norm);
  }
  for (int64_t k = 0; k < at->count; k++) {
    values[k] = kr_complex_of(r->outcome == KR_NOT_FINITE ? NAN : at->sums[k].value);
    kr_note_outcome(r, isfinite(kr_abs(values[k])) ? KR_CONVERGED : KR_NOT_FINITE);
    kr_note_error(r, error_of(r, at->sums[k], least_value(&r->process, at->z[k], length)));
  }
  return KR_OK;
}

kr_status kr_operator_resolvent(kr_operator *a, const kr_array *b, int64_t count,
                                const kr_complex *z, const char *options, kr_complex *values,
                                kr_report *report) {
  KR_WITHOUT_TRAPS;
  const double began = kr_seconds_now();
  KR_SCOPED(kr_function_request_close) kr_function_request r = {0};
  points at = {count, z, NULL};
  kr_enter(kr_context_of(a));
  kr_status status = kr_function_request_open(&r, a, options);
  status = status ? status : resolvent(&r, b, &at, values);
  free(at.sums);
  status = kr_sync_and_leave(kr_context_of(a), status);
  return kr_function_conclude(__func__, &r, began, status, report);
}
