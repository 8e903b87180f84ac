/* From the caller's arrays to the driver, and back with a report. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "kernels/error.h"
#include "linalg/array.h"
#include "linalg/vector.h"
#include "solvers/choice.h"
#include "solvers/report.h"

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static kr_status check_vector(const kr_operator *a, const kr_array *v, const char *name,
                              int64_t length) {
  KR_REQUIRE(kr_element_count(v) == length,
             "%s has shape %s, but A is %" PRId64 "x%" PRId64 ", so it needs %" PRId64 " elements",
             name, kr_format_shape(v).text, a->info.rows, a->info.cols, length);
  KR_REQUIRE(kr_is_scalar_type(v->dtype) && kr_is_single(v->dtype) == kr_is_single(a->info.dtype),
             "%s is %s, but A is %s; they must have one precision", name, kr_dtype_name(v->dtype),
             kr_dtype_name(a->info.dtype));
  return KR_OK;
}

static kr_status check_arguments(const kr_solver *solver, const kr_array *b, const kr_array *x) {
  const kr_operator *a = solver->a;
  KR_TRY(kr_array_check(b, "b"));
  KR_TRY(kr_array_check_output(x, "x"));
  KR_TRY(check_vector(a, b, "b", a->info.rows));
  KR_TRY(check_vector(a, x, "x", a->info.cols));
  if (kr_is_complex(x->dtype)) {
    return KR_OK;
  }
  const kr_operator *m = solver->user_preconditioner;
  KR_REQUIRE(!kr_is_complex(a->info.dtype), "x is real, but A is complex");
  KR_REQUIRE(!kr_is_complex(b->dtype), "x is real, but b is complex");
  KR_REQUIRE(!m || !kr_is_complex(m->info.dtype), "x is real, but the preconditioner is complex");
  KR_REQUIRE(solver->settings.shift.im == 0, "x is real, but the shift is complex");
  return KR_OK;
}

/* A real b goes into the real parts of a complex vector. */
static kr_status copy_b(const kr_system *system, const kr_array *b, void *copy) {
  kr_array target = kr_array_like(b, system->context, copy, system->space.dtype);
  if (b->dtype != target.dtype) {
    KR_TRY(kr_vector_clear(system->context, system->space, copy));
    target.dtype = b->dtype;
  }
  return kr_copy(b, &target);
}

static kr_action action_of(kr_operator *op, kr_dtype dtype) {
  return (kr_action){op, op ? op->type->apply : NULL, dtype, NULL};
}

static kr_status set_up(kr_solver *solver, const kr_array *b, const kr_array *x,
                        kr_problem *problem, kr_report *report) {
  kr_choice choice;
  KR_TRY(check_arguments(solver, b, x));
  KR_TRY(kr_choose(solver, x->dtype, &choice));
  snprintf(report->method, sizeof report->method, "%s", choice.method->name);
  snprintf(report->precond, sizeof report->precond, "%s", choice.preconditioner_name);

  const kr_settings *settings = &solver->settings;
  kr_context *context = solver->a->context;
  *problem = (kr_problem){
      .method = choice.method,
      .run.system = {.context = context,
                     .space = {x->dtype, solver->a->info.rows},
                     .a = action_of(solver->a, x->dtype),
                     .m = action_of(choice.preconditioner, x->dtype),
                     .shift = settings->shift},
      .run.monitor = {.function = solver->monitor, .user = solver->monitor_user},
      .run.burst = settings->burst,
      .b = b->data,
      .x = x,
      .guess = settings->guess,
      .rtol = settings->rtol,
      .atol = settings->atol,
      .max_iterations = settings->max_iterations,
  };

  if (kr_is_local(b, context) && kr_is_contiguous(b) && b->dtype == x->dtype &&
      !kr_may_overlap(b, x)) {
    return kr_workspace_assign(&solver->workspace, problem, NULL);
  }
  void *copy = NULL;
  KR_TRY(kr_workspace_assign(&solver->workspace, problem, &copy));
  problem->b = copy;
  return copy_b(&problem->run.system, b, copy);
}

static kr_status run(kr_solver *solver, kr_problem *problem, kr_report *report) {
  kr_verdict verdict;
  solver->solving = true;
  const kr_status status = kr_drive(problem, &verdict);
  solver->solving = false;

  /* Even after a failure, nothing may still be running when the caller gets its arrays back. */
  const kr_status waited = kr_context_synchronize(solver->a->context);
  if (status != KR_OK || waited != KR_OK) {
    verdict.outcome = KR_FAILED;
  }
  kr_report_verdict(problem, &verdict, report);
  return status != KR_OK ? status : waited;
}

/* Completes the report, and turns its outcome into a status. A callback's error stays as it is. */
static kr_status conclude(const char *call, kr_status status, kr_report *report) {
  if (status != KR_OK) {
    snprintf(report->message, sizeof report->message, "%s", kr_last_error());
    return status;
  }
  return report->outcome == KR_CONVERGED ? KR_OK
                                         : KR_FAIL(KR_NOT_SOLVED, "%s: %s", call, report->message);
}

static kr_status solve(const char *call, kr_solver *solver, const kr_array *b, const kr_array *x,
                       kr_report *report) {
  const double began = seconds_now();
  kr_problem problem;
  KR_TRY(kr_blame(call, kr_solver_check_idle(solver)));
  KR_TRY(kr_blame(call, set_up(solver, b, x, &problem, report)));
  report->setup_seconds = seconds_now() - began;

  const kr_status status = run(solver, &problem, report);
  report->solve_seconds = seconds_now() - began - report->setup_seconds;
  return status;
}

static const kr_report blank_report = {.outcome = KR_FAILED, .residual = NAN, .residual_norm = NAN};

kr_status kr_solver_solve(kr_solver *solver, const kr_array *b, const kr_array *x,
                          kr_report *report) {
  kr_report unwanted;
  report = report ? report : &unwanted;
  *report = blank_report;
  return conclude(__func__, solve(__func__, solver, b, x, report), report);
}

kr_status kr_solve(kr_operator *a, const kr_array *b, const kr_array *x, const char *options,
                   kr_report *report) {
  kr_report unwanted;
  report = report ? report : &unwanted;
  *report = blank_report;

  kr_solver *solver = NULL;
  kr_status status = kr_blame(__func__, kr_solver_make(a, options, &solver));
  if (status == KR_OK) {
    status = solve(__func__, solver, b, x, report);
  }
  kr_solver_destroy(solver);
  return conclude(__func__, status, report);
}
