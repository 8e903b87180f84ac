#include "solvers/driver/true_residual.h"

/* Rounding is measured once the residual is within this factor of a cheap bound on it. */
static const double near_rounding = 1000;

void kr_note_image(kr_column_result *result, double norm, double image_norm) {
  if (norm > 0 && image_norm > 0 && isfinite(image_norm)) {
    result->norm = fmax(result->norm, image_norm / norm);
    result->inverse_norm = fmax(result->inverse_norm, norm / image_norm);
  }
}

kr_status kr_apply_row_sizes(const kr_column *c, kr_row_task task) {
  task.shift = kr_complex_of(c->original.shift);
  task.dtype = c->original.space.dtype;
  return kr_row_norms_apply(&c->problem->rescaling->rows, task);
}

/* ||W v|| times the column's unit. It overwrites `d`. */
static kr_status weigh(const kr_column *c, const void *v, double *norm) {
  const kr_row_task divide = {KR_ROWS_DIVIDE, .factor = c->weight_unit, .in = v, .out = c->run.d};
  KR_TRY(kr_apply_row_sizes(c, divide));
  return kr_vector_norm(c->original.context, c->original.range, c->run.d, norm);
}

/* W b is in `d`. Undoing W leaves b without its elements in the empty rows. */
static kr_status measure_unreachable(kr_column *c) {
  const kr_row_task multiply = {KR_ROWS_MULTIPLY, .factor = 1, .in = c->run.d, .out = c->run.d};
  const kr_combination rest = {c->original.range,
                               {kr_times(1, c->b), kr_times(-1 / c->weight_unit, c->run.d)},
                               .out = c->run.d};
  KR_TRY(kr_apply_row_sizes(c, multiply));
  return kr_vector_combine_norm(c->original.context, &rest, &c->unreachable);
}

/* `weight_unit` keeps W b, and so W r, in the middle of the floating-point range. */
kr_status kr_measure_b(kr_column *c) {
  const double in_range = 0x1p20;
  if (!c->problem->rescaling || c->result.b_norm == 0) {
    return KR_OK;
  }
  const kr_range sizes = kr_all_rows(&c->problem->rescaling->rows.statistics);
  const double middle = sizes.high > 0 ? sqrt(sizes.low) * sqrt(sizes.high) : 1;
  c->weight_unit = kr_unit_scale(fmin(fmax(c->result.b_norm / middle, DBL_MIN), DBL_MAX));
  KR_TRY(weigh(c, c->b, &c->weighted_b));
  if (isfinite(c->weighted_b) && (c->weighted_b > in_range || c->weighted_b < 1 / in_range)) {
    c->weight_unit *= kr_unit_scale(c->weighted_b);
    KR_TRY(weigh(c, c->b, &c->weighted_b));
  }
  const kr_row_norms *rows = &c->problem->rescaling->rows;
  const bool may_miss = rows->statistics.has_empty_row && rows->probes == 0 &&
                        !c->problem->is_least_squares && isnormal(c->weighted_b);
  return may_miss ? measure_unreachable(c) : KR_OK;
}

/* `norm` is ||v||, which is the result if the rows have no weights. */
static kr_status measure_scaled(const kr_column *c, const void *v, double norm, double *scaled) {
  *scaled = norm;
  if (!isnormal(c->weighted_b)) {
    return KR_OK;
  }
  KR_TRY(weigh(c, v, scaled));
  *scaled = *scaled / c->weighted_b * c->result.b_norm;
  return KR_OK;
}

/* out = b - (A - shift I) x, as b - (A - shift I)(factor x) / factor. For a square A even a shift
   of 0 takes part, so that a NaN in x cannot hide behind an empty column; otherwise ||x|| shows
   it. */
