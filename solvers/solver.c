/* Creating and destroying a solver, and its setters and getters. */
#include "solvers/solver.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/base/error.h"
#include "kernels/runtime/memory.h"
#include "linalg/operator/operands.h"
#include "solvers/projection.h"

static kr_status make(kr_operator *a, const char *options, kr_solver **out) {
  kr_settings settings = kr_default_settings(a->info.dtype, kr_min(a->total_rows, a->total_cols));
  KR_TRY(kr_settings_parse(options, &settings));

  KR_TRY(kr_host_allocate(1, sizeof **out, (void **)out));
  (*out)->references = 1;
  (*out)->a = kr_operator_retain(a);
  (*out)->settings = settings;
  (*out)->budget.context = a->context;
  (*out)->analysis = kr_analysis_of(a, &(*out)->budget);
  return KR_OK;
}

kr_status kr_solver_make(kr_operator *a, const char *options, kr_solver **out) {
  KR_REQUIRE(out, "out is null");
  *out = NULL;
  KR_REQUIRE(a, "the operator is null");
  const kr_status status = kr_context_agree(a->context, make(a, options, out));
  if (status != KR_OK) {
    kr_solver_destroy(*out);
    *out = NULL;
  }
  return status;
}

kr_status kr_solver_create(kr_operator *a, const char *options, kr_solver **out) {
  return kr_prefix_error(__func__, kr_solver_make(a, options, out));
}

void kr_solver_destroy(kr_solver *solver) {
  if (solver && atomic_fetch_sub(&solver->references, 1) == 1) {
    kr_drop_reverse_solve(solver);
    kr_operator_destroy(solver->projected);
    kr_null_space_release(solver->a->context, &solver->null_space);
    kr_null_space_release(solver->a->context, &solver->deflation.vectors);
    kr_workspace_release(solver->a->context, &solver->workspace);
    kr_block_checks_release(solver->a->context, &solver->block_checks);
    kr_solver_forget(solver);
    kr_analysis_end(&solver->analysis);
    kr_host_hints_release(&solver->analysis.hints);
    kr_operator_destroy(solver->user_preconditioner);
    kr_operator_destroy(solver->rounded);
    kr_operator_destroy(solver->working);
    kr_rescaling_release(&solver->rescaling);
    kr_column_scaling_release(&solver->column_scaling);
    kr_operator_destroy(solver->a);
    free(solver);
  }
}

kr_status kr_solver_check_idle(const kr_solver *solver) {
  KR_REQUIRE(solver, "the solver is null");
  KR_REQUIRE(!solver->solving,
             "the solver is in the middle of a solve; a callback needs one of its own");
  return KR_OK;
}

void kr_solver_forget(kr_solver *solver) {
  kr_deflation_forget(&solver->deflation);
  kr_precond_release(&solver->precond);
  kr_operator_destroy(solver->jacobi);
  solver->jacobi = NULL;
  solver->policy.memory.keeps_choice = false;
}

kr_status kr_solver_set_options(kr_solver *solver, const char *options) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  const kr_settings old = solver->settings;
  const kr_settings *now = &solver->settings;
  KR_TRY(kr_prefix_error(__func__, kr_settings_parse(options, &solver->settings)));
  if (old.method != now->method || old.precision != now->precision ||
      !kr_same_precond_options(&old.precond, &now->precond)) {
    solver->policy.memory.keeps_choice = false;
    solver->policy.memory.needs_double_at = 0;
  }
  if (old.memory_limit != now->memory_limit) {
    kr_solver_forget(solver);
  }
  return KR_OK;
}

kr_status kr_solver_set_tolerances(kr_solver *solver, double rtol, double atol) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  KR_REQUIRE(
      isfinite(rtol) && rtol >= 0 && isfinite(atol) && atol >= 0,
      "kr_solver_set_tolerances: rtol is %g and atol is %g; each must be finite, and 0 or more",
      rtol, atol);
  solver->settings.rtol = rtol;
  solver->settings.is_rtol_given = true;
  solver->settings.atol = atol;
  return KR_OK;
}

kr_status kr_solver_set_max_iterations(kr_solver *solver, int64_t max_iterations) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  KR_REQUIRE(max_iterations >= 0, "kr_solver_set_max_iterations: %" PRId64 " is negative",
             max_iterations);
  solver->settings.max_iterations = max_iterations;
  return KR_OK;
}

kr_status kr_solver_set_shift(kr_solver *solver, double real, double imaginary) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  KR_REQUIRE(isfinite(real) && isfinite(imaginary), "kr_solver_set_shift: %g%+gi is not finite",
             real, imaginary);
  solver->settings.shift = (kr_complex){real, imaginary};
  return KR_OK;
}

