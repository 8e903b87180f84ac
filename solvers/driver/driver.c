/* A solve is a series of cycles. Each restarts the method on the true residual, scaled to unit
   size, and runs it in check intervals of growing length. x is checked after every interval, and
   when the method meets its target; if x then fails, the target is lowered and the method continues
   in the same Krylov space. A cycle continues while the method's estimate agrees with the true
   residual, and the solve continues while cycles reduce it.

   All columns run each interval together, and start their cycles together. */
#include "solvers/driver/driver.h"

#include "solvers/driver/check.h"
#include "solvers/driver/cycle_scaling.h"
#include "solvers/driver/error_estimate.h"
#include "solvers/driver/restart.h"
#include "solvers/driver/stopping_test.h"
#include "solvers/driver/targets.h"
#include "solvers/driver/true_residual.h"
#include "solvers/methods/batch.h"
#include "solvers/methods/run.h"

/* In iterations. Each later interval doubles the length of the cycle, so checks cost little. */
enum { FIRST_CHECK_INTERVAL = 256 };

/* Verification has stalled after FACTOR times the iterations that x took to pass + ITERATIONS. */
enum { VERIFICATION_FACTOR = 10, VERIFICATION_ITERATIONS = 1000 };

/* Ends the solve if the method, the monitor or the limit on iterations calls for that. */
static void finish_if_stopped(kr_column *c) {
  const kr_run *run = &c->run;
  if (run->stop == KR_STOP_OPERATOR_NOT_FINITE) {
    kr_finish_not_finite(c, KR_NAN_FROM_OPERATOR);
  } else if (run->stop == KR_STOP_PRECONDITIONER_NOT_FINITE) {
    kr_finish_not_finite(c, KR_NAN_FROM_PRECONDITIONER);
  } else if (run->stop == KR_STOP_INDEFINITE_PRECONDITIONER) {
    kr_finish_column(c, KR_INDEFINITE_PRECONDITIONER);
  } else if (run->stop == KR_STOP_INDEFINITE_OPERATOR) {
    kr_finish_column(c, KR_INDEFINITE_OPERATOR);
  } else if (kr_is_stopped_by_empty_rows(c)) {
    kr_finish_column(c, KR_INCONSISTENT);
  } else if (run->monitor->has_stopped || run->iterations >= c->problem->max_iterations) {
    kr_check_least_squares(c, false);
    kr_finish_column(c, run->monitor->has_stopped ? KR_STOPPED : KR_MAX_ITERATIONS);
  } else if (c->passed_at > 0 && c->result.best.error.value <= c->result.error_tolerance &&
             run->iterations > VERIFICATION_FACTOR * c->passed_at + VERIFICATION_ITERATIONS) {
    kr_finish_column(c, KR_STAGNATED);
  }
}

static kr_status begin(kr_column *c) {
  const kr_problem *problem = c->problem;
  kr_run *run = &c->run;
  kr_column_result *result = &c->result;
  KR_TRY(kr_vector_norm(c->original.context, c->original.range, c->b, &result->b_norm));
  if (!isfinite(result->b_norm)) {
    kr_finish_not_finite(c, KR_NAN_FROM_B);
    return problem->guess ? KR_OK : kr_check_zero(c);
  }
  result->tolerance = fmax(problem->rtol * result->b_norm, problem->atol);
  result->error_tolerance =
      kr_error_tolerance(problem, kr_quotient(result->tolerance, result->b_norm));
  KR_TRY(kr_measure_b(c));
  KR_TRY(problem->guess && result->b_norm > 0 ? kr_check_guess(c) : kr_check_zero(c));
  if (problem->rescaling && problem->rescaling->rows.statistics.has_nan) {
    kr_finish_not_finite(c, KR_NAN_FROM_OPERATOR);
  }

  run->to_relative = result->b_norm > 0 ? 1 / result->b_norm : 0;
  run->progress = (kr_progress){.max_iterations = problem->max_iterations,
                                .tolerance = result->tolerance * run->to_relative,
                                .column = c - problem->columns};
  kr_observe(run, 0, c->now.residual);
  kr_check_least_squares(c, false);
  finish_if_stopped(c);
  return KR_OK;
}