static kr_status form_residual(const kr_column *c, double factor, void *out, double *norm) {
  const kr_system *system = &c->original;
  const void *x = c->iterate;
  KR_TRY(factor != 1 ? kr_vector_scale(system->context, system->space, factor, x, c->run.d)
                     : KR_OK);
  KR_TRY(kr_matvec_apply(&system->a, factor != 1 ? c->run.d : x, out));
  const bool is_square = system->a.op->is_square;
  const kr_term b = kr_times(1, c->b);
  const kr_term shift = kr_times(system->shift, is_square ? x : NULL);
  const kr_combination difference = {
      system->range,
      {kr_times(-1 / factor, out), is_square ? shift : b, is_square ? b : shift},
      .out = out};
  return kr_vector_combine_norm(system->context, &difference, norm);
}

kr_status kr_need_residual(kr_column *c) {
  KR_TRY(c->residual ? KR_OK : form_residual(c, 1, c->run.scratch, &(double){0}));
  c->residual = c->residual ? c->residual : c->run.scratch;
  return KR_OK;
}

kr_status kr_add_residual(const kr_column *c) {
  KR_TRY(form_residual(c, 1, c->run.d, &(double){0}));
  return kr_vector_add(c->original.context, c->original.range, 1, c->run.d, c->run.scratch);
}

/* If the rounding error in A x rivals the residual, restarts can fit x to that error, and the
   computed residual is then spuriously small. A (x / sqrt 2) rounds differently, which exposes
   this. The second residual counts instead if it is larger by more than an exact x would show. */
static kr_status confirm_residual(kr_column *c) {
  const double tolerance = c->result.tolerance;
  const double rounding = 4 * kr_epsilon(c->original.space.dtype) * c->result.b_norm;
  kr_measures *now = &c->now;
  double second = 0;
  double scaled = 0;
  c->residual = NULL;
  KR_TRY(form_residual(c, M_SQRT1_2, c->run.scratch, &second));
  KR_TRY(measure_scaled(c, c->run.scratch, second, &scaled));
  now->residual = second <= fmax(now->residual, tolerance) + rounding ? now->residual : second;
  now->scaled = scaled <= fmax(now->scaled, tolerance) + rounding ? now->scaled : scaled;
  return KR_OK;
}

/* With random factors on the elements of x nothing cancels in A x, so element i of that product is
   about (|A| |x|)_i. That needs no access to A's entries. */
kr_status kr_sample_rounding(kr_column *c) {
  const kr_system *system = &c->original;
  const double epsilon = fmax(1, c->roundings_in_product) * kr_epsilon(system->space.dtype);
  const kr_row_norms of_x = {.context = system->context,
                             .sizes = {system->space.dtype, .rows = system->space.length}};
  const kr_row_task randomize = {KR_ROWS_RANDOMIZE, .seed = 1, .factor = 0.5, .in = c->iterate,
                                 .out = c->run.d};
  const kr_combination image = {system->range,
                                {kr_times(2 * epsilon, c->run.scratch), kr_times(epsilon, c->b),
                                 kr_shift_term(system, false, 2 * epsilon, c->run.d)},
                                .out = c->run.scratch};
  c->residual = NULL;
  KR_TRY(kr_row_norms_apply(&of_x, randomize));
  KR_TRY(kr_matvec_apply(&system->a, c->run.d, c->run.scratch));
  return kr_vector_combine(system->context, &image);
}

double kr_bound_scaled_rounding(const kr_column *c, const kr_measures *m) {
  const double of_x = isnormal(c->weighted_b) ? m->x_norm * c->weight_unit / c->weighted_b : 0;
  return kr_epsilon(c->original.space.dtype) * (1 + of_x) * c->result.b_norm;
}

static bool is_near_rounding(const kr_column *c) {
  const kr_rescaling *rescaling = c->problem->rescaling;
  const double longest_row = rescaling ? kr_all_rows(&rescaling->rows.statistics).high : 0;
  const double norm = fmax(c->result.norm, longest_row) + cabs(c->original.shift);
  const double epsilon = near_rounding * kr_epsilon(c->original.space.dtype);
  const kr_measures *now = &c->now;
  const double bound = epsilon * norm * now->x_norm + epsilon * c->result.b_norm;
  return now->residual <= bound || now->scaled_normal / norm * now->damped_residual <= bound ||
         now->scaled <= near_rounding * kr_bound_scaled_rounding(c, now);
}