kr_status kr_solver_get_shift(const kr_solver *solver, double *real, double *imaginary) {
  KR_REQUIRE(solver && real && imaginary, "kr_solver_get_shift: %s is null",
             solver ? "an output" : "the solver");
  *real = solver->settings.shift.re;
  *imaginary = solver->settings.shift.im;
  return KR_OK;
}

kr_status kr_solver_set_guess(kr_solver *solver, int x_is_a_guess) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  solver->settings.guess = x_is_a_guess != 0;
  return KR_OK;
}

kr_status kr_solver_set_pinv(kr_solver *solver, int wants_pseudoinverse) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  solver->settings.pinv = wants_pseudoinverse != 0;
  return KR_OK;
}

/* A failure changes nothing. */
static kr_status set_subspace(kr_solver *solver, const kr_array *vectors, bool projects) {
  KR_TRY(kr_solver_check_idle(solver));
  kr_null_space fresh = {0};
  kr_operator *projected = NULL;
  KR_TRY(kr_null_space_set(&fresh, solver->a, vectors));
  const kr_status status =
      projects && vectors ? kr_projected_operator(solver->a, &fresh, &projected) : KR_OK;
  kr_null_space_release(solver->a->context, status == KR_OK ? &solver->null_space : &fresh);
  KR_TRY(status);

  kr_deflation_forget(&solver->deflation);
  kr_operator_destroy(solver->projected);
  solver->projected = projected;
  solver->null_space = fresh;
  return KR_OK;
}

kr_status kr_solver_set_null_space(kr_solver *solver, const kr_array *vectors) {
  return kr_prefix_error(__func__, set_subspace(solver, vectors, false));
}

kr_status kr_solver_set_projection(kr_solver *solver, const kr_array *vectors) {
  return kr_prefix_error(__func__, set_subspace(solver, vectors, true));
}

kr_status kr_solver_set_deflation(kr_solver *solver, const kr_array *vectors) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  KR_TRY(
      kr_prefix_error(__func__, kr_null_space_set(&solver->deflation.vectors, solver->a, vectors)));
  kr_deflation_forget(&solver->deflation);
  return KR_OK;
}

kr_status kr_solver_get_report(const kr_solver *solver, int64_t column, kr_report *report) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  KR_REQUIRE(report, "kr_solver_get_report: report is null");
  const int64_t count = solver->workspace.report_count;
  KR_REQUIRE(column >= -count && column < count,
             "kr_solver_get_report: there is no column %" PRId64 "; the last solve had %" PRId64,
             column, count);
  *report = solver->workspace.reports[column < 0 ? column + count : column];
  return KR_OK;
}

kr_status kr_solver_get_attempt(const kr_solver *solver, int64_t index, kr_attempt *out) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  KR_REQUIRE(out, "kr_solver_get_attempt: out is null");
  const int count = solver->attempt_count;
  KR_REQUIRE(index >= -count && index < count,
             "kr_solver_get_attempt: there is no attempt %" PRId64 "; the last solve had %d", index,
             count);
  *out = solver->attempts[index < 0 ? index + count : index];
  return KR_OK;
}

kr_status kr_solver_set_hints(kr_solver *solver, const kr_hints *hints) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  KR_TRY(kr_prefix_error(__func__, kr_host_hints_set(&solver->analysis.hints, solver->a, hints)));
  kr_solver_forget(solver);
  return KR_OK;
}

kr_status kr_solver_set_monitor(kr_solver *solver, kr_monitor_fn monitor, void *user) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  solver->monitor = monitor;
  solver->monitor_user = user;
  return KR_OK;
}

static kr_status check_fit(const kr_solver *solver, const kr_operator *m) {
  const kr_operator *a = solver->a;
  KR_REQUIRE(m->info.rows == a->info.cols && m->info.cols == a->info.cols,
             "the preconditioner is %" PRId64 "x%" PRId64 ", but A is %" PRId64 "x%" PRId64,
             m->info.rows, m->info.cols, a->info.rows, a->info.cols);
  KR_REQUIRE(!m->type->inner_solver || m->type->inner_solver(m) != solver,
             "an inner solve needs a solver of its own");
  return kr_check_compatible(a, m, "the preconditioner");
}

kr_status kr_solver_set_preconditioner(kr_solver *solver, kr_operator *m) {
  KR_TRY(kr_prefix_error(__func__, kr_solver_check_idle(solver)));
  KR_TRY(kr_prefix_error(__func__,
                         kr_context_agree(solver->a->context, m ? check_fit(solver, m) : KR_OK)));
  kr_operator *old = solver->user_preconditioner;
  solver->user_preconditioner = kr_operator_retain(m);
  kr_operator_destroy(old);
  return KR_OK;
}
