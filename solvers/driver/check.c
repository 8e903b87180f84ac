#include "solvers/driver/check.h"

#include "linalg/array/array.h"
#include "solvers/driver/error_estimate.h"
#include "solvers/driver/restart.h"
#include "solvers/driver/stopping_test.h"
#include "solvers/driver/true_residual.h"

static kr_array iterate_as_array(const kr_column *c) {
  return kr_array_like(&c->x, c->original.context, c->iterate, c->original.space.dtype);
}

static bool passes(const kr_column *c, const kr_measures *m) {
  return kr_outcome_by_residuals(c, m) != KR_FAILED && kr_has_small_error(c, m);
}

/* Whether the iterate is at rounding, has a reliable error estimate, and is about as good as x. */
static bool is_refined(const kr_column *c) {
  const double alike = 1.5;
  const kr_measures *now = &c->now;
  return kr_is_at_rounding(c, now) && now->error.is_reliable &&
         kr_merit(c, now) <= alike * kr_merit(c, &c->result.best);
}

/* Near a least-squares solution ||r|| hardly changes, so ||A^H r|| breaks ties. */
static bool is_better_fit(const kr_column *c) {
  const double alike = 1e-3;
  const kr_measures *now = &c->now;
  const kr_measures *best = &c->result.best;
  const double merit = kr_merit(c, now);
  const double best_merit = kr_merit(c, best);
  const bool has_refined = now->error.is_reliable && c->cycles > 0 &&
                           merit <= (1 + alike) * best_merit &&
                           now->scaled_normal <= kr_drift * best->scaled_normal;
  if (has_refined ||
      (kr_has_small_normal_residual(c, now) && !kr_has_small_normal_residual(c, best))) {
    return true;
  }
  return fabs(merit - best_merit) <= alike * best_merit ? now->scaled_normal < best->scaled_normal
                                                        : merit < best_merit;
}

/* Whether the iterate has left a passing x along a null vector, which magnifies any error in b. */
static bool has_drifted_from_x(const kr_column *c) {
  const kr_measures *best = &c->result.best;
  return !c->problem->is_least_squares && passes(c, best) && kr_has_met_null_vector(&c->run) &&
         c->distance_from_best > kr_large_gain * c->result.error_tolerance * best->x_norm;
}

/* Whether the iterate should replace x. A passing x is replaced only for a clear gain, since a
   stalled method drifts along null vectors. A failing x never gets worse than the first iterate. */
static bool is_best(const kr_column *c) {
  const double improvement = 0.9;
  const double no_digits = 0.1;
  const kr_measures *now = &c->now;
  const kr_measures *best = &c->result.best;
  const bool was_small = kr_has_small_residuals(c, best);
  if (isnan(best->damped_residual) || c->problem->is_inner ||
      (passes(c, now) && !passes(c, best))) {
    return true;
  }
  if (has_drifted_from_x(c)) {
    return false;
  }
  if (was_small != kr_has_small_residuals(c, now)) {
    return !was_small;
  }
  if (c->problem->is_least_squares && !was_small) {
    return is_better_fit(c);
  }
  const bool is_better = (is_refined(c) && now->error.value < no_digits) ||
                         kr_merit(c, now) < (was_small ? improvement : 1) * kr_merit(c, best);
  return passes(c, now) ? is_better
                        : is_better && !(passes(c, best) && !was_small) &&
                              now->damped_residual <= fmax(c->first_residual, c->result.tolerance);
}

static kr_status finish_if_solved(kr_column *c) {
  const kr_measures *best = &c->result.best;
  const kr_outcome outcome = kr_outcome_by_residuals(c, best);
  if (c->passed_at == 0 && outcome != KR_FAILED && best->error.value <= c->result.error_tolerance) {
    c->passed_at = c->run.iterations;
  }
  if (c->is_finished || outcome == KR_LEAST_SQUARES || !passes(c, best)) {
    return KR_OK;
  }
  KR_TRY(kr_confirm_regularity(c));
  if (kr_is_verified(c, best)) {
    kr_finish_column(c, outcome);
  }
  return KR_OK;
}

static kr_status judge(kr_column *c) {
  kr_measures *best = &c->result.best;
  c->is_at_best = is_best(c);
  if (c->is_at_best) {
    const kr_array iterate = iterate_as_array(c);
    KR_TRY(kr_defer(c->original.context, kr_copy(&iterate, &c->x)));
    c->first_residual = isnan(best->damped_residual) ? c->now.damped_residual : c->first_residual;
    c->distance_from_best = 0;
    *best = c->now;
  } else if (is_refined(c) && !has_drifted_from_x(c)) { /* its step from x is x's error */
    best->error = c->now.error;
  }
  return finish_if_solved(c);
}

kr_status kr_measure_step(kr_column *c) {
  c->before = c->now;
  c->preconditioned_residual = 0;
  c->is_measured = true;
  return kr_measure_iterate(c, c->run.estimate / c->rhs_scale);
}

