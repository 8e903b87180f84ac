/* The public calls for batches: their checks, the back end's solves, and a second try for the
   members that those leave. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/clock.h"
#include "kernels/base/fp_traps.h"
#include "kernels/runtime/memory.h"
#include "krait/dense.h"
#include "linalg/array/views.h"
#include "solvers/batch/batch_report.h"
#include "solvers/batch/member_pattern.h"
#include "solvers/driver/report.h"
#include "solvers/solver.h"

typedef struct batch_call {
  const kr_sparse *pattern; /* null if the members are dense */
  kr_array a, b, x;         /* on A's device, once they have been staged */
  kr_context *context;
  kr_settings settings;
  int64_t count, rows;
  kr_member_report *reports;
  kr_scope scope;
} batch_call;

static kr_status check_vectors(const batch_call *c, const kr_array *v, const char *name) {
  KR_REQUIRE(
      v->ndim == 2 && v->shape[0] == c->count && v->shape[1] == c->rows && v->dtype == c->a.dtype,
      "%s is %s %s, but it must be %s (%" PRId64 ", %" PRId64 "), with a row for each member", name,
      kr_dtype_name(v->dtype), kr_format_shape(v).text, kr_dtype_name(c->a.dtype), c->count,
      c->rows);
  return KR_OK;
}

static kr_status check_arrays(batch_call *c, const kr_array *a, const kr_array *b,
                              const kr_array *x) {
  const kr_sparse *p = c->pattern;
  KR_REQUIRE(a, "A is null");
  KR_TRY(kr_array_check(a, "A"));
  KR_TRY(kr_check_scalar_type(a->dtype, "A"));
  KR_REQUIRE(p || (a->ndim == 3 && a->shape[1] == a->shape[2]),
             "A has shape %s, but it must be (count, n, n)", kr_format_shape(a).text);
  KR_REQUIRE(!p || a->ndim == 2, "A's values have shape %s, but it must be (count, entries)",
             kr_format_shape(a).text);
  KR_REQUIRE(!p || p->rows == p->cols, "A is %" PRId64 "x%" PRId64 ", which is not square", p->rows,
             p->cols);
  c->a = *a;
  c->context = kr_context_resolve(a->context);
  c->count = a->shape[0];
  c->rows = p ? p->rows : a->shape[1];
  KR_TRY(kr_array_check(b, "b"));
  KR_TRY(kr_array_check_output(x, "x"));
  KR_TRY(check_vectors(c, b, "b"));
  return check_vectors(c, x, "x");
}

static kr_status parse_options(const char *options, batch_call *c) {
  kr_settings *s = &c->settings;
  *s = kr_default_settings(c->a.dtype, c->rows);
  s->max_iterations = -1;
  KR_TRY(kr_settings_parse(options, s));
  KR_REQUIRE(s->method == KR_METHOD_AUTO || s->method == KR_METHOD_CG ||
                 s->method == KR_METHOD_MINRES || s->method == KR_METHOD_BICGSTAB,
             "a batch takes method=auto, cg, minres or bicgstab");
  KR_REQUIRE(s->precond.kind <= KR_PRECOND_JACOBI, "a batch takes precond=auto, jacobi or none");
  const char *other = kr_abs(s->shift) > 0                ? "shift"
                      : s->pinv                           ? "pinv"
                      : s->damping > 0                    ? "damping"
                      : s->precision != KR_PRECISION_AUTO ? "precision"
                                                          : NULL;
  KR_REQUIRE(!other, "a batch does not take the option %s", other);
  return KR_OK;
}

static bool may_retry(const kr_settings *s) {
  return s->method == KR_METHOD_AUTO && s->precond.kind == KR_PRECOND_AUTO;
}

/* Replaces the array with a copy unless the back end can index it by elements. */
static kr_status stage(batch_call *c, kr_array *array, kr_member_array *out) {
  const int64_t size = kr_scalar_size(array->dtype);
  bool serves = kr_is_local(array, c->context) && (uintptr_t)array->data % (uintptr_t)size == 0;
  for (int axis = 0; axis < array->ndim; axis++) {
    serves &= array->strides[axis] % size == 0;
  }
  KR_TRY(serves ? KR_OK : kr_scope_copy(&c->scope, c->context, array, array));
  out->data = array->data;
  for (int axis = 0; axis < array->ndim; axis++) {
    out->strides[axis] = array->strides[axis] / size;
  }
  return KR_OK;
}