/* Rounding to single precision may be the cause of any failure but these. */
static bool may_need_double(const kr_column_result *result) {
  return !kr_is_solved(result->outcome) && result->outcome != KR_STOPPED &&
         result->outcome != KR_MAX_ITERATIONS &&
         !(result->outcome == KR_NOT_FINITE && result->nan_source <= KR_NAN_FROM_GUESS);
}

static bool can_resume(const kr_column *c) {
  if (c->is_finished && !kr_awaits_factors(c) && kr_is_at_limit(c) &&
      (!c->problem->is_mixed || c->result.best.error.is_reliable)) {
    return false;
  }
  if (kr_is_stopped_by_empty_rows(c)) {
    return false;
  }
  if (c->problem->is_mixed) {
    return may_need_double(&c->result);
  }
  switch (c->result.outcome) {
    case KR_ACCURACY_LIMIT:
    case KR_INCONSISTENT:
    case KR_INDEFINITE_PRECONDITIONER:
    case KR_STAGNATED:
    case KR_BREAKDOWN:
      return c->result.tolerance > 0 && c->run.iterations < c->problem->max_iterations;
    case KR_NOT_FINITE:
      return !kr_is_plain(&c->run.system) && c->result.nan_source >= KR_NAN_FROM_PRECONDITIONER;
    default:
      return !c->is_finished;
  }
}

/* Prepares a column for another attempt, from the best x so far. If its residual is already small,
   Jacobi's first steps will reduce only the part that has little error behind it. */
static kr_status resume(kr_column *c) {
  const kr_measures *best = &c->result.best;
  c->may_hide_error |= kr_is_plain(&c->run.system) && kr_has_small_residuals(c, best) &&
                       !kr_has_small_error(c, best);
  if (c->result.outcome == KR_INCONSISTENT) {
    c->inconsistent_at = c->result.best.damped_residual;
  }
  c->result.outcome = KR_FAILED;
  c->result.restarts += c->result.restarts < INT32_MAX;
  c->is_finished = c->is_in_cycle = c->run.has_broken_down = false;
  c->cycles = c->stalled_restarts = 0;
  c->near_null_residual = 0;
  c->run.estimates = (kr_estimates){0};
  return kr_return_to_best(c);
}

/* Sets the factor from the method's estimate, perhaps rescaled, to the monitor's residual. */
static void set_relative_factor(kr_column *c) {
  const kr_measures *now = &c->now;
  const bool is_plain = c->rhs_norm == now->damped_residual && !kr_relaxes(c->problem);
  const double relative = fmax(now->damped_residual, now->scaled) / c->result.b_norm;
  c->run.to_relative =
      is_plain ? 1 / c->rhs_scale / c->result.b_norm : kr_quotient(relative, c->first_estimate);
}

static kr_status relax_and_check(kr_column *c) {
  const kr_error_estimate error = c->now.error;
  KR_TRY(kr_relax_fixed_rows(c));
  KR_TRY(kr_check_iterate(c));
  c->now.error = error;
  c->result.best.error = c->is_at_best ? error : c->result.best.error;
  return KR_OK;
}

static kr_status start_cycle(kr_column *c, const kr_method *method) {
  kr_run *run = &c->run;
  c->first_iteration = run->iterations;
  c->best_before = c->result.best;
  c->slow_error_before = c->slow_error;
  if (c->cycles == 0) {
    c->least_merit = kr_merit(c, &c->result.best);
    c->least_error = INFINITY;
  }
  KR_TRY(kr_relaxes(c->problem) ? relax_and_check(c) : KR_OK);
  KR_TRY(c->is_finished ? KR_OK : kr_scale_cycle(c));
  if (c->is_finished) {
    return KR_OK;
  }

  kr_set_first_targets(c);
  set_relative_factor(c);
  c->scaled_before = c->now.scaled;
  c->history.cycle_length = 0;
  run->estimates.growth = (kr_growth){0};
  run->allows_pipelining = c->cycles == 0 && !c->problem->is_least_squares;
  run->stop = KR_STOP_NONE;
  if (run->estimate > run->target) {
    KR_TRY(method->start(run));
    finish_if_stopped(c);
    c->is_in_cycle = !c->is_finished;
  }
  return KR_OK;
}

