#include "solvers/restart.h"

#include "solvers/check.h"

/* Cycles in a row that may fail to help. */
enum { PATIENCE = 3 };

/* A cycle has helped if it leaves no more than this part of the best residual or, in least squares,
   of the best normal residual. */
static const double progress = 0.9;
static const double normal_progress = 0.5;

/* If a cycle in single precision leaves more, double precision will be quicker. */
static const double mixed_progress = 0.1;

/* Cycles no longer help. The best residual is the part of b outside the range of A if it was close
   to a null vector and is more than rounding error, or if it is so large that no other A could
   leave it. */
static kr_outcome cause_of_idling(const kr_column *c) {
  const double roundings = 1000;
  const double hardly_reduced = 0.01;
  const double best = c->verdict.best.misfit / c->verdict.b_norm;
  if (c->problem->is_least_squares || best <= roundings * kr_epsilon(c->posed.space.dtype)) {
    return KR_ACCURACY_LIMIT;
  }
  if (c->inconsistent_at > 0 && c->inconsistent_at <= kr_drift * c->verdict.best.misfit) {
    return KR_INCONSISTENT;
  }
  if (c->run.stop == KR_STOP_STAGNANT || c->run.stop == KR_STOP_BREAKDOWN) {
    return c->run.stop == KR_STOP_STAGNANT ? KR_STAGNATED : KR_BREAKDOWN;
  }
  const bool at_null_vector =
      c->near_null_residual > 0 && c->near_null_residual <= kr_drift * c->verdict.best.misfit;
  return at_null_vector || best > hardly_reduced ? KR_INCONSISTENT : KR_ACCURACY_LIMIT;
}

/* A breakdown belongs to one starting residual. So the solve goes back to x, and moves it at random
   by enough to change the residual by a tenth. */
static kr_status step_aside(kr_column *c) {
  const kr_system *system = &c->posed;
  void *step = c->run.rhs;
  double norm = 0;
  KR_TRY(kr_check_x(c));
  KR_TRY(kr_vector_randomize(system->context, system->space, (uint64_t)c->verdict.restarts, step));
  KR_TRY(kr_remove_null_space(system, step));
  KR_TRY(kr_system_apply(system, false, 1, step, c->run.d, &norm));
  if (c->is_finished || !(norm > 0 && isfinite(norm))) {
    return KR_OK;
  }
  KR_TRY(
      kr_vector_add(system->context, system->space, 0.1 * c->now.misfit / norm, step, c->iterate));
  return kr_check_iterate(c, NAN);
}

kr_status kr_end_cycle(kr_column *c) {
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
  if (c->problem->is_mixed && verdict->best.misfit > mixed_progress * c->best_before.misfit) {
    kr_finish_column(c, KR_ACCURACY_LIMIT);
  }
  if (c->is_finished) {
    return KR_OK;
  }
  verdict->restarts += verdict->restarts < INT32_MAX;
  c->cycles++;
  c->run.has_broken_down = c->run.stop == KR_STOP_BREAKDOWN;
  if (c->run.has_broken_down && !helped) {
    return step_aside(c);
  }
  /* The next method may stop short of the null vector on which this one ruined its iterate. */
  const bool changes_method = c->cycles == 1 && c->problem->later_method != c->problem->method;
  return changes_method && c->now.misfit > kr_drift * verdict->best.misfit ? kr_check_x(c) : KR_OK;
}
