#include "solvers/driver/cycle_scaling.h"

#include "solvers/driver/true_residual.h"

/* ||(A - shift I) z||. For a callback it is estimated from the row norms, which saves a product. */
static kr_status size_of_image(kr_column *c, const void *z, double z_norm, double *norm) {
  const kr_problem *problem = c->problem;
  kr_run *run = &c->run;
  if (kr_is_rescaled(problem)) {
    return kr_system_apply(&run->system, false, 1, z, run->scratch, norm);
  }
  if (problem->rescaling && problem->rescaling->rows.probes > 0) {
    const kr_row_task multiply = {KR_ROWS_MULTIPLY, .factor = 1, .in = z, .out = run->scratch};
    KR_TRY(kr_apply_row_sizes(c, multiply));
    return kr_vector_norm(c->original.context, c->original.range, run->scratch, norm);
  }
  KR_TRY(kr_system_apply(&run->system, false, 1, z, run->scratch, norm));
  kr_note_image(&c->result, z_norm, *norm);
  return KR_OK;
}

/* Estimates ||A||, which a preconditioner or a rescaling hides from the method. */
static kr_status note_norm(kr_column *c) {
  const kr_rescaling *rescaling = c->problem->rescaling;
  kr_run *run = &c->run;
  if (rescaling && rescaling->rows.probes > 0) {
    c->result.norm = fmax(c->result.norm, rescaling->rows.gain - cabs(c->original.shift));
    return KR_OK;
  }
  const bool is_mixed = c->problem->is_mixed;
  double norm = 0;
  KR_TRY(is_mixed ? kr_vector_convert(run->system.context, run->system.space, 1, run->rhs, run->d)
                  : KR_OK);
  const void *rhs = is_mixed ? run->d : run->rhs;
  KR_TRY(kr_system_apply(&c->original, false, 1, rhs, run->scratch, &norm));
  kr_note_image(&c->result, run->estimate, norm);
  return KR_OK;
}

/* Brings (A - shift I) M^-1 to about unit size, from its effect on rhs. */
static kr_status scale_operator(kr_column *c) {
  kr_run *run = &c->run;
  const kr_system *system = &run->system;
  if (c->problem->method->is_direct) {
    run->system.scale = 1;
    return c->problem->is_inner ? KR_OK : note_norm(c);
  }
  const void *z = system->m.op ? run->d : run->rhs;
  double z_norm = run->estimate;
  if (system->m.op) {
    KR_TRY(kr_precondition(system, run->rhs, run->d));
    KR_TRY(kr_vector_norm(system->context, system->space, z, &z_norm));
  }
  double norm = NAN;
  KR_TRY(isfinite(z_norm) ? size_of_image(c, z, z_norm, &norm) : KR_OK);
  if (!isfinite(norm)) {
    kr_finish_not_finite(c, isfinite(z_norm) ? KR_NAN_FROM_OPERATOR : KR_NAN_FROM_PRECONDITIONER);
    return KR_OK;
  }
  run->system.scale = kr_unit_scale(norm);
  const bool is_hidden = system->m.op || kr_is_rescaled(c->problem);
  return is_hidden && !c->problem->is_inner ? note_norm(c) : KR_OK;
}

/* rhs may be a null vector, so the scale comes from the check's estimate of ||A||. M^-1 is scaled
   by its effect on A^H rhs. */
static kr_status scale_least_squares(kr_column *c) {
  kr_run *run = &c->run;
  kr_system *system = &run->system;
  system->scale = kr_unit_scale(c->result.norm);
  if (!system->m.op) {
    return KR_OK;
  }
  double norm = 0;
  KR_TRY(kr_system_apply(system, true, system->scale, run->rhs, run->scratch, &norm));
  KR_TRY(kr_vector_scale(system->context, system->space, kr_unit_scale(norm), run->scratch,
                         run->scratch));
  KR_TRY(kr_matvec_apply(&system->m, run->scratch, run->d));
  double complex squares = 0;
  KR_TRY(kr_vector_dot(system->context, system->space,
                       (kr_dot_pair){run->scratch, run->d, KR_REAL_PART}, &squares));
  system->m_scale = kr_unit_scale(creal(squares));
  return KR_OK;
}

/* Rounding gives the residual a part in the null space, which no method could reduce. */
static kr_status make_rhs(kr_column *c) {
  kr_run *run = &c->run;
  const kr_system *system = &c->original;
  const void *rhs = NULL;
  KR_TRY(kr_need_residual(c));
  KR_TRY(kr_rhs_from(c, c->residual, run->d, &rhs));
  c->residual = NULL;
  c->rhs_scale = kr_unit_scale(c->rhs_norm);
  run->estimate = c->rhs_norm * c->rhs_scale;
  run->rhs_below = kr_times(-system->damping * c->rhs_scale, c->iterate);
  KR_TRY((c->problem->is_mixed ? kr_vector_convert : kr_vector_scale)(
      system->context, system->range, c->rhs_scale, rhs, run->rhs));
  if (run->system.null_space.count == 0) {
    return KR_OK;
  }
  double norm = 0;
  KR_TRY(kr_remove_null_space(&run->system, run->rhs));
  KR_TRY(kr_vector_norm(system->context, system->range, run->rhs, &norm));
  run->estimate = hypot(norm, system->damping * c->rhs_scale * c->now.x_norm);
  return KR_OK;
}

kr_status kr_scale_cycle(kr_column *c) {
  KR_TRY(make_rhs(c));
  if (c->cycles > 0) {
    return KR_OK;
  }
  return c->problem->is_least_squares ? scale_least_squares(c) : scale_operator(c);
}

/* Updates accumulate in d, apart from the iterate, whose size would swamp their last digits. */
kr_status kr_add_steps(kr_column *c, double *length) {
  const kr_problem *problem = c->problem;
  const kr_run *run = &c->run;
  kr_context *context = c->original.context;
  const kr_space space = c->original.space;
  const void *right = kr_scales_of(problem).right;
  const double factor = run->system.scale / c->rhs_scale;
  void *step = problem->is_mixed ? run->scratch : run->d;
  KR_TRY(problem->is_mixed ? kr_vector_convert(context, run->system.space, 1, run->d, step)
                           : KR_OK);
  KR_TRY(right ? kr_scale_elements(context, space, 1, right, step, step) : KR_OK);
  KR_TRY(kr_remove_null_space(&c->original, step));
  KR_TRY(kr_basis_remove(context, &problem->found_null_space, step));

  *length = 0;
  KR_TRY(problem->rescaling ? kr_vector_norm(context, space, step, length) : KR_OK);
  *length *= factor;
  return kr_vector_add(context, space, factor, step, c->iterate);
}

kr_status kr_relax_fixed_rows(kr_column *c) {
  KR_TRY(kr_need_residual(c));
  KR_TRY(kr_apply_row_sizes(c, (kr_row_task){KR_ROWS_RELAX, .in = c->residual, .out = c->iterate}));
  c->residual = NULL;
  return kr_remove_null_space(&c->original, c->iterate);
}