/* Adds the method's updates to the iterate, and keeps its estimates of ||A|| and ||A^-1||. */
static kr_status collect(kr_column *c, const kr_method *method, double *length) {
  kr_run *run = &c->run;
  const kr_system *system = &run->system;
  kr_column_result *result = &c->result;
  c->residual = NULL;
  KR_TRY(method->finish ? method->finish(run) : KR_OK);
  const bool sees_a = !system->m.op && !kr_is_rescaled(c->problem);
  if (sees_a) {
    result->norm = fmax(result->norm, run->estimates.norm / system->scale);
  }
  /* Later cycles of least squares work on rounding error, which excites the null space. */
  if (sees_a && (c->cycles == 0 || !c->problem->is_least_squares)) {
    result->inverse_norm = fmax(result->inverse_norm, run->estimates.inverse_norm * system->scale);
  }
  return kr_add_steps(c, length);
}

/* Where C has scaled down the unknowns of penalty rows, the method hardly sees their residuals. So
   those rows are solved directly before the check. */
static kr_status measure_step(kr_column *c) {
  const bool is_polished =
      kr_scales_of(c->problem).right && kr_relaxes(c->problem) && c->run.stop == KR_STOP_TARGET;
  KR_TRY(is_polished ? kr_relax_fixed_rows(c) : KR_OK);
  return kr_measure_step(c);
}

/* Lets a run that has met its target continue its check interval, if the method can. */
static kr_status resume_interval(kr_column *c, const kr_method *method) {
  kr_run *run = &c->run;
  KR_TRY(kr_vector_clear(run->system.context, run->system.space, run->d));
  KR_TRY(method->resume(run));
  c->is_running = run->stop != KR_STOP_TARGET;
  if (run->stop == KR_STOP_NONE && run->iterations >= run->last_iteration) {
    run->stop = KR_STOP_ITERATIONS;
  }
  return KR_OK;
}

static bool is_at_waypoint(const kr_column *c) {
  const kr_run *run = &c->run;
  return run->stop == KR_STOP_TARGET && run->estimate > run->target &&
         run->estimate <= run->waypoint && !run->monitor->has_stopped;
}

static void note_null_vector(kr_column *c, const kr_method *method) {
  const kr_run *run = &c->run;
  const double best = c->result.best.damped_residual;
  const bool is_near_null = run->stop == KR_STOP_NEAR_NULL || run->stop == KR_STOP_SINGULAR;
  if (is_near_null && (c->now.damped_residual <= kr_drift * best || method->residual_may_grow)) {
    c->near_null_residual = fmin(c->now.damped_residual, best);
  }
  /* What is null in single precision need not be in double. */
  c->has_met_null_vector |= !c->problem->is_mixed && (is_near_null || kr_has_met_null_vector(run));
}

/* Called when the run has stopped. At a waypoint it only updates the iterate, with no product. */
static kr_status measure_after_interval(kr_column *c, const kr_method *method) {
  kr_run *run = &c->run;
  c->is_running = false;
  KR_TRY(collect(c, method, &c->step_length));
  if (is_at_waypoint(c) && method->resume) {
    run->waypoint = 0;
    KR_TRY(resume_interval(c, method));
    if (c->is_running) {
      c->history.waypoint_length = c->step_length;
      c->history.waypoint_estimate = run->estimate;
      return KR_OK;
    }
  }
  return measure_step(c);
}

static kr_status check_after_interval(kr_column *c, const kr_method *method) {
  kr_run *run = &c->run;
  KR_TRY(kr_check_step(c));
  if (run->stop == KR_STOP_TARGET) {
    kr_check_least_squares(c, false);
  }
  finish_if_stopped(c);
  note_null_vector(c, method);
  c->is_in_cycle = !c->is_finished && kr_follows_estimate(c, &c->before);
  if (c->is_in_cycle && run->stop == KR_STOP_TARGET && method->resume && kr_lower_targets(c)) {
    KR_TRY(resume_interval(c, method));
  }
  c->is_in_cycle &= c->is_running || kr_can_continue(run->stop);
  return KR_OK;
}

