/* From the caller's arrays to the driver, and back with a report. */
#include <string.h>

#include "kernels/base/clock.h"
#include "kernels/base/fp_traps.h"
#include "linalg/algebra/composite.h"
#include "linalg/array/array.h"
#include "linalg/operator/operands.h"
#include "solvers/attempts.h"
#include "solvers/driver/diagnosis.h"
#include "solvers/driver/report.h"
#include "solvers/solver.h"

static kr_problem problem_for(const kr_solver *solver, const kr_solve_call *call) {
  const kr_settings *settings = &solver->settings;
  return (kr_problem){
      .guess = settings->guess && !call->is_inner,
      .is_inner = call->is_inner,
      .rtol = settings->rtol,
      .atol = settings->atol,
      .error_tolerance = settings->error_tolerance,
      .may_relax_rtol = !settings->is_rtol_given && !call->is_inner &&
                        settings->convergence == KR_CONVERGENCE_CHECKED,
      .max_iterations = settings->max_iterations,
      .check_interval = settings->check_interval,
      .count = call->columns,
  };
}

/* A monitor that is paced does not ask for each iteration. A GPU limits a burst's duration by
   itself, and on a CPU only a small system gains from one. */
static int64_t burst_for(const kr_solver *solver) {
  const int64_t few_entries = 4000000;
  const int64_t on_cpu = solver->a->info.nonzeros <= few_entries ? 32 : 0;
  const int64_t paced = solver->a->context->backend->host_memory ? on_cpu : KR_MAX_BURST;
  return solver->settings.burst == 0 && solver->settings.monitor_interval > 0
             ? paced
             : solver->settings.burst;
}

static kr_column model_column(const kr_solver *solver, kr_dtype dtype, kr_problem *problem) {
  kr_operator *a = solver->a;
  return (kr_column){
      .problem = problem,
      .original = {.context = a->context,
                   .space = {dtype, a->info.cols},
                   .range = {dtype, a->info.rows},
                   .a = kr_matvec_of(solver->projected ? solver->projected : a, dtype),
                   .is_projected = solver->projected != NULL,
                   .damping = solver->settings.damping},
      .run.burst = burst_for(solver),
      .run.restart = solver->settings.restart,
      .run.reductions = kr_policy_reductions(a, &solver->settings),
      .run.monitor = &problem->monitor,
      .result = {.outcome = KR_FAILED, .best = {NAN, NAN, NAN, NAN, NAN, .error.value = NAN}},
  };
}

/* All of b is copied before any x is written, since they may be one array. */
static kr_status fill_columns(const kr_solve_call *call, const kr_basis *copies,
                              kr_problem *problem) {
  for (int64_t k = 0; k < call->columns; k++) {
    kr_column *c = &problem->columns[k];
    const kr_system *system = &c->original;
    c->x = call->columns > 1 ? kr_column_of(call->x, k) : *call->x;
    if (k > 0 && !call->has_many_b) {
      c->b = problem->columns->b;
      c->result.removed = problem->columns->result.removed;
      continue;
    }
    const kr_array b = call->has_many_b ? kr_column_of(call->b, k) : *call->b;
    void *copy = copies->count > 0 ? kr_basis_at(copies, k) : NULL;
    c->b = copy ? copy : b.data;
    c->b = c->b ? c->b : c->iterate; /* a rank without rows must take the same branches */
    KR_TRY(copy ? kr_copy_to_vector(&b, system->context, system->range, copy) : KR_OK);
    if (system->null_space.count > 0 && problem->is_null_for_adjoint) {
      double *removed = &c->result.removed;
      KR_TRY(kr_project_b(system->context, &system->null_space, copy, c->run.d, removed));
    }
  }
  return KR_OK;
}

