/* There are three sources, in the order of their use:

   1. At the level of rounding, the length of a cycle that solved A d = r to a digit or two.
   2. The extrapolation of error_history.h, or the effect of rounding on x if that is larger.
   3. Where one step took the residual from large to tiny, the preconditioner's image of it, times
      the method's estimate of ||(A M^-1)^-1||. With complete factors that is a step of iterative
      refinement, as in LAPACK's xGERFSX; without a preconditioner it is the usual bound. */
#include "solvers/driver/error_estimate.h"

#include "solvers/driver/stopping_test.h"
#include "solvers/driver/true_residual.h"
#include "solvers/methods/batch.h"
#include "solvers/methods/run.h"

/* The typical error of one rounding, as a fraction of epsilon. */
static const double usual_part = 0.2;

/* A matrix counts as singular if its condition number times epsilon exceeds this. */
static const double singular_part = 0.01;

static double level_of(const kr_column *c, const kr_measures *m) {
  const bool by_normal = c->problem->is_least_squares && m->damped_residual > 0;
  return by_normal ? m->scaled_normal / c->result.norm * m->damped_residual : m->scaled;
}

/* No residual is computed at a waypoint. It is taken to be the present one, times the ratio of the
   method's estimate there to the true residual here. */
void kr_note_step(kr_column *c, const kr_measures *before, double length) {
  kr_error_history *history = &c->history;
  double level = level_of(c, before);
  if (history->waypoint_estimate > 0) {
    kr_history_add(history, (kr_step){history->waypoint_length, level});
    level = level_of(c, &c->now) * (history->waypoint_estimate / (c->rhs_norm * c->rhs_scale));
    history->waypoint_estimate = 0;
  }
  kr_history_add(history, (kr_step){length, level});
}

bool kr_has_met_null_vector(const kr_run *run) {
  const double condition = run->estimates.norm * run->estimates.inverse_norm;
  return run->stop == KR_STOP_SINGULAR ||
         condition * kr_epsilon(run->system.space.dtype) > singular_part;
}

/* Whether the method's estimate fell by kr_large_gain while the residual stayed at rounding. */
static bool has_solved_for_rounding(const kr_column *c) {
  const kr_run *run = &c->run;
  const double min_gain = 3;
  return c->is_in_cycle && kr_large_gain * run->estimate <= c->first_estimate &&
         fmax(min_gain * c->now.scaled, c->now.scaled_rounding) > c->scaled_before &&
         c->now.scaled <= kr_large_gain * c->now.scaled_rounding;
}

/* Puts R v in `d`, for `v` in `scratch`, times the `*unit` that brings it to unit size. */
static kr_status load_for_preconditioner(kr_column *c, double *unit) {
  kr_run *run = &c->run;
  const void *rhs = NULL;
  double norm = 0;
  KR_TRY(kr_rhs_from(c, run->scratch, run->scratch, &rhs));
  KR_TRY(kr_vector_norm(run->system.context, c->original.range, rhs, &norm));
  *unit = kr_unit_scale(norm);
  return (c->problem->is_mixed ? kr_vector_convert : kr_vector_scale)(
      run->system.context, c->original.range, *unit, rhs, run->d);
}

/* ||C M^-1 R v|| from M^-1 d in `scratch`, with M^-1 scaled as the method sees it. */
static kr_status measure_image(kr_column *c, double unit, double *norm) {
  const kr_system *system = &c->run.system;
  void *v = system->m.op ? c->run.scratch : c->run.d;
  void *other = system->m.op ? c->run.d : c->run.scratch;
  if (c->problem->is_mixed) {
    KR_TRY(kr_vector_convert(system->context, system->space, 1, v, other));
    v = other;
  }
  const kr_combination scaled = {
      c->original.space, {kr_times(1, v)}, .weights = kr_scales_of(c->problem).right, .out = v};
  KR_TRY(kr_vector_combine_norm(system->context, &scaled, norm));
  *norm *= system->scale / unit;
  return KR_OK;
}

static kr_status precondition(kr_column *c, double *norm) {
  const kr_run *run = &c->run;
  double unit = 0;
  KR_TRY(load_for_preconditioner(c, &unit));
  KR_TRY(run->system.m.op ? kr_precondition(&run->system, run->d, run->scratch) : KR_OK);
  return measure_image(c, unit, norm);
}

/* Leaves in `scratch` what rounding might add to a residual, with random signs. */
static kr_status draw_rounding(kr_column *c) {
  const kr_row_task randomize = {KR_ROWS_RANDOMIZE, .seed = 2, .factor = usual_part,
                                 .in = c->run.scratch, .out = c->run.scratch};
  KR_TRY(kr_sample_rounding(c));
  return kr_apply_row_sizes(c, randomize);
}

/* Random rounding error is added to the residual, in case x has been fitted to the actual one. */
static kr_status draw_residual(kr_column *c) {
  KR_TRY(draw_rounding(c));
  return kr_add_residual(c);
}

