/* A solve is a series of cycles. Each starts the method afresh on the true residual, scaled to unit
   size, and lets it advance in legs of growing length. After every leg comes the check. A cycle
   goes on while the method's estimate agrees with the truth; the solve goes on while cycles help.

   Columns go through each leg together, and start their cycles together. */
#include "solvers/driver.h"

#include "solvers/check.h"
#include "solvers/run.h"
#include "solvers/team.h"

enum {
  FIRST_LEG = 256, /* iterations; each later leg doubles the cycle, so checks cost little */
  PATIENCE = 3     /* cycles in a row that may fail to help */
};

/* A method aims this far under the tolerance, lest the check fail by a hair: a little at first, and
   more once a check has failed. */
static const double first_margin = 0.99;
static const double later_margin = 0.5;

/* A true residual this many times the estimate is mostly rounding error, which the method cannot
   see. */
static const double drift = 2;

/* A cycle has helped if it leaves no more than this part of the best residual or, in least squares,
   of the best normal residual. */
static const double progress = 0.9;
static const double normal_progress = 0.5;

/* Declares `c`. */
#define FOR_EACH_COLUMN(problem) \
  for (kr_column *c = (problem)->columns; c < (problem)->columns + (problem)->count; c++)

/* Ends the solve if the method, the monitor or the limit on iterations calls for that. */
static void heed_stop(kr_column *c) {
  const kr_run *run = &c->run;
  if (run->stop == KR_STOP_OPERATOR_NOT_FINITE) {
    kr_blame_column(c, KR_CULPRIT_OPERATOR);
  } else if (run->stop == KR_STOP_PRECONDITIONER_NOT_FINITE) {
    kr_blame_column(c, KR_CULPRIT_PRECONDITIONER);
  } else if (run->stop == KR_STOP_INDEFINITE_PRECONDITIONER) {
    kr_finish_column(c, KR_INDEFINITE_PRECONDITIONER);
  } else if (run->stop == KR_STOP_INDEFINITE_OPERATOR) {
    kr_finish_column(c, KR_INDEFINITE_OPERATOR);
  } else if (run->monitor->has_stopped || run->iterations >= c->problem->max_iterations) {
    kr_check_least_squares(c, false);
    kr_finish_column(c, run->monitor->has_stopped ? KR_STOPPED : KR_MAX_ITERATIONS);
  }
}

static kr_status begin(kr_column *c) {
  const kr_problem *problem = c->problem;
  kr_run *run = &c->run;
  kr_verdict *verdict = &c->verdict;
  KR_TRY(kr_vector_norm(run->system.context, run->system.range, c->b, &verdict->b_norm));
  if (!isfinite(verdict->b_norm)) {
    kr_blame_column(c, KR_CULPRIT_B);
    return problem->guess ? KR_OK : kr_check_zero(c);
  }
  verdict->tolerance = fmax(problem->rtol * verdict->b_norm, problem->atol);
  KR_TRY(problem->guess && verdict->b_norm > 0 ? kr_check_x(c) : kr_check_zero(c));

  run->to_relative = verdict->b_norm > 0 ? 1 / verdict->b_norm : 0;
  run->progress = (kr_progress){.max_iterations = problem->max_iterations,
                                .tolerance = verdict->tolerance * run->to_relative,
                                .column = c - problem->columns};
  kr_observe(run, 0, c->now.residual);
  kr_check_least_squares(c, false);
  heed_stop(c);
  return KR_OK;
}

/* A diagonal preconditioner hides the scales of A's rows from the method. The images of rhs, and of
   a vector that the weights concentrate on the smallest rows, show them. The run's `d` is M^-1 rhs.
 */
static kr_status note_scales_of_rows(kr_column *c, double z_norm) {
  kr_run *run = &c->run;
  const kr_system *system = &run->system;
  const kr_combination weighted = {system->space,
                                   {kr_times(kr_unit_scale(z_norm), run->d)},
                                   .weights = kr_weights_of(system),
                                   .out = run->d};
  double norms[2] = {0, 0};
  KR_TRY(kr_system_apply(system, false, 1, run->rhs, run->scratch, &norms[1]));
  kr_note_image(&c->verdict, run->estimate, norms[1]);
  KR_TRY(kr_vector_combine_norm(system->context, &weighted, &norms[0]));
  KR_TRY(kr_system_apply(system, false, 1, run->d, run->scratch, &norms[1]));
  kr_note_image(&c->verdict, norms[0], norms[1]);
  return KR_OK;
}

/* Chooses the scale that brings (A - shift I) M^-1 to about unit size, from its effect on rhs. In
   least squares rhs may be a null vector, and the check has found a better one. */