static kr_status set_up(kr_solve_call *call, kr_paced_monitor *paced, kr_attempts *attempts) {
  kr_solver *solver = attempts->solver;
  kr_problem *problem = attempts->problem;
  kr_context *context = solver->a->context;
  KR_TRY(kr_check_call(solver, call));
  KR_TRY(call->is_inner ? KR_OK : KR_RANK_LOCAL(context, kr_update_entries(solver->a)));
  const kr_dtype dtype = call->x->dtype;
  *problem = problem_for(solver, call);
  problem->monitor = (kr_monitor){kr_start_pacing(paced), .user = paced};
  kr_column model = model_column(solver, dtype, problem);
  KR_TRY(kr_null_space_basis(context, &solver->null_space, dtype, &model.original.null_space));

  const int64_t b_count = call->has_many_b ? call->columns : 1;
  const kr_array b = b_count > 1 ? kr_column_of(call->b, 0) : *call->b;
  const bool serves_as_it_is = kr_is_local(&b, context) && kr_is_contiguous(&b) &&
                               b.dtype == dtype && !kr_may_overlap(call->b, call->x) &&
                               model.original.null_space.count == 0;
  kr_basis copies = {model.original.range, .count = serves_as_it_is ? 0 : b_count};
  KR_TRY(kr_workspace_open(&solver->workspace, context, problem, &copies));
  for (int64_t k = 0; k < problem->count; k++) {
    model.original.shift = kr_shift_for(solver, call, k);
    model.run.system = model.original;
    problem->columns[k] = model;
  }
  KR_TRY(kr_attempts_start(attempts));
  KR_TRY(kr_assign_null_space(problem));
  return fill_columns(call, &copies, problem);
}

static kr_status drive(kr_attempts *attempts, kr_diagnosis *diagnosis) {
  const kr_problem *problem = attempts->problem;
  KR_TRY(problem->is_inner ? KR_OK : kr_verify_properties(problem));
  KR_TRY(kr_attempts_run(attempts));
  for (int64_t k = 0; k < problem->count && !problem->is_inner; k++) {
    if (kr_is_suspect(&problem->columns[k])) {
      return kr_diagnose(&problem->columns[k], diagnosis);
    }
  }
  return KR_OK;
}

/* A callback is probed before any iteration, so if it fails the best x is zero or the guess. */
static kr_status fail_to_set_up(const char *name, const kr_solver *solver,
                                const kr_solve_call *call, kr_status status, kr_report *report) {
  if (kr_callback_failed() && !solver->settings.guess) {
    kr_array zero = kr_array_like(call->x, NULL, &(kr_complex){0, 0}, call->x->dtype);
    memset(zero.strides, 0, sizeof zero.strides);
    report->residual = kr_array_copy(&zero, call->x) == KR_OK ? 1 : NAN;
    (void)kr_context_synchronize(call->x->context);
  }
  return kr_prefix_error(name, status);
}

/* Repeats the first column's last report. */
static bool poll_monitor(void *user) {
  kr_problem *problem = user;
  kr_monitor *monitor = &problem->monitor;
  kr_progress progress = {
      .max_iterations = problem->max_iterations, .residual = 1, .tolerance = problem->rtol};
  progress = problem->has_begun && problem->count > 0 ? problem->columns->run.progress : progress;
  progress.is_setting_up = true;
  monitor->stop.is_set_locally =
      monitor->stop.is_set_locally || monitor->function(monitor->user, &progress) != 0;
  return monitor->stop.is_set_locally;
}

