#include "solvers/check.h"

#include "linalg/array.h"

static kr_array iterate_as_array(const kr_column *c) {
  return kr_array_like(&c->x, c->posed.context, c->iterate, c->posed.space.dtype);
}

void kr_note_image(kr_verdict *verdict, double norm, double image_norm) {
  if (norm > 0 && image_norm > 0 && isfinite(image_norm)) {
    verdict->norm = fmax(verdict->norm, image_norm / norm);
    verdict->inverse_norm = fmax(verdict->inverse_norm, norm / image_norm);
  }
}

/* b - (A - shift I) x, as b - (A - shift I)(factor x) / factor. For a square A even a shift of 0
   takes part, so that a NaN in x cannot hide behind an empty column; otherwise ||x|| shows it. */
static kr_status recompute_residual(kr_column *c, double factor, double *norm) {
  const kr_system *system = &c->posed;
  const void *x = c->iterate;
  void *residual = c->run.scratch;
  KR_TRY(factor != 1 ? kr_vector_scale(system->context, system->space, factor, x, c->run.d)
                     : KR_OK);
  KR_TRY(kr_act(&system->a, factor != 1 ? c->run.d : x, residual));
  const bool is_square = system->a.op->is_square;
  const kr_term b = kr_times(1, c->b);
  const kr_term shift = kr_times(system->shift, is_square ? x : NULL);
  const kr_combination difference = {
      system->range,
      {kr_times(-1 / factor, residual), is_square ? shift : b, is_square ? b : shift},
      .out = residual};
  c->residual = residual;
  return kr_vector_combine_norm(system->context, &difference, norm);
}

/* If x is so large that the rounding in A x rivals the residual, restarts can fit x to that
   rounding, and the residual then comes out small when it is not. The product with a multiple of x
   that is not a power of two rounds differently, and gives that away. Its residual counts instead
   if it is larger by more than the rounding that even an exact x shows. */
static kr_status confirm_residual(kr_column *c) {
  const double tolerance = c->verdict.tolerance;
  const double rounding = 4 * kr_epsilon(c->posed.space.dtype) * c->verdict.b_norm;
  double second = 0;
  KR_TRY(recompute_residual(c, M_SQRT1_2, &second));
  const bool confirmed = second <= fmax(c->now.residual, tolerance) + rounding;
  if (!confirmed) {
    c->now.residual = second;
    return KR_OK;
  }
  /* If the solve goes on, it needs the first residual back. */
  return c->now.residual > tolerance || c->posed.damping > 0
             ? recompute_residual(c, 1, &c->now.residual)
             : KR_OK;
}

/* The first time, one step of the power method from A^H r also gives an idea of ||A||. */
static kr_status measure_normal_residual(kr_column *c) {
  const kr_system *system = &c->posed;
  const double unit = kr_unit_scale(c->now.misfit);
  const kr_combination damped = {system->space,
                                 {kr_times(1, c->spare), kr_times(-system->damping, c->run.d)},
                                 .out = c->spare};
  double norm = 0;
  KR_TRY(kr_vector_scale(system->context, system->range, unit, c->residual, c->run.d));
  KR_TRY(kr_system_apply(system, true, 1, c->run.d, c->spare, &norm));
  if (system->damping > 0) { /* in two steps, since its square may be out of range */
    KR_TRY(kr_vector_scale(system->context, system->space, system->damping * unit, c->iterate,
                           c->run.d));
    KR_TRY(kr_vector_combine_norm(system->context, &damped, &norm));
  }
  c->now.normal = norm / (unit * c->now.misfit);
  if (c->verdict.norm > 0 || !(norm > 0 && isfinite(norm))) {
    return KR_OK;
  }

  const double spare_unit = kr_unit_scale(norm);
  double image_norm = 0;
  KR_TRY(kr_vector_scale(system->context, system->space, spare_unit, c->spare, c->spare));
  KR_TRY(kr_system_apply(system, false, 1, c->spare, c->run.d, &image_norm));
  kr_note_image(&c->verdict, spare_unit * norm,
                hypot(image_norm, system->damping * spare_unit * norm));
  return KR_OK;
}

static bool passes_as_least_squares(const kr_column *c, const kr_measures *m) {
  return c->problem->is_least_squares && m->normal <= c->problem->rtol * c->verdict.norm;
}

