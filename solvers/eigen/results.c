#include "solvers/eigen/results.h"

#include <inttypes.h>
#include <stdio.h>

#include "solvers/driver/report.h"
#include "solvers/eigen/residuals.h"

static int64_t place_of(const kr_eigenproblem *e, int64_t k) {
  int64_t place = 0;
  for (int64_t j = 0; j < e->found; j++) {
    place +=
        j < k ? !(e->pairs[j].value > e->pairs[k].value) : e->pairs[j].value < e->pairs[k].value;
  }
  return place;
}

kr_status kr_write_eigenpairs(const kr_eigenproblem *e, const kr_array *values,
                              const kr_array *vectors) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_array sorted;
  KR_TRY(kr_scope_array(&scope, NULL, values->dtype, 1, &e->count, &sorted));
  const int64_t usable = e->stop == KR_NOT_FINITE ? 0 : e->found;
  for (int64_t k = 0; k < e->count; k++) {
    const int64_t place = k < usable ? place_of(e, k) : k;
    kr_store(sorted.data, sorted.dtype, place,
             (kr_complex){k < usable ? e->pairs[k].value : NAN, 0});
    void *own = kr_basis_at(&e->vectors, k);
    KR_TRY(k < usable ? KR_OK : kr_vector_clear(e->context, e->space, own));
    if (vectors) {
      const kr_array from = kr_array_vector(e->context, own, e->space.dtype, e->space.length);
      const kr_array to = kr_column_of(vectors, place);
      KR_TRY(kr_copy(&from, &to));
    }
  }
  KR_TRY(kr_copy(&sorted, values));
  return kr_context_synchronize(e->context);
}

static const char *cause_of(const kr_eigenproblem *e, kr_outcome outcome) {
  switch (outcome) {
    case KR_CONVERGED:
      return "converged";
    case KR_SOLVED_TO_ROUNDING:
      return "converged as far as rounding in A x allows";
    case KR_MAX_ITERATIONS:
      return "max_iterations came first";
    case KR_STOPPED:
      return "the monitor stopped it";
    case KR_NOT_FINITE:
      return "a product with A, the mass or the preconditioner has a NaN or an infinity";
    default:
      return e->is_refuted ? "the inertia of A - shift B disagrees with the pairs that were found"
             : kr_falls_short(e) ? "the residuals stopped falling"
                                 : "rounding in A x is over a hundredth of an eigenvalue";
  }
}

static const char *advice_for(const kr_eigenproblem *e, kr_outcome outcome) {
  if (outcome == KR_MAX_ITERATIONS) {
    return "; allow more, or use a preconditioner or method=shift_invert";
  }
  if (outcome != KR_ACCURACY_LIMIT) {
    return e->is_proved ? "; an inertia shows that none was missed" : "";
  }
  return e->settings.is_rtol_given      ? "; use a larger rtol, or the default"
         : kr_is_single(e->space.dtype) ? "; use double precision"
         : e->settings.which == KR_NEAREST
             ? "; use a target nearer the eigenvalues, or a larger rtol"
         : !kr_falls_short(e) ? ""
                              : "; use a preconditioner, or a larger rtol";
}

/* The values that rounding cannot tell from zero. */
typedef struct zeros {
  int64_t count;
  double bound;   /* on their true sizes */
  double largest; /* of the other values */
} zeros;

/* A zero has no relative residual, so it is left out of that. Rounding excuses no residual that
   leaves another value under two digits. */
static zeros judge_pairs(const kr_eigenproblem *e, kr_report *report) {
  const double loosest = fmax(0.01, e->settings.rtol);
  zeros z = {0};
  report->residual = report->residual_norm = e->count == 0 || e->found > 0 ? 0 : NAN;
  for (int64_t k = 0; k < e->found; k++) {
    const kr_eigenpair *pair = &e->pairs[k];
    const double size = fabs(pair->value);
    const bool has_passed = kr_excess_of(e, e->pairs, e->found, k) <= 1;
    report->residual_norm = fmax(report->residual_norm, pair->residual);
    if (has_passed && kr_is_null(e, e->pairs, e->found, k)) {
      z = (zeros){z.count + 1, fmax(z.bound, size + pair->residual + pair->rounding), z.largest};
      report->solved_columns++;
    } else {
      z.largest = fmax(z.largest, size);
      report->residual = fmax(report->residual, pair->residual / size);
      report->solved_columns += has_passed && pair->residual <= loosest * size;
    }
  }
  return z;
}

void kr_report_eigenpairs(const kr_eigenproblem *e, kr_report *report) {
  const zeros z = judge_pairs(e, report);
  const bool are_zeros_clear = z.bound <= sqrt(e->settings.rtol) * z.largest;
  report->outcome = !kr_may_go_on(e)                                     ? e->stop
                    : report->solved_columns < e->count || e->is_refuted ? KR_ACCURACY_LIMIT
                    : report->residual > e->settings.rtol || !are_zeros_clear
                        ? KR_SOLVED_TO_ROUNDING
                        : KR_CONVERGED;
  report->columns = e->count;
  report->iterations = e->iterations;
  report->restarts = e->restarts;
  report->products = e->products;
  report->is_proved = e->is_proved;
  snprintf(report->method, sizeof report->method, "%s", e->method);
  snprintf(report->precond, sizeof report->precond, "%s", e->precond);

  kr_say(report, "%s", cause_of(e, report->outcome));
  if (report->outcome != KR_NOT_FINITE) {
    kr_say(report, ": %" PRId64 " of %" PRId64 " pairs pass after %" PRId64 " iterations",
           report->solved_columns, e->count, e->iterations);
  }
  if (report->outcome != KR_NOT_FINITE && e->found > z.count) {
    kr_say(report, ", and the largest relative residual is %.2g", report->residual);
  }
  if (report->outcome != KR_NOT_FINITE && z.count > 0) {
    kr_say(report, "; %" PRId64 " cannot be told from zero, and may be anything up to %.1e in size",
           z.count, z.bound);
  }
  kr_say(report, "%s", advice_for(e, report->outcome));
}