static kr_array member_of(const kr_array *all, int64_t index) {
  kr_array one = *all;
  one.data = all->data ? (char *)all->data + index * all->strides[0] : NULL;
  kr_remove_axes(&one, 0, 1);
  return one;
}

/* In exact arithmetic n iterations are enough. A member with a second try to come gives up sooner.
 */
static kr_member_solves job_for(const batch_call *c) {
  const kr_settings *s = &c->settings;
  const int64_t usual = (may_retry(s) ? 5 : 100) * (c->rows + 10);
  return (kr_member_solves){
      c->a.dtype,
      c->count,
      .method = s->method == KR_METHOD_CG         ? KR_MEMBER_CG
                : s->method == KR_METHOD_MINRES   ? KR_MEMBER_MINRES
                : s->method == KR_METHOD_BICGSTAB ? KR_MEMBER_BICGSTAB
                                                  : (kr_member_method)0,
      .has_jacobi = s->precond.kind != KR_PRECOND_NONE,
      .has_guess = s->guess,
      .is_checked = s->convergence == KR_CONVERGENCE_CHECKED,
      .may_relax_rtol = s->convergence == KR_CONVERGENCE_CHECKED && !s->is_rtol_given,
      .rtol = s->rtol,
      .atol = s->atol,
      .error_tolerance = s->error_tolerance,
      .max_iterations = s->max_iterations >= 0 ? s->max_iterations : usual};
}

static kr_status solve_on_device(batch_call *c, kr_member_solves *job) {
  const size_t bytes = (size_t)c->count * sizeof *c->reports;
  KR_TRY(kr_scope_detach(&c->scope, &c->x, &c->a));
  KR_TRY(kr_scope_detach(&c->scope, &c->x, &c->b));
  KR_TRY(stage(c, &c->a, &job->a));
  KR_TRY(stage(c, &c->b, &job->b));
  KR_TRY(stage(c, &c->x, &job->x));
  KR_TRY(KR_BACKEND(c->context, krylov.solve_members, job));
  KR_TRY(kr_scope_scratch(&c->scope, c->context, (size_t)job->work_bytes, (void **)&job->work));

  const bool is_host = c->context->backend->host_memory;
  job->reports = c->reports;
  KR_TRY(is_host ? KR_OK : kr_scope_scratch(&c->scope, c->context, bytes, (void **)&job->reports));
  KR_TRY(KR_BACKEND(c->context, krylov.solve_members, job));
  return is_host ? KR_OK : KR_BACKEND(c->context, memory.download, job->reports, bytes, c->reports);
}

/* Where BiCGStab has had its iterations, the solver starts with factors. */
static kr_status solve_alone(const batch_call *c, kr_operator *a, int64_t index) {
  kr_member_report *own = &c->reports[index];
  kr_solver *solver = NULL;
  KR_TRY(kr_solver_make(a, NULL, &solver));
  kr_settings settings = c->settings;
  settings.guess = false;
  settings.max_iterations = settings.max_iterations < 0 ? solver->settings.max_iterations
                                                        : settings.max_iterations - own->iterations;
  if (own->method == KR_MEMBER_BICGSTAB && own->outcome != KR_INCONSISTENT) {
    settings.precond.kind = KR_PRECOND_LU;
  }
  solver->settings = settings;

  const kr_array b = member_of(&c->b, index);
  const kr_array x = member_of(&c->x, index);
  kr_report report;
  const kr_status status =
      kr_solver_run("a member", solver, (kr_solve_call){.b = &b, .x = &x}, &report);
  kr_solver_destroy(solver);
  if (status != KR_OK && status != KR_NOT_SOLVED) {
    return status == KR_NOT_FACTORED ? KR_OK : status;
  }
  *own = (kr_member_report){report.outcome, KR_MEMBER_KR_SOLVE, own->iterations + report.iterations,
                            report.residual, .error_estimate = report.error_estimate};
  return KR_OK;
}

