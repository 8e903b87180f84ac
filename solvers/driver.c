/* A solve is a series of cycles. Each starts the method afresh on the true residual, scaled to unit
   size, and lets it advance in legs of growing length. After every leg comes the check. A cycle
   goes on while the method's estimate agrees with the truth; the solve goes on while cycles help.

   Columns go through each leg together, and start their cycles together. */
#include "solvers/driver.h"

#include "solvers/check.h"
#include "solvers/precision.h"
#include "solvers/report.h"
#include "solvers/restart.h"
#include "solvers/run.h"
#include "solvers/scaling.h"
#include "solvers/team.h"

/* Iterations. Each later leg doubles the cycle, so checks cost little. */
enum { FIRST_LEG = 256 };

/* A method aims this far under the tolerance, lest the check fail by a hair: a little at first, and
   more once a check has failed. */
static const double first_margin = 0.99;
static const double later_margin = 0.5;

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
  KR_TRY(kr_vector_norm(c->posed.context, c->posed.range, c->b, &verdict->b_norm));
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

/* Rounding to single precision may be the cause of any failure but these. */
static bool may_need_double(const kr_verdict *v) {
  return !kr_is_solved(v->outcome) && v->outcome != KR_STOPPED && v->outcome != KR_MAX_ITERATIONS &&
         !(v->outcome == KR_NOT_FINITE && v->culprit <= KR_CULPRIT_GUESS);
}

static bool can_resume(const kr_column *c) {
  if (c->problem->is_mixed) {
    return may_need_double(&c->verdict);
  }
  switch (c->verdict.outcome) {
    case KR_ACCURACY_LIMIT:
    case KR_INCONSISTENT:
    case KR_INDEFINITE_PRECONDITIONER:
    case KR_STAGNATED:
    case KR_BREAKDOWN:
      return c->verdict.tolerance > 0 && c->run.iterations < c->problem->max_iterations;
    case KR_NOT_FINITE:
      return c->run.system.m.op && !kr_weights_of(&c->run.system) &&
             c->verdict.culprit >= KR_CULPRIT_PRECONDITIONER;
    default:
      return !c->is_finished;
  }
}

/* From the best x so far. */
static kr_status resume(kr_column *c) {
  if (c->verdict.outcome == KR_INCONSISTENT) {
    c->inconsistent_at = c->verdict.best.misfit;
  }
  c->verdict.outcome = KR_FAILED;
  c->verdict.restarts += c->verdict.restarts < INT32_MAX;
  c->is_finished = c->is_in_cycle = c->run.has_broken_down = false;
  c->cycles = c->idle_cycles = 0;
  c->near_null_residual = 0;
  c->run.estimates = (kr_estimates){0};
  return kr_check_x(c);
}

static kr_status start_cycle(kr_column *c, const kr_method *method) {
  kr_run *run = &c->run;
  c->first_iteration = run->iterations;
  c->best_before = c->verdict.best;
  KR_TRY(kr_scale_cycle(c));

  /* No cycle can gain more than the precision holds. */
  const double margin = c->cycles == 0 ? first_margin : later_margin;
  const double epsilon = kr_epsilon(run->system.space.dtype);
  const double wanted = margin * c->verdict.tolerance;
  const double reach =
      c->problem->is_mixed ? kr_reduction_in_single(wanted / c->now.misfit) : epsilon;
  run->target = fmax(wanted * c->rhs_scale, reach * c->now.misfit * c->rhs_scale);
  run->normal_target = c->problem->is_least_squares ? fmax(margin * c->problem->rtol, epsilon) : 0;
  run->to_relative = 1 / c->rhs_scale / c->verdict.b_norm;
  run->estimates.growth = (kr_growth){0};
  run->may_take_risks = c->cycles == 0 && !c->problem->is_least_squares;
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
static kr_status add_steps(kr_column *c) {
  const kr_run *run = &c->run;
  const kr_system *system = &run->system;
  const bool is_mixed = c->problem->is_mixed;
  KR_TRY(kr_remove_null_space(system, run->d));
  KR_TRY(is_mixed ? kr_vector_convert(system->context, system->space, 1, run->d, run->scratch)
                  : KR_OK);
  return kr_vector_add(system->context, c->posed.space, system->scale / c->rhs_scale,
                       is_mixed ? run->scratch : run->d, c->iterate);
}

static kr_status end_leg(kr_column *c, const kr_method *method) {
  kr_run *run = &c->run;
  const kr_system *system = &run->system;
  kr_verdict *verdict = &c->verdict;
  KR_TRY(method->finish ? method->finish(run) : KR_OK);
  if (!system->m.op) {
    verdict->norm = fmax(verdict->norm, run->estimates.norm / system->scale);
  }
  /* Later cycles of least squares work on rounding, and find the null space in it. */
  if (!system->m.op && (c->cycles == 0 || !c->problem->is_least_squares)) {
    verdict->inverse_norm =
        fmax(verdict->inverse_norm, run->estimates.inverse_norm * system->scale);
  }

  KR_TRY(add_steps(c));
  KR_TRY(kr_check_iterate(c, run->estimate / c->rhs_scale));
  heed_stop(c);

  const bool is_near_null = run->stop == KR_STOP_NEAR_NULL || run->stop == KR_STOP_SINGULAR;
  if (is_near_null &&
      (c->now.misfit <= kr_drift * verdict->best.misfit || method->residual_may_grow)) {
    c->near_null_residual = fmin(c->now.misfit, verdict->best.misfit);
  }
  c->is_in_cycle = !c->is_finished && kr_can_go_on(run->stop) &&
                   c->now.misfit * c->rhs_scale <= kr_drift * run->estimate;
  return KR_OK;
}

/* Sets `*ran` unless no column is in a cycle any more. */
static kr_status run_leg(kr_problem *problem, const kr_method *method, bool is_first, bool *ran) {
  kr_team team = problem->team;
  team.shares_rhs = problem->shares_rhs && is_first;
  team.count = 0;
  *ran = false;
  KR_FOR_EACH_COLUMN(c, problem) {
    kr_run *run = &c->run;
    *ran |= c->is_in_cycle;
    KR_TRY(c->is_in_cycle ? kr_vector_clear(run->system.context, run->system.space, run->d)
                          : KR_OK);
    if (c->is_in_cycle && kr_can_go_on(run->stop)) {
      const int64_t length = kr_max(FIRST_LEG, run->iterations - c->first_iteration);
      run->last_iteration =
          run->iterations + kr_min(length, problem->max_iterations - run->iterations);
      if (problem->review && problem->next_review > run->iterations) {
        run->last_iteration = kr_min(run->last_iteration, problem->next_review);
      }
      run->stop = KR_STOP_NONE;
      team.runs[team.count++] = run;
    }
  }
  kr_team_drop_stopped(&team);
  if (team.count > 0) {
    KR_TRY(method->advance ? method->advance(team) : kr_team_step(team, method->step));
  }
  KR_FOR_EACH_COLUMN(c, problem) {
    KR_TRY(c->is_in_cycle ? end_leg(c, method) : KR_OK);
  }
  return KR_OK;
}

static kr_status review(kr_problem *problem) {
  bool is_running = false;
  KR_FOR_EACH_COLUMN(c, problem) {
    is_running |= !c->is_finished;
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
    KR_TRY(run_leg(problem, method, is_first, &ran));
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