static kr_status scale_operator(kr_column *c) {
  kr_run *run = &c->run;
  const kr_system *system = &run->system;
  if (c->problem->is_least_squares) {
    run->system.scale = kr_unit_scale(c->verdict.norm);
    return KR_OK;
  }

  const void *z = system->m.op ? run->d : run->rhs;
  double z_norm = run->estimate;
  if (system->m.op) {
    KR_TRY(kr_precondition(system, run->rhs, run->d));
    KR_TRY(kr_vector_norm(system->context, system->space, z, &z_norm));
  }
  double norm = NAN;
  KR_TRY(isfinite(z_norm) ? kr_system_apply(system, false, 1, z, run->scratch, &norm) : KR_OK);
  if (!isfinite(norm)) {
    kr_blame_column(c, isfinite(z_norm) ? KR_CULPRIT_OPERATOR : KR_CULPRIT_PRECONDITIONER);
    return KR_OK;
  }
  kr_note_image(&c->verdict, z_norm, norm);
  run->system.scale = kr_unit_scale(norm);
  return kr_weights_of(system) && !c->problem->is_inner ? note_scales_of_rows(c, z_norm) : KR_OK;
}

/* Rounding gives the residual a part in the null space, which no method could reduce. */
static kr_status make_rhs(kr_column *c) {
  kr_run *run = &c->run;
  const kr_system *system = &run->system;
  c->rhs_scale = kr_unit_scale(c->now.misfit);
  run->estimate = c->now.misfit * c->rhs_scale;
  run->rhs_below = kr_times(-system->damping * c->rhs_scale, c->iterate);
  KR_TRY(kr_vector_scale(system->context, system->range, c->rhs_scale, c->residual, run->rhs));
  if (system->null_space.count == 0) {
    return KR_OK;
  }
  double norm = 0;
  KR_TRY(kr_remove_null_space(system, run->rhs));
  KR_TRY(kr_vector_norm(system->context, system->range, run->rhs, &norm));
  run->estimate = hypot(norm, system->damping * c->rhs_scale * c->now.x_norm);
  return KR_OK;
}

static kr_status start_cycle(kr_column *c, const kr_method *method) {
  kr_run *run = &c->run;
  const bool is_first = c->verdict.restarts == 0;
  c->first_iteration = run->iterations;
  c->best_before = c->verdict.best;
  KR_TRY(make_rhs(c));
  KR_TRY(is_first ? scale_operator(c) : KR_OK);

  /* No cycle can gain more than the precision holds. */
  const double margin = is_first ? first_margin : later_margin;
  const double epsilon = kr_epsilon(run->system.space.dtype);
  run->target =
      fmax(margin * c->verdict.tolerance * c->rhs_scale, epsilon * c->now.misfit * c->rhs_scale);
  run->normal_target = c->problem->is_least_squares ? fmax(margin * c->problem->rtol, epsilon) : 0;
  run->to_relative = 1 / c->rhs_scale / c->verdict.b_norm;
  run->estimates.growth = (kr_growth){0};
  run->stop = KR_STOP_NONE;
  if (!c->is_finished && run->estimate > run->target) {
    KR_TRY(method->start(run));
    heed_stop(c);
    c->is_in_cycle = !c->is_finished;
    return KR_OK;
  }
  return c->is_finished ? KR_OK : kr_check_iterate(c, NAN);
}

/* The method sums its steps apart from the iterate, whose size would swamp their last digits. */
static kr_status end_leg(kr_column *c, const kr_method *method) {
  kr_run *run = &c->run;
  const kr_system *system = &run->system;
  kr_verdict *verdict = &c->verdict;
  KR_TRY(method->finish ? method->finish(run) : KR_OK);
  if (!system->m.op) {
    verdict->norm = fmax(verdict->norm, run->estimates.norm / system->scale);
  }
  /* Later cycles of least squares work on rounding, and find the null space in it. */
  if (!system->m.op && (verdict->restarts == 0 || !c->problem->is_least_squares)) {
    verdict->inverse_norm =
        fmax(verdict->inverse_norm, run->estimates.inverse_norm * system->scale);
  }

  const kr_combination step = {
      system->space,
      {kr_times(system->scale / c->rhs_scale, run->d), kr_times(1, c->iterate)},
      .out = c->iterate};
  KR_TRY(kr_remove_null_space(system, run->d));
  KR_TRY(kr_vector_combine(system->context, &step));
  KR_TRY(kr_check_iterate(c, run->estimate / c->rhs_scale));
  heed_stop(c);

  const bool is_near_null = run->stop == KR_STOP_NEAR_NULL || run->stop == KR_STOP_SINGULAR;
  if (is_near_null &&
      (c->now.misfit <= drift * verdict->best.misfit || method->residual_may_grow)) {
    c->near_null_residual = fmin(c->now.misfit, verdict->best.misfit);
  }
  c->is_in_cycle = !c->is_finished && kr_can_go_on(run->stop) &&
                   c->now.misfit * c->rhs_scale <= drift * run->estimate;
  return KR_OK;
}