/* Near a least-squares solution the misfit hardly changes, and the normal residual decides. */
static bool is_best(const kr_column *c) {
  const double alike = 1e-3;
  const kr_measures *now = &c->now;
  const kr_measures *best = &c->verdict.best;
  if (isnan(best->misfit) || c->problem->is_inner || now->misfit <= c->verdict.tolerance ||
      passes_as_least_squares(c, now)) {
    return true;
  }
  const bool is_alike =
      c->problem->is_least_squares && fabs(now->misfit - best->misfit) <= alike * best->misfit;
  return is_alike ? now->normal < best->normal : now->misfit < best->misfit;
}

/* With the residual and ||x|| known. */
static kr_status judge(kr_column *c) {
  kr_measures *now = &c->now;
  now->misfit = hypot(now->residual, c->posed.damping * now->x_norm);
  now->normal = NAN;
  if (c->problem->is_least_squares && now->misfit > c->verdict.tolerance && !c->is_finished) {
    KR_TRY(measure_normal_residual(c));
    if (!isfinite(now->normal)) {
      kr_blame_column(c, KR_CULPRIT_OPERATOR);
    }
  }
  if (is_best(c)) {
    const kr_array iterate = iterate_as_array(c);
    KR_TRY(kr_defer(c->posed.context, kr_copy(&iterate, &c->x)));
    c->verdict.best = *now;
  }
  if (c->verdict.best.misfit <= c->verdict.tolerance) {
    kr_finish_column(c, KR_CONVERGED);
  }
  return KR_OK;
}

/* A residual needs confirming if it would end the solve, or if it would make x the best without the
   backing of the method's own estimate. */
kr_status kr_check_iterate(kr_column *c, double estimate) {
  const kr_system *system = &c->posed;
  kr_measures *now = &c->now;
  KR_TRY(recompute_residual(c, 1, &now->residual));
  const bool backed = c->cycles == 0 && fabs(now->residual - estimate) <= 0.01 * estimate;
  if (now->residual <= c->verdict.tolerance ||
      (now->residual < c->verdict.best.residual && !backed)) {
    KR_TRY(confirm_residual(c));
  }

  /* ||x|| also shows ||A^-1||, where the method does not. */
  now->x_norm = 0;
  if (c->problem->is_least_squares || !isfinite(now->residual) || c->run.system.m.op ||
      c->run.estimates.inverse_norm == 0) {
    KR_TRY(kr_vector_norm(system->context, system->space, c->iterate, &now->x_norm));
  }
  if (isfinite(now->residual) && isfinite(now->x_norm)) {
    return judge(c);
  }
  kr_blame_column(c, isfinite(now->x_norm) ? KR_CULPRIT_OPERATOR : KR_CULPRIT_ITERATE);
  return KR_OK;
}

kr_status kr_check_zero(kr_column *c) {
  KR_TRY(kr_vector_clear(c->posed.context, c->posed.space, c->iterate));
  c->residual = c->b;
  c->now = (kr_measures){.residual = c->verdict.b_norm};
  return judge(c);
}

kr_status kr_check_x(kr_column *c) {
  const kr_system *system = &c->posed;
  const kr_array iterate = iterate_as_array(c);
  double norm = 0;
  KR_TRY(kr_defer(system->context, kr_copy(&c->x, &iterate)));
  KR_TRY(kr_vector_norm(system->context, system->space, c->iterate, &norm));
  if (!isfinite(norm)) {
    kr_blame_column(c, KR_CULPRIT_GUESS);
    return kr_check_zero(c);
  }
  KR_TRY(kr_remove_null_space(system, c->iterate));
  return kr_check_iterate(c, NAN);
}

/* r is known to about epsilon (||A|| ||x|| + ||b||), and A^H r to ||A|| times that. If r itself is
   hardly more, A^H r says nothing. */
static bool is_at_rounding(const kr_column *c) {
  const double roundings = 4;
  const double most_noise = 0.01;
  const kr_verdict *v = &c->verdict;
  const double noise =
      kr_epsilon(c->posed.space.dtype) * (v->norm * v->best.x_norm + v->b_norm) / v->best.misfit;
  return noise <= most_noise && v->best.normal <= roundings * noise * v->norm;
}

void kr_check_least_squares(kr_column *c, bool is_idle) {
  if (passes_as_least_squares(c, &c->verdict.best) || (is_idle && is_at_rounding(c))) {
    kr_finish_column(c, KR_LEAST_SQUARES);
  }
}
