#include "solvers/driver/restart.h"

#include "solvers/driver/check.h"
#include "solvers/driver/stopping_test.h"
#include "solvers/driver/true_residual.h"

/* Consecutive cycles that may make no progress before a solve whose residuals fail gives up. */
enum { MAX_STALLED_RESTARTS = 3 };

/* A cycle makes progress if it leaves at most this fraction of the best residual, of the best
   normal residual in least squares, or of the error at the level of rounding. */
static const double progress = 0.9;
static const double normal_progress = 0.5;
static const double error_progress = 0.5;

/* If a cycle in single precision leaves more of the residual than this, double will be quicker. */
static const double mixed_progress = 0.1;

bool kr_is_at_limit(const kr_column *c) {
  const double roundings = 4;
  const kr_measures *best = &c->result.best;
  return kr_is_at_rounding(c, best) || (c->problem->rescaling && !kr_has_small_residuals(c, best) &&
                                        kr_has_residuals_within(c, best, roundings) &&
                                        kr_has_small_error(c, best) && kr_is_verified(c, best));
}

/* The outcome when cycles make no progress. The system is inconsistent if the best residual is
   above rounding, and either was nearly a null vector or is still over 1% of b. */
static kr_outcome cause_of_stall(const kr_column *c) {
  const double roundings = 1000;
  const double hardly_reduced = 0.01;
  const double best = c->result.best.damped_residual / c->result.b_norm;
  const bool is_rounding = best <= roundings * kr_epsilon(c->original.space.dtype) ||
                           kr_has_residuals_within(c, &c->result.best, kr_large_gain);
  if (c->problem->is_least_squares || is_rounding) {
    return KR_ACCURACY_LIMIT;
  }
  if (c->inconsistent_at > 0 && c->inconsistent_at <= kr_drift * c->result.best.damped_residual) {
    return KR_INCONSISTENT;
  }
  if (c->run.stop == KR_STOP_STAGNANT || c->run.stop == KR_STOP_BREAKDOWN) {
    return c->run.stop == KR_STOP_STAGNANT ? KR_STAGNATED : KR_BREAKDOWN;
  }
  const bool at_null_vector = c->near_null_residual > 0 &&
                              c->near_null_residual <= kr_drift * c->result.best.damped_residual;
  return at_null_vector || best > hardly_reduced ? KR_INCONSISTENT : KR_ACCURACY_LIMIT;
}

/* A breakdown depends on the starting residual. So the solve returns to x, and perturbs it at
   random by enough to change the residual by a tenth. */
static kr_status perturb_iterate(kr_column *c) {
  const kr_system *system = &c->original;
  void *step = c->run.rhs;
  double norm = 0;
  KR_TRY(kr_return_to_best(c));
  KR_TRY(kr_vector_randomize(system->context, system->space, (uint64_t)c->result.restarts, step));
  KR_TRY(kr_remove_null_space(system, step));
  KR_TRY(kr_system_apply(system, false, 1, step, c->run.d, &norm));
  if (c->is_finished || !(norm > 0 && isfinite(norm))) {
    return KR_OK;
  }
  KR_TRY(kr_vector_add(system->context, system->space, 0.1 * c->now.damped_residual / norm, step,
                       c->iterate));
  c->history = (kr_error_history){0};
  return kr_check_iterate(c);
}

/* At the level of rounding an iterate with a slightly larger residual can replace x. So a cycle is
   compared with the least merit and error so far, and not with the x that it started from. */
static bool has_helped(kr_column *c) {
  const kr_measures *best = &c->result.best;
  const double merit = kr_merit(c, best);
  const double error = best->error.is_reliable ? best->error.value : INFINITY;
  const bool has_gained = merit < progress * c->least_merit ||
                          best->scaled_normal < normal_progress * c->best_before.scaled_normal;
  const bool has_refined = kr_is_at_rounding(c, best) && isfinite(error) &&
                           c->least_error > c->result.error_tolerance &&
                           error <= error_progress * c->least_error;
  c->least_merit = fmin(c->least_merit, merit);
  c->least_error = fmin(c->least_error, error);

  /* A tolerance of zero asks for all the iterations, useful or not. */
  return c->result.tolerance > 0 ? has_gained || has_refined
                                 : c->run.iterations > c->first_iteration;
}

/* Cycles at the level of rounding serve to estimate the error, and need not reduce the residual. */
static bool is_slow_in_single(const kr_column *c) {
  const kr_measures *best = &c->result.best;
  const bool is_near_rounding = best->scaled <= kr_large_gain * best->scaled_rounding;
  return c->problem->is_mixed && !is_near_rounding && best->damped_residual > 0 &&
         fmin(best->damped_residual / c->best_before.damped_residual,
              best->scaled / c->best_before.scaled) >
             fmax(mixed_progress, kr_drift * c->run.target / c->first_estimate);
}

/* The model of rounding has one for each term of a row, but a sum of n terms may gather n times as
   much. So a solve that stalls in between measures it, once, and a larger one counts as progress.
   An operator with over 1000 times as much is inexact or not linear. */
static kr_status revise_rounding(kr_column *c, bool *helped) {
  const double noticeable = 1.5;
  const double most = fmin((double)c->original.a.op->total_cols, 1000);
  kr_measures *best = &c->result.best;
  if (c->roundings_in_product > 0 || c->problem->is_least_squares || !(c->now.rounding > 0) ||
      kr_is_at_rounding(c, best) || !kr_has_residuals_within(c, best, most)) {
    return KR_OK;
  }
  double count = 0;
  KR_TRY(kr_count_roundings(c, &count));
  *helped = count >= noticeable && count <= most;
  c->roundings_in_product = *helped ? count : 1;
  for (int k = 0; k < 2; k++) {
    kr_measures *m = k == 0 ? best : &c->now;
    m->rounding *= c->roundings_in_product;
    m->scaled_rounding *= c->roundings_in_product;
  }
  c->least_merit = *helped ? kr_merit(c, best) : c->least_merit;
  return KR_OK;
}

kr_status kr_end_cycle(kr_column *c) {
  kr_column_result *result = &c->result;
  bool helped = has_helped(c);
  KR_TRY(helped ? KR_OK : revise_rounding(c, &helped));
  const bool has_passed = kr_outcome_by_residuals(c, &result->best) != KR_FAILED;
  c->stalled_restarts = helped ? 0 : c->stalled_restarts + 1;
  kr_check_least_squares(c, !helped);
  if (c->stalled_restarts >= (has_passed ? 1 : MAX_STALLED_RESTARTS)) {
    kr_finish_column(c, cause_of_stall(c));
  }
  if (is_slow_in_single(c)) {
    kr_finish_column(c, KR_ACCURACY_LIMIT);
  }
  if (c->is_finished) {
    return KR_OK;
  }
  result->restarts += result->restarts < INT32_MAX;
  c->cycles++;
  c->run.has_broken_down = c->run.stop == KR_STOP_BREAKDOWN;
  if (c->run.has_broken_down && !helped) {
    return perturb_iterate(c);
  }
  /* The next method may stop short of the null vector on which this one ruined its iterate. */
  const bool changes_method = c->cycles == 1 && c->problem->later_method != c->problem->method;
  return changes_method && c->now.damped_residual > kr_drift * result->best.damped_residual
             ? kr_return_to_best(c)
             : KR_OK;
}