static kr_status start_interval(kr_column *c) {
  const kr_problem *problem = c->problem;
  kr_run *run = &c->run;
  c->is_running = true;
  if (kr_can_continue(run->stop)) {
    const int64_t length = problem->check_interval > 0
                               ? problem->check_interval - run->iterations % problem->check_interval
                               : kr_max(FIRST_CHECK_INTERVAL, run->iterations - c->first_iteration);
    run->last_iteration =
        run->iterations + kr_min(length, problem->max_iterations - run->iterations);
    if (problem->review && problem->next_review > run->iterations) {
      run->last_iteration = kr_min(run->last_iteration, problem->next_review);
    }
    run->stop = KR_STOP_NONE;
  }
  return kr_vector_clear(run->system.context, run->system.space, run->d);
}

/* Advances the running columns until one or all stop. Sets `*goes_on` if any is still running. */
static kr_status advance(kr_problem *problem, const kr_method *method, bool is_first,
                         bool *goes_on) {
  kr_batch batch = problem->batch;
  batch.shares_rhs = problem->shares_rhs && is_first;
  batch.count = 0;
  KR_FOR_EACH_COLUMN(c, problem) {
    if (c->is_running) {
      batch.runs[batch.count++] = &c->run;
    }
  }
  const int64_t running = batch.count;
  kr_batch_drop_stopped(&batch);
  if (batch.count > 0 && (batch.count == running || !batch.shares_rhs)) {
    KR_TRY(method->advance ? method->advance(batch) : kr_batch_step(batch, method->step));
  }
  *goes_on = false;
  KR_FOR_EACH_COLUMN(c, problem) {
    const bool has_stopped = c->run.stop != KR_STOP_NONE || problem->monitor.has_stopped;
    KR_TRY(c->is_running && has_stopped ? measure_after_interval(c, method) : KR_OK);
  }
  KR_TRY(method->is_direct ? kr_precondition_residuals(problem) : KR_OK);
  KR_FOR_EACH_COLUMN(c, problem) {
    KR_TRY(c->is_measured ? check_after_interval(c, method) : KR_OK);
    *goes_on |= c->is_running;
  }
  return KR_OK;
}

/* Runs one check interval. Sets `*ran` if any column was still in a cycle. */
static kr_status run_until_check(kr_problem *problem, const kr_method *method, bool is_first,
                                 bool *ran) {
  *ran = false;
  KR_FOR_EACH_COLUMN(c, problem) {
    *ran |= c->is_in_cycle;
    KR_TRY(c->is_in_cycle ? start_interval(c) : KR_OK);
  }
  for (bool goes_on = *ran; goes_on;) {
    KR_TRY(advance(problem, method, is_first, &goes_on));
  }
  return KR_OK;
}

static kr_status review(kr_problem *problem) {
  bool is_running = false;
  KR_FOR_EACH_COLUMN(c, problem) {
    is_running |= !c->is_finished && (problem->next_review == 0 || !kr_is_at_limit(c));
  }
  return problem->review && is_running ? problem->review(problem->reviewer, problem) : KR_OK;
}

/* Sets `*goes_on` unless all columns have finished. */
static kr_status run_cycle(kr_problem *problem, bool is_first, bool *goes_on) {
  const kr_method *method = is_first ? problem->method : problem->later_method;
  KR_FOR_EACH_COLUMN(c, problem) {
    KR_TRY(c->is_finished ? KR_OK : start_cycle(c, method));
  }
  for (bool ran = true; ran && !problem->is_interrupted;) {
    KR_TRY(run_until_check(problem, method, is_first, &ran));
    KR_TRY(ran ? review(problem) : KR_OK);
  }
  *goes_on = false;
  KR_FOR_EACH_COLUMN(c, problem) {
    KR_TRY(c->is_finished || problem->is_interrupted ? KR_OK : kr_end_cycle(c));
    *goes_on |= !c->is_finished && !problem->is_interrupted;
  }
  return KR_OK;
}

kr_status kr_drive(kr_problem *problem) {
  KR_FOR_EACH_COLUMN(c, problem) {
    KR_TRY(!problem->has_begun ? begin(c) : c->resumes ? resume(c) : KR_OK);
  }
  problem->has_begun = true;
  problem->is_interrupted = false;
  problem->next_review = 0;
  KR_TRY(review(problem));
  for (bool is_first = true, goes_on = true; goes_on; is_first = false) {
    KR_TRY(run_cycle(problem, is_first, &goes_on));
  }
  KR_FOR_EACH_COLUMN(c, problem) {
    c->resumes = can_resume(c);
  }
  return KR_OK;
}
