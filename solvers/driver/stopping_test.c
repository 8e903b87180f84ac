#include "solvers/driver/stopping_test.h"

#include "solvers/driver/true_residual.h"

/* The least residual that can be expected, as a multiple of its rounding error. */
static const double usual_roundings = 2;

/* The reduction to aim for when iterating only to get an error estimate. */
static const double two_digits = 1e-2;

/* The error need not fall as fast as the residual, so a solve aims for this part of its target. */
static const double error_margin = 0.5;

bool kr_has_residuals_within(const kr_column *c, const kr_measures *m, double roundings) {
  const double tolerance = c->result.tolerance;
  return m->damped_residual <= fmax(tolerance, roundings * m->rounding) &&
         m->scaled <= fmax(tolerance, roundings * m->scaled_rounding);
}

bool kr_has_small_residuals(const kr_column *c, const kr_measures *m) {
  return kr_has_residuals_within(c, m, 0);
}

bool kr_is_at_rounding(const kr_column *c, const kr_measures *m) {
  return m->scaled <= usual_roundings * m->scaled_rounding &&
         kr_has_residuals_within(c, m, usual_roundings);
}

bool kr_has_small_normal_residual(const kr_column *c, const kr_measures *m) {
  return c->problem->is_least_squares && m->scaled_normal <= c->problem->rtol * c->result.norm;
}

/* Even x = 0 has a relative error of 1, so a tolerance of 1 or more needs no estimate. */
static bool is_error_wanted(const kr_column *c) {
  return c->problem->rescaling && c->result.error_tolerance < 1;
}

bool kr_has_small_error(const kr_column *c, const kr_measures *m) {
  if (!is_error_wanted(c)) {
    return !c->problem->rescaling || !(m->error.value > c->result.error_tolerance);
  }
  return m->error.is_reliable && m->error.value <= c->result.error_tolerance;
}

/* A tiny system exhausts its Krylov space in a few more steps, so it is solved to rounding. So is
   one whose residual may hide its error. */
static bool is_solved_to_the_end(const kr_column *c) {
  const int64_t max_rows = 10;
  return (c->original.a.op->total_rows <= max_rows || c->may_hide_error) &&
         c->problem->may_relax_rtol && c->problem->atol == 0 && !c->problem->is_least_squares;
}

/* Relative to b or, for the normal residual, to ||A||. */
static double verified_level(const kr_column *c) {
  const double relative = c->result.tolerance / c->result.b_norm;
  return is_solved_to_the_end(c) ? 0 : relative * sqrt(relative);
}

static bool needs_verification(const kr_column *c) {
  return is_error_wanted(c) && (!c->problem->is_regular || is_solved_to_the_end(c)) &&
         c->result.b_norm > 0;
}

/* r is known to about epsilon (||A|| ||x|| + ||b||), and A^H r to ||A|| times that. */
static double verified_normal(const kr_column *c, const kr_measures *m) {
  const double rounding =
      fmax(m->rounding / m->damped_residual, kr_epsilon(c->original.space.dtype));
  return fmax(verified_level(c), kr_cycle_roundings * rounding) * c->result.norm;
}

bool kr_has_verified_residual(const kr_column *c, const kr_measures *m) {
  return !needs_verification(c) ||
         m->scaled <=
             fmax(verified_level(c) * c->result.b_norm, kr_cycle_roundings * m->scaled_rounding) ||
         (c->problem->is_least_squares && m->scaled_normal <= verified_normal(c, m));
}

/* On a fine grid MINRES's error can linger at 15 times the estimate. Where A is not regular, a
   still smaller one shows that A magnifies what is left of the residual only moderately. */
static double verified_error(const kr_column *c) {
  const double safety_factor = 16;
  const double tolerance = c->result.error_tolerance;
  const double moderate = fmax(1e-3 * tolerance, c->result.tolerance / c->result.b_norm);
  return fmin(tolerance / safety_factor, needs_verification(c) ? moderate : INFINITY);
}

/* Where error may be hidden, only a solve with the rounding error, which has a part along every
   eigenvector, shows what that does to x. */
bool kr_is_verified(const kr_column *c, const kr_measures *m) {
  const bool is_refined =
      m->error.is_from_refinement && m->scaled <= kr_cycle_roundings * m->scaled_rounding;
  const bool needs_refinement = c->may_hide_error && is_solved_to_the_end(c);
  return kr_has_verified_residual(c, m) &&
         (!is_error_wanted(c) || c->result.b_norm == 0 || c->problem->is_least_squares ||
          is_refined || (!needs_refinement && m->error.value <= verified_error(c)));
}