/* Sets `*ran` unless no column is in a cycle any more. */
static kr_status run_leg(kr_problem *problem, const kr_method *method, bool is_first, bool *ran) {
  kr_team team = problem->team;
  team.shares_rhs = problem->shares_rhs && is_first;
  team.count = 0;
  *ran = false;
  FOR_EACH_COLUMN(problem) {
    kr_run *run = &c->run;
    *ran |= c->is_in_cycle;
    KR_TRY(c->is_in_cycle ? kr_vector_clear(run->system.context, run->system.space, run->d)
                          : KR_OK);
    if (c->is_in_cycle && kr_can_go_on(run->stop)) {
      const int64_t length = kr_max(FIRST_LEG, run->iterations - c->first_iteration);
      run->last_iteration =
          run->iterations + kr_min(length, problem->max_iterations - run->iterations);
      run->stop = KR_STOP_NONE;
      team.runs[team.count++] = run;
    }
  }
  kr_team_drop_stopped(&team);
  if (team.count > 0) {
    KR_TRY(method->advance ? method->advance(team) : kr_team_step(team, method->step));
  }
  FOR_EACH_COLUMN(problem) {
    KR_TRY(c->is_in_cycle ? end_leg(c, method) : KR_OK);
  }
  return KR_OK;
}

/* Cycles no longer help. The best residual is the part of b outside the range of A if it was close
   to a null vector and is more than rounding error, or if it is so large that no other A could
   leave it. */
static kr_outcome cause_of_idling(const kr_column *c) {
  const double roundings = 1000;
  const double hardly_reduced = 0.01;
  const double best = c->verdict.best.misfit / c->verdict.b_norm;
  if (c->problem->is_least_squares || best <= roundings * kr_epsilon(c->run.system.space.dtype)) {
    return KR_ACCURACY_LIMIT;
  }
  if (c->run.stop == KR_STOP_STAGNANT || c->run.stop == KR_STOP_BREAKDOWN) {
    return c->run.stop == KR_STOP_STAGNANT ? KR_STAGNATED : KR_BREAKDOWN;
  }
  const bool at_null_vector =
      c->near_null_residual > 0 && c->near_null_residual <= drift * c->verdict.best.misfit;
  return at_null_vector || best > hardly_reduced ? KR_INCONSISTENT : KR_ACCURACY_LIMIT;
}

/* A breakdown belongs to one starting residual. So the solve goes back to x, and moves it at random
   by enough to change the residual by a tenth. */
static kr_status step_aside(kr_column *c) {
  const kr_system *system = &c->run.system;
  void *step = c->run.rhs;
  double norm = 0;
  KR_TRY(kr_check_x(c));
  KR_TRY(kr_vector_randomize(system->context, system->space, (uint64_t)c->verdict.restarts, step));
  KR_TRY(kr_remove_null_space(system, step));
  KR_TRY(kr_system_apply(system, false, 1, step, c->run.d, &norm));
  if (c->is_finished || !(norm > 0 && isfinite(norm))) {
    return KR_OK;
  }
  const kr_combination moved = {
      system->space,
      {kr_times(0.1 * c->now.misfit / norm, step), kr_times(1, c->iterate)},
      .out = c->iterate};
  KR_TRY(kr_vector_combine(system->context, &moved));
  return kr_check_iterate(c, NAN);
}

static kr_status end_cycle(kr_column *c) {
  kr_verdict *verdict = &c->verdict;

  /* A tolerance of zero asks for all the iterations, useful or not. */
  const bool helped = verdict->tolerance > 0
                          ? verdict->best.misfit <= progress * c->best_before.misfit ||
                                verdict->best.normal <= normal_progress * c->best_before.normal
                          : c->run.iterations > c->first_iteration;
  c->idle_cycles = helped ? 0 : c->idle_cycles + 1;
  kr_check_least_squares(c, !helped);
  if (c->idle_cycles == PATIENCE) {
    kr_finish_column(c, cause_of_idling(c));
  }
  if (c->is_finished) {
    return KR_OK;
  }
  verdict->restarts += verdict->restarts < INT32_MAX;
  c->run.has_broken_down = c->run.stop == KR_STOP_BREAKDOWN;
  if (c->run.has_broken_down && !helped) {
    return step_aside(c);
  }
  /* The next method may stop short of the null vector on which this one ruined its iterate. */
  const bool changes_method =
      verdict->restarts == 1 && c->problem->later_method != c->problem->method;
  return changes_method && c->now.misfit > drift * verdict->best.misfit ? kr_check_x(c) : KR_OK;
}

/* Sets `*goes_on` unless all columns have finished. */
static kr_status run_cycle(kr_problem *problem, bool is_first, bool *goes_on) {
  const kr_method *method = is_first ? problem->method : problem->later_method;
  FOR_EACH_COLUMN(problem) {
    KR_TRY(c->is_finished ? KR_OK : start_cycle(c, method));
  }
  for (bool ran = true; ran;) {
    KR_TRY(run_leg(problem, method, is_first, &ran));
  }
  *goes_on = false;
  FOR_EACH_COLUMN(problem) {
    KR_TRY(c->is_finished ? KR_OK : end_cycle(c));
    *goes_on |= !c->is_finished;
  }
  return KR_OK;
}

kr_status kr_drive(kr_problem *problem) {
  FOR_EACH_COLUMN(problem) {
    KR_TRY(begin(c));
  }
  for (bool is_first = true, goes_on = true; goes_on; is_first = false) {
    KR_TRY(run_cycle(problem, is_first, &goes_on));
  }
  return KR_OK;
}