static kr_status retry(const batch_call *c, int64_t index) {
  const kr_array values = member_of(&c->a, index);
  kr_sparse one = c->pattern ? *c->pattern : (kr_sparse){0};
  one.values = values;
  one.symmetry = one.one_triangle ? one.symmetry : KR_GENERAL;
  kr_operator *a = NULL;
  KR_TRY(c->pattern ? kr_operator_sparse(c->context, &one, &a)
                    : kr_operator_dense(c->context, &values, KR_GENERAL, &a));
  const kr_status status = solve_alone(c, a, index);
  kr_operator_destroy(a);
  return status;
}

static kr_status solve_all(batch_call *c, const kr_array *b, const kr_array *x) {
  kr_member_solves job = job_for(c);
  kr_sparse one = c->pattern ? *c->pattern : (kr_sparse){0};
  one.values = (kr_array){&(kr_complex){0, 0}, NULL, c->a.dtype, 1, .shape = {c->a.shape[1]}};
  KR_TRY(
      kr_member_pattern_of(&c->scope, c->context, c->pattern ? &one : NULL, c->rows, &job.pattern));
  if (c->count == 0 || c->rows == 0) {
    for (int64_t k = 0; k < c->count; k++) {
      c->reports[k] = (kr_member_report){KR_CONVERGED, .method = KR_MEMBER_CG};
    }
    return KR_OK;
  }

  c->b = *b;
  c->x = *x;
  KR_TRY(solve_on_device(c, &job));
  for (int64_t k = 0; k < c->count && may_retry(&c->settings); k++) {
    const kr_member_report *own = &c->reports[k];
    const bool has_iterations =
        c->settings.max_iterations < 0 || own->iterations < c->settings.max_iterations;
    KR_TRY(kr_is_solved(own->outcome) || own->outcome == KR_NOT_FINITE || !has_iterations
               ? KR_OK
               : retry(c, k));
  }
  KR_TRY(c->x.data == x->data ? KR_OK : kr_copy(&c->x, x));
  return kr_context_synchronize(c->context);
}

typedef struct request {
  const kr_sparse *pattern;
  const kr_array *a, *b, *x;
  const char *options;
  kr_member_report *members;
} request;

static kr_status solve(const request *r, kr_report *report) {
  batch_call c = {r->pattern, .reports = r->members};
  KR_TRY(check_arrays(&c, r->a, r->b, r->x));
  KR_TRY(parse_options(r->options, &c));
  KR_TRY(r->members ? KR_OK : kr_host_allocate(c.count, sizeof *c.reports, (void **)&c.reports));
  const kr_status status = KR_RANK_LOCAL(c.context, solve_all(&c, r->b, r->x));
  if (status == KR_OK) {
    kr_report_members(c.reports, c.count, report);
    snprintf(report->precond, sizeof report->precond, "%s",
             c.settings.precond.kind == KR_PRECOND_NONE ? "none" : "jacobi");
  }
  kr_scope_end(&c.scope);
  free(r->members ? NULL : c.reports);
  return status;
}

static kr_status run(const char *name, const request *r, kr_report *out) {
  KR_WITHOUT_TRAPS;
  const double began = kr_seconds_now();
  kr_report report = kr_blank_report();
  const kr_status status = kr_prefix_error(name, solve(r, &report));
  report.solve_seconds = kr_seconds_now() - began;
  return kr_deliver_report(name, status, &report, out);
}

kr_status kr_solve_batch(const kr_array *a, const kr_array *b, const kr_array *x,
                         const char *options, kr_member_report *members, kr_report *report) {
  return run(__func__, &(request){NULL, a, b, x, options, members}, report);
}

kr_status kr_solve_sparse_batch(const kr_sparse *a, const kr_array *b, const kr_array *x,
                                const char *options, kr_member_report *members, kr_report *report) {
  return run(__func__, &(request){a, a ? &a->values : NULL, b, x, options, members}, report);
}
