#include "tests/support/solving.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const method methods[] = {
    {"minres", true, false, true},  {"minres_qlp", true, false, false},
    {"cg", false, false, true},     {"sqmr", true, false, true},
    {"gmres", true, true, true},    {"fgmres", true, true, true},
    {"bicgstab", true, true, true}, {"idr", true, true, true},
    {"lsmr", true, true, false},    {NULL},
};

const char *text_of(const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  cr_assert_geq(length, 0);
  return keep(text, free);
}

static void destroy_solver(void *solver) {
  kr_solver_destroy(solver);
}

kr_solver *solver_for(kr_operator *a, const char *options) {
  kr_solver *solver = NULL;
  OK(kr_solver_create(a, options, &solver));
  return keep(solver, destroy_solver);
}

kr_operator *preconditioner_for(kr_operator *a, const char *options, const kr_hints *hints) {
  kr_operator *m = NULL;
  OK(kr_operator_preconditioner(a, options, hints, &m));
  return keep_operator(m);
}

kr_preconditioner_info info_of(const kr_operator *m) {
  kr_preconditioner_info info;
  OK(kr_preconditioner_describe(m, &info));
  return info;
}

/* How far rounding in (A - shift I) x can move a relative residual. */
static double rounding_of(const task *t, const number *b, const number *x) {
  const int64_t n = t->a->rows;
  number *terms = scratch(n, sizeof *terms);
  for (int64_t k = 0; k < t->a->count; k++) {
    terms[t->a->row[k]] += cabs(t->a->value[k]) * cabs(x[t->a->col[k]]);
  }
  for (int64_t i = 0; i < n && t->shift != 0; i++) {
    terms[i] += cabs(t->shift * x[i]);
  }
  const double b_norm = norm_of(n, b);
  return b_norm > 0 ? by_precision(t->dtype, 0x1p-52, 0x1p-23) * norm_of(n, terms) / b_norm : 0;
}

/* The Frobenius norm stands in for ||A||, which it exceeds. */
static void assert_least_squares(const task *t, const number *b, const number *x, double rtol) {
  const matrix *a = t->a;
  number *r = product(a, t->shift, x);
  for (int64_t i = 0; i < a->rows; i++) {
    r[i] = b[i] - r[i];
  }
  const double size = norm_of(a->count, a->value) + cabs(t->shift);
  const double r_norm = norm_of(a->rows, r);
  const double normal =
      norm_of(a->cols, product(adjoint_of(a), conj(t->shift), scaled(1 / r_norm, a->rows, r)));
  const double rounding = by_precision(t->dtype, 0x1p-50, 0x1p-21) *
                          (size * norm_of(a->cols, x) + norm_of(a->rows, b)) / r_norm;
  cr_assert(normal == 0 || normal / size <= rtol + rounding, "least squares at %g", normal / size);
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
  OK(kr_solver_set_hints(solver, t.hints));
  OK(kr_solver_set_monitor(solver, t.monitor, t.user));
  OK(kr_solver_set_options(solver, t.options));
  OK(kr_solver_set_options(solver, t.method ? text_of("method=%s", t.method) : NULL));

  const kr_array b = array_of(context, t.dtype, n, t.b);
  result r = {.x = array_of(context, t.dtype, t.a->cols, t.guess), .solver = solver};
  r.status = kr_solver_solve(solver, &b, &r.x, &r.report);
  cr_assert_eq(r.status == KR_OK, r.report.outcome == KR_CONVERGED ||
                                      r.report.outcome == KR_LEAST_SQUARES ||
                                      r.report.outcome == KR_SOLVED_TO_ROUNDING);
  cr_assert(!t.method || r.status > KR_NOT_SOLVED || strcmp(r.report.method, t.method) == 0);

  cr_assert(t.may_move || r.report.attempts <= 1, "%s", r.report.message);
  OK(r.report.attempts > 0 ? kr_solver_get_attempt(solver, -1, &r.last) : KR_OK);

  const number *x = values_of(&r.x);
  r.residual = distance(n, product(t.a, t.shift, x), values_of(&b));
  if (isfinite(r.residual)) {
    const double rounding = rounding_of(&t, values_of(&b), x);
    cr_assert(fabs(r.report.residual - r.residual) <= 1e-6 * r.residual + 2 * rounding,
              "it reports %g, but the residual is %g", r.report.residual, r.residual);
  }
  cr_assert(r.report.outcome != KR_CONVERGED || r.report.residual <= rtol, "success at %g",
            r.report.residual);
  if (r.report.outcome == KR_LEAST_SQUARES && !(t.options && strstr(t.options, "damping"))) {
    assert_least_squares(&t, values_of(&b), x, rtol);
  }
  return r;
}

result solve(kr_context *context, task t) {
  const result r = attempt(context, t);
  cr_assert_eq(r.status, KR_OK, "%s with %s, dtype %d: %s", r.report.method, r.report.precond,
               t.dtype, r.report.message);
  return r;
}

result fall_short(kr_context *context, task t, kr_outcome outcome, const char *words) {
  const result r = attempt(context, t);
  cr_assert(
      r.status == KR_NOT_SOLVED && r.report.outcome == outcome && strstr(r.report.message, words),
      "%s with %s, dtype %d: %s", r.report.method, r.report.precond, t.dtype, r.report.message);
  const number *x = values_of(&r.x);
  for (int64_t k = 0; k < t.a->cols; k++) {
    cr_assert(isfinite(cabs(x[k])));
  }
  return r;
}
