/* A solver as an operator. */
#include "solvers/solver.h"

typedef struct inner {
  kr_solver *solver;
} inner;

/* Missing the tolerance is expected. A failure that would recur on every call is an error. */
static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  kr_report report;
  const kr_solve_call call = {.b = x, .x = y, .is_inner = true};
  const kr_status status =
      kr_solver_run("an inner solve", ((inner *)op->data)->solver, call, &report);
  const bool is_usable = report.outcome != KR_FAILED && report.outcome != KR_NOT_FINITE &&
                         report.outcome != KR_INDEFINITE_OPERATOR &&
                         report.outcome != KR_INDEFINITE_PRECONDITIONER;
  if (status == KR_OK && !is_usable) {
    return KR_FAIL(KR_NOT_SOLVED, "an inner solve failed: %s", report.message);
  }
  return status;
}

static void destroy(kr_operator *op) {
  kr_solver_destroy(((inner *)op->data)->solver);
}

static const struct kr_solver *solver_of(const kr_operator *op) {
  return ((const inner *)op->data)->solver;
}

static const kr_operator_type inner_solve_type = {
    .name = "an inner solve",
    .apply = apply,
    .destroy = destroy,
    .inner_solver = solver_of,
};

static kr_status build(kr_solver *solver, kr_operator **out) {
  KR_REQUIRE(solver, "the solver is null");
  const kr_operator *a = solver->a;
  const kr_operator *m = solver->user_preconditioner;
  const bool is_complex = solver->settings.shift.im != 0 || (m && kr_is_complex(m->info.dtype)) ||
                          solver->null_space.is_complex || solver->deflation.vectors.is_complex;
  const kr_operator_info info = {
      .rows = a->info.cols,
      .cols = a->info.rows,
      .nonzeros = -1,
      .dtype = is_complex ? kr_complex_type(a->info.dtype) : a->info.dtype,
      .traits = KR_VARYING};
  KR_TRY(kr_operator_create(&inner_solve_type, a->context, &info, sizeof(inner), out));
  (*out)->communicates = a->context->ranks != NULL;
  atomic_fetch_add(&solver->references, 1);
  ((inner *)(*out)->data)->solver = solver;
  return KR_OK;
}

kr_status kr_operator_inner_solve(kr_solver *solver, kr_operator **out) {
  kr_context *context = solver ? solver->a->context : NULL;
  KR_RETURN_OPERATOR(context, out, build(solver, out));
}