static kr_status measure_rounding(kr_column *c) {
  kr_measures *now = &c->now;
  KR_TRY(kr_sample_rounding(c));
  KR_TRY(kr_vector_norm(c->original.context, c->original.range, c->run.scratch, &now->rounding));
  return measure_scaled(c, c->run.scratch, now->rounding, &now->scaled_rounding);
}

/* Two residuals that round differently are sqrt 2 times their rounding error apart. */
kr_status kr_count_roundings(kr_column *c, double *count) {
  const kr_run *run = &c->run;
  const kr_combination gap = {c->original.range,
                              {kr_times(M_SQRT1_2, run->rhs), kr_times(-M_SQRT1_2, run->scratch)},
                              .out = run->scratch};
  c->residual = NULL;
  KR_TRY(form_residual(c, 1, run->rhs, &(double){0}));
  KR_TRY(form_residual(c, M_SQRT1_2, run->scratch, &(double){0}));
  KR_TRY(kr_vector_combine_norm(c->original.context, &gap, count));
  *count /= c->now.rounding;
  return KR_OK;
}

kr_status kr_rhs_from(const kr_column *c, const void *r, void *work, const void **out) {
  const void *left = kr_scales_of(c->problem).left;
  *out = r;
  if (kr_relaxes(c->problem)) {
    KR_TRY(kr_apply_row_sizes(c, (kr_row_task){KR_ROWS_DENOISE, .in = r, .b = c->b, .out = work}));
    *out = work;
  }
  KR_TRY(left ? kr_scale_elements(c->original.context, c->original.range, 1, left, *out, work)
              : KR_OK);
  *out = left ? work : *out;
  return KR_OK;
}

static kr_status measure_rhs(kr_column *c) {
  const void *rhs = NULL;
  c->now.damped_residual = hypot(c->now.residual, c->original.damping * c->now.x_norm);
  c->rhs_norm = c->now.damped_residual;
  KR_TRY(kr_rhs_from(c, c->residual, c->run.d, &rhs));
  return rhs != c->residual
             ? kr_vector_norm(c->original.context, c->original.range, rhs, &c->rhs_norm)
             : KR_OK;
}

/* `spare` holds `unit` times the normal residual. */
static kr_status scale_normal_residual(kr_column *c, double unit) {
  const kr_row_norms *columns = c->problem->column_norms;
  const kr_system *system = &c->original;
  const double longest = hypot(kr_all_rows(&columns->statistics).high, system->damping);
  const kr_row_task divide = {KR_ROWS_DIVIDE,
                              .shift = kr_complex_of(conj(system->shift)),
                              .damping = system->damping,
                              .dtype = system->space.dtype,
                              .factor = 1,
                              .in = c->spare,
                              .out = c->run.d};
  double norm = 0;
  KR_TRY(kr_row_norms_apply(columns, divide));
  KR_TRY(kr_vector_norm(system->context, system->space, c->run.d, &norm));
  c->now.scaled_normal = fmax(c->now.normal, norm / (unit * c->now.damped_residual) * longest);
  return KR_OK;
}

/* One step of the power method from A^H r, which is in `spare` and has that norm. */
static kr_status estimate_norm(kr_column *c, double norm) {
  const kr_system *system = &c->original;
  const double unit = kr_unit_scale(norm);
  double image_norm = 0;
  KR_TRY(kr_vector_scale(system->context, system->space, unit, c->spare, c->spare));
  KR_TRY(kr_system_apply(system, false, 1, c->spare, c->run.d, &image_norm));
  kr_note_image(&c->result, unit * norm, hypot(image_norm, system->damping * unit * norm));
  return KR_OK;
}