static kr_status solve(const char *name, kr_solver *solver, kr_solve_call *call,
                       kr_report *report) {
  kr_context *context = solver->a->context;
  const double began = kr_seconds_now();
  kr_problem problem;
  kr_attempts attempts = {solver, call, .problem = &problem};
  solver->workspace.report_count = solver->attempt_count = 0;
  solver->solving = true;
  kr_paced_monitor paced = {solver->monitor, solver->monitor_user,
                            .interval = solver->settings.monitor_interval};
  kr_interrupt interrupt = kr_interrupt_by(poll_monitor, &problem);
  solver->budget.interrupt = solver->monitor ? &interrupt : NULL;
  kr_status status = kr_sync_status(context, set_up(call, &paced, &attempts));
  solver->solving = false;
  if (status != KR_OK) {
    solver->budget.interrupt = NULL;
    return fail_to_set_up(name, solver, call, status, report);
  }
  attempts.setup_seconds = kr_seconds_now() - began;

  kr_diagnosis diagnosis = {""};
  solver->solving = true;
  kr_stop_flag *outer_flag = kr_set_stop_flag(context, &problem.monitor.stop);
  status = drive(&attempts, &diagnosis);
  kr_set_stop_flag(context, outer_flag);
  solver->budget.interrupt = NULL;
  solver->solving = false;

  /* Even after a failure, nothing may still be running when the caller gets its arrays back. */
  const kr_status waited = kr_context_synchronize(context);
  status = kr_sync_status(context, status != KR_OK ? status : waited);
  report->setup_seconds = attempts.setup_seconds;
  report->solve_seconds = kr_seconds_now() - began - report->setup_seconds;

  kr_report *reports = solver->workspace.reports;
  for (int64_t k = 0; k < problem.count; k++) {
    kr_column *c = &problem.columns[k];
    c->result.outcome = waited == KR_OK ? c->result.outcome : KR_FAILED;
    reports[k] = *report;
    kr_report_column(c, kr_is_suspect(c) ? diagnosis.text : "", &reports[k]);
    kr_report_attempts(solver->attempts, solver->attempt_count, &solver->analysis.hints,
                       &reports[k]);
  }
  solver->workspace.report_count = problem.count;
  status = status ? status : kr_prefix_error(name, kr_check_blocks(solver, call, &problem));
  kr_report_attempts(solver->attempts, solver->attempt_count, &solver->analysis.hints, report);
  kr_report_all(solver->workspace.reports, solver->workspace.report_count, report);
  report->solve_seconds = kr_seconds_now() - began - report->setup_seconds;
  return status;
}

/* A failed set-up may have got further on some ranks than on others, so all discard it. */
static kr_status solve_together(const char *name, kr_solver *solver, kr_solve_call *call,
                                kr_report *report) {
  KR_TRY(kr_prefix_error(name, kr_solver_check_idle(solver)));
  kr_context *context = solver->a->context;
  kr_enter(context);
  const kr_status status = solve(name, solver, call, report);
  if (status != KR_OK && kr_ranks_of(context)) {
    kr_solver_forget(solver);
    kr_column_scaling_release(&solver->column_scaling);
  }
  return kr_leave(context, status);
}

kr_status kr_solver_run(const char *name, kr_solver *solver, kr_solve_call call,
                        kr_report *report) {
  KR_WITHOUT_TRAPS;
  kr_report own = kr_blank_report();
  const kr_status status = solve_together(name, solver, &call, &own);
  const kr_status delivered = kr_deliver_report(name, status, &own, report);
  return call.is_inner && status == KR_OK ? KR_OK : delivered;
}

kr_status kr_solver_solve(kr_solver *solver, const kr_array *b, const kr_array *x,
                          kr_report *report) {
  return kr_solver_run(__func__, solver, (kr_solve_call){.b = b, .x = x}, report);
}

kr_status kr_solver_solve_shifts(kr_solver *solver, int64_t count, const kr_complex *shifts,
                                 const kr_array *b, const kr_array *x, kr_report *report) {
  const kr_solve_call call = {b, x, .has_shifts = true, .shifts = shifts, .columns = count};
  return kr_solver_run(__func__, solver, call, report);
}

kr_status kr_solve(kr_operator *a, const kr_array *b, const kr_array *x, const char *options,
                   kr_report *report) {
  kr_solver *solver = NULL;
  kr_status status = kr_prefix_error(__func__, kr_solver_make(a, options, &solver));
  if (status == KR_OK) {
    status = kr_solver_run(__func__, solver, (kr_solve_call){.b = b, .x = x}, report);
  } else {
    const kr_report blank = kr_blank_report();
    kr_deliver_report(__func__, status, &blank, report);
  }
  kr_solver_destroy(solver);
  return status;
}