static kr_status estimate_by_preconditioner(kr_column *c, double *error) {
  *error = c->preconditioned_residual;
  if (*error == 0) {
    KR_TRY(draw_residual(c));
    KR_TRY(precondition(c, error));
  }
  *error *= fmax(1, c->run.estimates.inverse_norm);
  return KR_OK;
}

/* Whether the residual is small enough for the error to decide the outcome. */
static bool is_estimate_due(const kr_column *c) {
  return kr_outcome_by_residuals(c, &c->now) != KR_FAILED || kr_is_at_rounding(c, &c->now);
}

/* Meanwhile `preconditioned_residual` holds each column's unit. */
kr_status kr_precondition_residuals(kr_problem *problem) {
  kr_batch batch = {.runs = problem->batch.runs};
  KR_FOR_EACH_COLUMN(c, problem) {
    if (problem->rescaling && c->is_measured && !c->is_finished && is_estimate_due(c)) {
      KR_TRY(draw_residual(c));
      KR_TRY(load_for_preconditioner(c, &c->preconditioned_residual));
      c->run.request = (kr_product_request){.from = c->run.d, .to = c->run.scratch};
      batch.runs[batch.count++] = &c->run;
    }
  }
  KR_TRY(kr_batch_precondition(&batch));
  KR_FOR_EACH_COLUMN(c, problem) {
    double *norm = &c->preconditioned_residual;
    KR_TRY(c->is_measured && *norm > 0 ? measure_image(c, *norm, norm) : KR_OK);
  }
  return KR_OK;
}

/* Whether this cycle has not reached the smallest eigenvalues that an earlier one found. */
static bool is_short_cycle(const kr_column *c) {
  const kr_estimates *e = &c->run.estimates;
  return e->inverse_norm > kr_large_gain * e->growth.inverse_norm;
}

/* The roundings of an earlier cycle's recurrences add up as a random walk, and a short cycle leaves
   their slow part in x. */
static double roundings_left(const kr_column *c) {
  const double steps_for_one = 16;
  return is_short_cycle(c) ? sqrt(fmax(1, (double)c->first_iteration / steps_for_one)) : 1;
}

/* The effect of rounding on x, which no step shows. A random vector has 1 / sqrt(n) of its length
   along the eigenvector that A^-1 magnifies most. */
static kr_status estimate_sensitivity(kr_column *c, double *error) {
  const double rows = (double)c->original.a.op->total_rows;
  const double inverse_norm = kr_has_met_null_vector(&c->run) ? 0 : c->run.estimates.inverse_norm;
  KR_TRY(draw_rounding(c));
  KR_TRY(precondition(c, error));
  *error *= fmax(1, roundings_left(c) * inverse_norm / sqrt(rows));
  return KR_OK;
}

/* The squared condition number enters least squares twice: in the error that a normal residual can
   hide, bounded here, and in the effect of rounding (Wedin, BIT 13, 1973). This bound can be far
   too high, so it counts only if it meets the tolerance. */
static double bound_in_least_squares(const kr_column *c) {
  const kr_measures *m = &c->now;
  const double inverse_norm = c->result.inverse_norm;
  const double bound =
      inverse_norm * fmax(m->damped_residual * fmin(1, inverse_norm * m->normal), m->rounding);
  return !c->run.system.m.op && bound <= c->result.error_tolerance * m->x_norm ? bound : NAN;
}

static double rounding_in_least_squares(const kr_column *c) {
  const kr_measures *m = &c->now;
  const kr_estimates *e = &c->run.estimates;
  const double condition = e->norm * e->inverse_norm;
  const double part = condition * kr_epsilon(c->original.space.dtype);
  const double of_residual = part * m->damped_residual / m->rounding;
  return part < singular_part ? usual_part * part * (1 + of_residual) * m->x_norm : 0;
}

/* A preconditioner that gains two digits an iteration is nearly A^-1. */
static bool is_nearly_exact(const kr_column *c) {
  const double gain = 100;
  const kr_run *run = &c->run;
  const double iterations = (double)(run->iterations - c->first_iteration);
  return !kr_is_plain(&run->system) && iterations > 0 &&
         run->estimate * pow(gain, iterations) <= c->first_estimate;
}

static kr_status estimate_without_history(kr_column *c, kr_error_estimate *error) {
  const kr_problem *problem = c->problem;
  double value = NAN;
  if (problem->is_least_squares) {
    value = bound_in_least_squares(c);
  } else {
    KR_TRY(estimate_by_preconditioner(c, &value));
  }
  /* The bound can be far too high, which does not matter once it is negligible. */
  const double negligible = 1e-4 * c->result.error_tolerance * c->now.x_norm;
  const bool has_norm = c->run.estimates.inverse_norm > 0;
  const bool is_at_rounding = c->now.scaled <= kr_large_gain * c->now.scaled_rounding;
  const bool has_passed = problem->is_least_squares || c->now.scaled <= c->result.tolerance;
  const bool has_bound =
      has_passed && (problem->is_regular
                         ? has_norm || is_at_rounding
                         : has_norm && kr_has_verified_residual(c, &c->now) && value <= negligible);
  *error = (kr_error_estimate){
      value, isfinite(value) && !problem->is_mixed && (has_bound || is_nearly_exact(c)),
      is_nearly_exact(c)};
  return KR_OK;
}