bool kr_is_stopped_by_empty_rows(const kr_column *c) {
  const double nearly_all = 0.99;
  const double rounding = kr_large_gain * kr_epsilon(c->original.space.dtype) * c->result.b_norm;
  return c->result.tolerance > 0 && c->unreachable > fmax(c->result.tolerance, rounding) &&
         c->unreachable >= nearly_all * c->result.best.residual;
}

bool kr_awaits_factors(const kr_column *c) {
  return c->may_hide_error && is_solved_to_the_end(c) && !c->problem->has_zero_pivots &&
         kr_is_plain(&c->run.system) && c->result.outcome == KR_ACCURACY_LIMIT &&
         kr_has_small_residuals(c, &c->result.best);
}

/* An x that has grown along a null vector also has a residual at the level of rounding. But then
   the rounding error is far above an earlier iterate's residual, or is as large as b. */
static bool is_limited_by_rounding(const kr_column *c, const kr_measures *m) {
  const double growth = 10;
  const kr_measures *best = &c->result.best;
  return c->problem->may_relax_rtol && kr_has_residuals_within(c, m, usual_roundings) &&
         growth * m->scaled <= c->result.b_norm &&
         !(m->scaled_rounding > growth * (best->scaled + best->scaled_rounding));
}

kr_outcome kr_outcome_by_residuals(const kr_column *c, const kr_measures *m) {
  if (kr_has_small_residuals(c, m)) {
    return KR_CONVERGED;
  }
  if (kr_has_small_normal_residual(c, m)) {
    return KR_LEAST_SQUARES;
  }
  return is_limited_by_rounding(c, m) ? KR_SOLVED_TO_ROUNDING : KR_FAILED;
}

static double reduction_for_residuals(const kr_column *c, const kr_measures *m) {
  const double roundings = c->problem->may_relax_rtol ? 1 : 0;
  const double tolerance = c->result.tolerance;
  return fmin(fmax(tolerance, roundings * m->rounding) / m->damped_residual,
              fmax(tolerance, roundings * m->scaled_rounding) / m->scaled);
}

/* While the rounding error is negligible it is not measured, and a bound stands in for it. */
static double reduction_for_verification(const kr_column *c, const kr_measures *m) {
  const double rounding =
      m->scaled_rounding > 0 ? m->scaled_rounding : kr_bound_scaled_rounding(c, m) / 4;
  const double aim = fmax(verified_level(c) * c->result.b_norm, kr_cycle_roundings * rounding);
  return aim / m->scaled / 2;
}

/* Aims no lower than the error estimate can be extrapolated, or than the rounding error. */
static double reduction_for_error(const kr_measures *m, double tolerance) {
  const double wanted = error_margin * tolerance / m->error.value;
  const double furthest = fmin(two_digits, m->scaled_rounding / m->scaled);
  const bool is_at_rounding = m->scaled <= kr_cycle_roundings * m->scaled_rounding;
  return m->error.is_reliable && !is_at_rounding ? fmax(wanted, furthest) : two_digits;
}

kr_reduction kr_reduction_wanted(const kr_column *c, const kr_measures *m, double margin,
                                 bool looks_ahead) {
  const kr_problem *problem = c->problem;
  kr_reduction wanted = {margin * reduction_for_residuals(c, m),
                         margin * problem->rtol * c->result.norm / m->scaled_normal};
  const bool has_passed = kr_outcome_by_residuals(c, m) != KR_FAILED;
  if (problem->is_least_squares) { /* whose error estimate needs checks two digits apart */
    return has_passed ? (kr_reduction){fmin(wanted.residual, two_digits), two_digits} : wanted;
  }
  if ((has_passed || looks_ahead) && !kr_has_verified_residual(c, m)) {
    wanted.residual = fmin(wanted.residual, reduction_for_verification(c, m));
  } else if (has_passed && !kr_is_verified(c, m)) {
    wanted.residual = fmin(wanted.residual, reduction_for_error(m, verified_error(c)));
  }
  if ((has_passed || kr_is_at_rounding(c, m)) && !kr_has_small_error(c, m)) {
    wanted.residual = fmin(wanted.residual, reduction_for_error(m, c->result.error_tolerance));
  }
  return wanted;
}

double kr_merit(const kr_column *c, const kr_measures *m) {
  const double plain = m->damped_residual + kr_cycle_roundings * m->rounding;
  if (!c->problem->rescaling || (c->problem->is_least_squares && plain > c->result.tolerance)) {
    return plain;
  }

  /* Once the first test passes, only the scaled residual tells iterates apart. */
  const double scaled = m->scaled + kr_cycle_roundings * m->scaled_rounding;
  const double tolerance = c->result.tolerance;
  return sqrt(fmax(plain, fmin(scaled, tolerance))) * sqrt(scaled);
}