kr_status kr_check_step(kr_column *c) {
  c->is_measured = false;
  if (c->is_finished) {
    return KR_OK;
  }
  if (c->problem->rescaling) {
    c->distance_from_best +=
        c->step_length + (c->history.waypoint_estimate > 0 ? c->history.waypoint_length : 0);
    kr_note_step(c, &c->before, c->step_length);
    KR_TRY(kr_estimate_error(c));
  }
  return judge(c);
}

kr_status kr_check_iterate(kr_column *c) {
  KR_TRY(kr_measure_iterate(c, NAN));
  return c->is_finished ? KR_OK : judge(c);
}

kr_status kr_check_zero(kr_column *c) {
  KR_TRY(kr_measure_zero(c));
  return judge(c);
}

static kr_status copy_from_x(kr_column *c) {
  const kr_array iterate = iterate_as_array(c);
  return kr_defer(c->original.context, kr_copy(&c->x, &iterate));
}

/* A guess at the level of rounding is as good as any x that a solve could give. */
kr_status kr_check_guess(kr_column *c) {
  const kr_system *system = &c->original;
  double norm = 0;
  KR_TRY(copy_from_x(c));
  KR_TRY(kr_vector_norm(system->context, system->space, c->iterate, &norm));
  if (!isfinite(norm)) {
    kr_finish_not_finite(c, KR_NAN_FROM_GUESS);
    return kr_check_zero(c);
  }
  KR_TRY(kr_remove_null_space(system, c->iterate));
  KR_TRY(kr_check_iterate(c));
  if (kr_has_small_residuals(c, &c->now) && kr_is_at_rounding(c, &c->now)) {
    kr_finish_column(c, KR_CONVERGED);
  }
  return KR_OK;
}

kr_status kr_return_to_best(kr_column *c) {
  if (!c->is_at_best) {
    c->history = (kr_error_history){0};
  }
  c->is_at_best = true;
  c->distance_from_best = 0;
  KR_TRY(copy_from_x(c));
  KR_TRY(kr_measure_iterate(c, NAN));
  c->now.error = c->result.best.error;
  return KR_OK;
}

/* r is known to about epsilon (||A|| ||x|| + ||b||), and A^H r to ||A|| times that. If r itself is
   under 100 times its rounding error, A^H r says nothing. */
static bool has_normal_at_rounding(const kr_column *c) {
  const double roundings = 4;
  const double max_noise = 0.01;
  const kr_column_result *result = &c->result;
  const double bound =
      kr_epsilon(c->original.space.dtype) * (result->norm * result->best.x_norm + result->b_norm);
  const bool is_measured = c->problem->column_norms && result->best.rounding > 0;
  const double noise = (is_measured ? result->best.rounding : bound) / result->best.damped_residual;
  return noise <= max_noise && result->best.scaled_normal <= roundings * noise * result->norm;
}

/* With pinv, the cut-off of the singular values defines x, so the error test is skipped. */
void kr_check_least_squares(kr_column *c, bool has_stalled) {
  const kr_measures *best = &c->result.best;
  const bool is_accurate = kr_has_cut_off(c) || has_stalled || best->scaled_normal == 0 ||
                           (kr_has_small_error(c, best) && kr_is_verified(c, best));
  if (c->problem->is_least_squares && !kr_has_small_residuals(c, best) && is_accurate &&
      (kr_has_small_normal_residual(c, best) || (has_stalled && has_normal_at_rounding(c)))) {
    kr_finish_column(c, KR_LEAST_SQUARES);
  }
}

void kr_accept_unverified(kr_column *c) {
  kr_column_result *result = &c->result;
  const kr_measures *best = &result->best;
  if (!c->problem->rescaling || kr_is_solved(result->outcome) || result->outcome == KR_FAILED ||
      (result->outcome == KR_NOT_FINITE && result->nan_source != KR_NAN_FROM_ITERATE)) {
    return;
  }
  const bool was_cut_short = result->outcome == KR_MAX_ITERATIONS || result->outcome == KR_STOPPED;
  const bool may_guess = !was_cut_short && best->scaled <= result->tolerance;
  const bool has_small_error =
      best->error.value <= result->error_tolerance && (best->error.is_reliable || may_guess);
  const bool is_undetermined = !was_cut_short && c->problem->error_tolerance < 0 &&
                               (best->scaled <= kr_cycle_roundings * best->scaled_rounding ||
                                c->has_met_null_vector || c->problem->is_least_squares);

  kr_outcome outcome = kr_outcome_by_residuals(c, best);
  if (outcome == KR_FAILED && c->problem->may_relax_rtol && !was_cut_short &&
      kr_has_residuals_within(c, best, kr_cycle_roundings)) {
    outcome = KR_SOLVED_TO_ROUNDING;
  }
  if (outcome != KR_FAILED &&
      (has_small_error || (is_undetermined && outcome != KR_SOLVED_TO_ROUNDING))) {
    result->outcome = outcome;
  }
}