static kr_status measure_normal_residual(kr_column *c) {
  const kr_system *system = &c->original;
  const double unit = kr_unit_scale(c->now.damped_residual);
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
  c->now.normal = c->now.scaled_normal = norm / (unit * c->now.damped_residual);
  if (!isfinite(norm)) {
    kr_finish_not_finite(c, KR_NAN_FROM_OPERATOR);
    return KR_OK;
  }
  KR_TRY(c->problem->column_norms ? scale_normal_residual(c, unit) : KR_OK);
  return c->result.norm == 0 && norm > 0 ? estimate_norm(c, norm) : KR_OK;
}

static bool wants_normal_residual(const kr_column *c) {
  return c->problem->is_least_squares && c->now.damped_residual > 0 && !c->is_finished;
}

/* Where the rows are of one size and the tolerance is far off, the two residuals are alike. */
static bool needs_weights(const kr_column *c) {
  const double far = 1e4;
  const kr_rescaling *rescaling = c->problem->rescaling;
  return rescaling && (c->now.residual <= far * c->result.tolerance || is_near_rounding(c) ||
                       kr_spread(kr_all_rows(&rescaling->rows.statistics)) > 4);
}

/* Without the rows' sizes nothing bounds the rounding, so a residual that passes is confirmed. */
static bool needs_confirming(const kr_column *c, double estimate) {
  const kr_measures *now = &c->now;
  const bool passes = now->residual <= c->result.tolerance;
  const bool is_backed = c->cycles == 0 && fabs(c->rhs_norm - estimate) <= 0.01 * estimate;
  return (passes && (!c->problem->rescaling || now->rounding > 0 || !is_backed)) ||
         (now->residual < c->result.best.residual && !is_backed);
}

kr_status kr_measure_iterate(kr_column *c, double estimate) {
  const kr_system *system = &c->original;
  kr_measures *now = &c->now;
  *now = (kr_measures){.normal = NAN, .scaled_normal = NAN, .error.value = NAN};
  c->residual = c->run.scratch;
  KR_TRY(form_residual(c, 1, c->run.scratch, &now->residual));
  now->scaled = now->residual;
  if (!c->problem->is_inner || c->problem->is_least_squares || !isfinite(now->residual)) {
    KR_TRY(kr_vector_norm(system->context, system->space, c->iterate, &now->x_norm));
  }
  if (!isfinite(now->residual) || !isfinite(now->x_norm)) {
    kr_finish_not_finite(c, isfinite(now->x_norm) ? KR_NAN_FROM_OPERATOR : KR_NAN_FROM_ITERATE);
    return KR_OK;
  }

  KR_TRY(needs_weights(c) ? measure_scaled(c, c->residual, now->residual, &now->scaled) : KR_OK);
  KR_TRY(measure_rhs(c));
  KR_TRY(wants_normal_residual(c) ? measure_normal_residual(c) : KR_OK);
  KR_TRY(!c->problem->is_inner && is_near_rounding(c) ? measure_rounding(c) : KR_OK);
  KR_TRY(needs_confirming(c, estimate) ? confirm_residual(c) : KR_OK);
  now->damped_residual = hypot(now->residual, system->damping * now->x_norm);
  if (!isfinite(now->damped_residual) || isnan(now->rounding)) {
    kr_finish_not_finite(c, KR_NAN_FROM_OPERATOR);
  }
  return KR_OK;
}

kr_status kr_measure_zero(kr_column *c) {
  const double b_norm = c->result.b_norm;
  KR_TRY(kr_vector_clear(c->original.context, c->original.space, c->iterate));
  c->residual = c->b;
  c->now = (kr_measures){.residual = b_norm,
                         .damped_residual = b_norm,
                         .scaled = b_norm,
                         .normal = NAN,
                         .scaled_normal = NAN,
                         .error = {b_norm == 0 ? 0 : NAN, .is_reliable = b_norm == 0}};
  if (c->is_finished) {
    return KR_OK;
  }
  KR_TRY(measure_rhs(c));
  return wants_normal_residual(c) ? measure_normal_residual(c) : KR_OK;
}
