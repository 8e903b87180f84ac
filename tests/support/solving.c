#include "tests/support/solving.h"

static void destroy_solver(void *solver) {
  kr_solver_destroy(solver);
}

kr_solver *solver_for(kr_operator *a, const char *options) {
  kr_solver *solver = NULL;
  OK(kr_solver_create(a, options, &solver));
  return keep(solver, destroy_solver);
}

/* How far rounding in (A - shift I) x can move a relative residual. */
static double rounding_of(const task *t, const number *b, const number *x) {
  const int64_t n = t->a->rows;
  number *terms = scratch(n, sizeof *terms);
  for (int64_t k = 0; k < t->a->count; k++) {
    terms[t->a->row[k]] += cabs(t->a->value[k]) * cabs(x[t->a->col[k]]);
  }
  for (int64_t i = 0; i < n; i++) {
    terms[i] += cabs(t->shift * x[i]);
  }
  const number *zero = scratch(n, sizeof *zero);
  const double b_norm = distance(n, b, zero);
  return b_norm > 0 ? by_precision(t->dtype, 0x1p-52, 0x1p-23) * distance(n, terms, zero) / b_norm
                    : 0;
}

result attempt(kr_context *context, task t) {
  const int64_t n = t.a->rows;
  kr_solver *solver = solver_for(t.op ? t.op : stored(context, t.dtype, t.a), NULL);
  const double rtol = t.rtol > 0 ? t.rtol : by_precision(t.dtype, 1e-8, 1e-5);
  if (t.rtol > 0) {
    OK(kr_solver_set_tolerances(solver, t.rtol, 0));
  }
  OK(kr_solver_set_shift(solver, creal(t.shift), cimag(t.shift)));
  OK(kr_solver_set_guess(solver, t.guess != NULL));
  OK(kr_solver_set_preconditioner(solver, t.preconditioner));
  OK(kr_solver_set_monitor(solver, t.monitor, t.user));
  OK(kr_solver_set_options(solver, t.options));

  const kr_array b = array_of(context, t.dtype, n, t.b);
  result r = {.x = array_of(context, t.dtype, n, t.guess)};
  r.status = kr_solver_solve(solver, &b, &r.x, &r.report);
  cr_assert_eq(r.status == KR_OK, r.report.outcome == KR_CONVERGED);

  const number *x = values_of(&r.x);
  r.residual = distance(n, product(t.a, t.shift, x), values_of(&b));
  if (isfinite(r.residual)) {
    const double rounding = rounding_of(&t, values_of(&b), x);
    cr_assert(fabs(r.report.residual - r.residual) <= 1e-6 * r.residual + rounding,
              "it reports %g, but the residual is %g", r.report.residual, r.residual);
  }
  cr_assert(r.status != KR_OK || r.report.residual <= rtol, "success at %g", r.report.residual);
  return r;
}

result solve(kr_context *context, task t) {
  const result r = attempt(context, t);
  cr_assert_eq(r.status, KR_OK, "dtype %d: %s", t.dtype, r.report.message);
  return r;
}

result fall_short(kr_context *context, task t, kr_outcome outcome, const char *words) {
  const result r = attempt(context, t);
  cr_assert(
      r.status == KR_NOT_SOLVED && r.report.outcome == outcome && strstr(r.report.message, words),
      "dtype %d: %s", t.dtype, r.report.message);
  const number *x = values_of(&r.x);
  for (int64_t k = 0; k < t.a->rows; k++) {
    cr_assert(isfinite(cabs(x[k])));
  }
  return r;
}