/* A restart first removes the last cycle's rounding error, with short steps that gain much. So
   until the residual is well under the best x's, the error is x's, scaled with the residual. */
static double error_by_best(const kr_column *c) {
  const kr_measures *best = &c->result.best;
  const double gain = level_of(c, best) / level_of(c, &c->now);
  const bool holds = c->cycles > 0 && best->error.is_reliable && gain < kr_large_gain;
  return holds ? best->error.value * best->x_norm / fmax(gain, 1) : NAN;
}

/* A short cycle reduces the residual without reaching the smallest eigenvalues that an earlier one
   found, so the error along their eigenvectors stays. The gap between the true residual and the
   method's estimate is mostly high-frequency, and is left to the sensitivity. */
static void keep_slow_error(kr_column *c, kr_error_estimate *error) {
  const bool is_singular = kr_has_met_null_vector(&c->run) && !c->problem->is_mixed;
  if (is_short_cycle(c) && !is_singular && !c->problem->is_least_squares) {
    c->slow_error = c->slow_error_before;
    error->value = fmax(error->value, c->slow_error);
  } else {
    const double followed = kr_quotient(c->run.estimate, c->rhs_norm * c->rhs_scale);
    c->slow_error = fmin(followed, 1) * error->value;
  }
}

/* The sensitivity is estimated only once x is verified, since the solve cannot end before then. */
static bool may_be_sensitive(const kr_column *c) {
  const kr_problem *problem = c->problem;
  return c->result.error_tolerance < 1 &&
         (problem->is_regular ? c->now.scaled_rounding > 0 : kr_has_verified_residual(c, &c->now));
}

/* Whether the preconditioner can give the better estimate. */
static bool is_refinement(const kr_column *c, const kr_error_estimate *error) {
  return !error->is_from_refinement && !c->problem->is_least_squares && !c->problem->is_mixed &&
         is_nearly_exact(c);
}

/* Eigenvalues that are spread evenly take about the root of their range in iterations. If far fewer
   have found a wide range, it is of a few eigenvalues, each far below the last. */
static bool shows_decaying_spectrum(const kr_column *c) {
  const double wide = 1e6;
  const double far_fewer = 10;
  const kr_run *run = &c->run;
  const double range = run->estimates.norm * run->estimates.inverse_norm;
  return kr_is_plain(&run->system) && !c->problem->is_mixed && range > wide &&
         far_fewer * (double)run->iterations < sqrt(range);
}

kr_status kr_estimate_error(kr_column *c) {
  c->may_hide_error |= shows_decaying_spectrum(c);
  kr_measures *now = &c->now;
  kr_error_estimate error = kr_history_extrapolate(&c->history, level_of(c, now));

  error.value = fmax(error.value, error_by_best(c));

  /* Steps do not show the effect of rounding on x, which may be the whole error: an x that has
     grown along a null vector also has a residual at the level of rounding. */
  error.is_reliable &= now->scaled <= c->result.tolerance || c->problem->is_least_squares ||
                       now->scaled > kr_large_gain * now->scaled_rounding;
  const bool is_due = is_estimate_due(c);
  if (c->problem->is_least_squares) {
    const bool is_at_rounding =
        level_of(c, now) <= kr_large_gain * now->rounding && now->damped_residual > 0;
    if (is_at_rounding && c->cycles > 0) {
      error = (kr_error_estimate){c->history.cycle_length, true, true};
    }
    error.value = is_at_rounding ? fmax(error.value, rounding_in_least_squares(c)) : error.value;
  } else if (has_solved_for_rounding(c)) {
    error = (kr_error_estimate){c->history.cycle_length, !kr_has_met_null_vector(&c->run), true};
  }

  keep_slow_error(c, &error);

  const bool has_seen_rounding = error.is_from_refinement && is_nearly_exact(c);
  if (!c->problem->is_least_squares && !has_seen_rounding && error.is_reliable && is_due &&
      may_be_sensitive(c)) {
    double sensitivity = 0;
    KR_TRY(estimate_sensitivity(c, &sensitivity));
    error.value = fmax(error.value, sensitivity);
  }
  if (is_due && c->is_in_cycle && (!error.is_reliable || is_refinement(c, &error))) {
    KR_TRY(estimate_without_history(c, &error));
  }
  if (now->x_norm > 0 && error.value >= 0) {
    const double rounding_of_x = kr_epsilon(c->original.space.dtype) / 4;
    now->error = error;
    now->error.value = fmax(error.value / now->x_norm, rounding_of_x);
  }
  return KR_OK;
}
