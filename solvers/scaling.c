#include "solvers/scaling.h"

#include "solvers/check.h"

/* A diagonal preconditioner hides the scales of A's rows from the method. The image of a vector
   that the weights concentrate on the smallest rows shows them. The run's `d` is M^-1 rhs. */
static kr_status note_scales_of_rows(kr_column *c, double z_norm) {
  kr_run *run = &c->run;
  const kr_system *system = &run->system;
  const kr_combination weighted = {system->space,
                                   {kr_times(kr_unit_scale(z_norm), run->d)},
                                   .weights = kr_weights_of(system),
                                   .out = run->d};
  double norms[2] = {0, 0};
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
  if (!system->m.op || c->problem->is_inner) {
    return KR_OK;
  }

  /* A good preconditioner leads z to where A is least, so it says nothing of ||A||. */
  KR_TRY(kr_system_apply(system, false, 1, run->rhs, run->scratch, &norm));
  kr_note_image(&c->verdict, run->estimate, norm);
  return kr_weights_of(system) ? note_scales_of_rows(c, z_norm) : KR_OK;
}

/* Rounding gives the residual a part in the null space, which no method could reduce. */
static kr_status make_rhs(kr_column *c) {
  kr_run *run = &c->run;
  const kr_system *system = &c->posed;
  c->rhs_scale = kr_unit_scale(c->now.misfit);
  run->estimate = c->now.misfit * c->rhs_scale;
  run->rhs_below = kr_times(-system->damping * c->rhs_scale, c->iterate);
  KR_TRY((c->problem->is_mixed ? kr_vector_convert : kr_vector_scale)(
      system->context, system->range, c->rhs_scale, c->residual, run->rhs));
  if (system->null_space.count == 0) {
    return KR_OK;
  }
  double norm = 0;
  KR_TRY(kr_remove_null_space(system, run->rhs));
  KR_TRY(kr_vector_norm(system->context, system->range, run->rhs, &norm));
  run->estimate = hypot(norm, system->damping * c->rhs_scale * c->now.x_norm);
  return KR_OK;
}

kr_status kr_scale_cycle(kr_column *c) {
  KR_TRY(make_rhs(c));
  return c->cycles == 0 ? scale_operator(c) : KR_OK;
}
