/* A last test that A is "regular": unlikely to have tiny eigenvalues far below the others. */
#include "solvers/driver/stopping_test.h"

#include "solvers/driver/true_residual.h"

/* A is nearly singular if its rows add up to almost nothing, as with Neumann conditions and a tiny
   shift. If they add up to rounding it is singular, which hides no error. */
static bool is_nearly_annihilated(const kr_column *c, double image) {
  const double roundings = 100;
  const double tiny = 1e-6;
  const double size = kr_all_rows(&c->problem->rescaling->rows.statistics).low;
  const double ratio = image / size / sqrt((double)c->original.a.op->total_rows);
  return ratio < tiny && ratio > roundings * kr_epsilon(c->original.space.dtype);
}

/* Rounding A to single precision moves its small eigenvalues, so cycles leave the error along them.
   An error over 1000 times the residual shows that A has such eigenvalues. */
static bool is_hard_for_single(const kr_column *c) {
  const double magnification = 1000;
  const kr_measures *best = &c->result.best;
  return c->problem->is_mixed &&
         best->error.value > magnification * best->scaled / c->result.b_norm;
}

static kr_status clear_fixed_rows(const kr_column *c, void *v) {
  const kr_row_task clear = {KR_ROWS_RESCALE_FIXED, .factor = 0, .in = v, .out = v};
  return kr_apply_row_sizes(c, clear);
}

/* Of an operator whose entries cannot be seen, rows of one size are too little evidence. Their sums
   must be alike too, as those of a scalar differential operator are away from the boundary, and not
   as large as those of a dense kernel. `d` holds ones, and `scratch` their image. */
static kr_status has_even_row_sums(const kr_column *c, bool *out) {
  const double max_deviation = 0.25; /* over the size of a row */
  const double largest_sum = 1.5;
  kr_context *context = c->original.context;
  const kr_space space = c->original.space;
  void *ones = c->run.d;
  void *sums = c->run.scratch;
  double complex count = 0;
  double complex total = 0;
  KR_TRY(clear_fixed_rows(c, ones));
  KR_TRY(clear_fixed_rows(c, sums));
  KR_TRY(kr_vector_dot(context, space, (kr_dot_pair){ones, ones, KR_REAL_PART}, &count));
  KR_TRY(kr_vector_dot(context, space, (kr_dot_pair){ones, sums, KR_SESQUILINEAR}, &total));

  const double complex mean = total / fmax(1, creal(count));
  const kr_combination spread = {space, {kr_times(1, sums), kr_times(-mean, ones)}, .out = sums};
  double deviation = 0;
  double size = 0;
  KR_TRY(kr_vector_combine_norm(context, &spread, &deviation));
  KR_TRY(
      kr_apply_row_sizes(c, (kr_row_task){KR_ROWS_MULTIPLY, .factor = 1, .in = ones, .out = ones}));
  KR_TRY(kr_vector_norm(context, space, ones, &size));
  *out = deviation <= max_deviation * size && cabs(mean) * sqrt(creal(count)) <= largest_sum * size;
  return KR_OK;
}

kr_status kr_confirm_regularity(kr_column *c) {
  kr_problem *problem = c->problem;
  problem->is_regular &= !is_hard_for_single(c);
  if (!problem->rescaling || !problem->is_regular || problem->has_tried_constants ||
      problem->is_least_squares || c->result.error_tolerance >= 1 || c->result.best.x_norm == 0) {
    return KR_OK;
  }
  double image = 0;
  problem->has_tried_constants = true;
  c->residual = NULL;
  KR_TRY(kr_apply_row_sizes(c, (kr_row_task){KR_ROWS_FILL, .factor = 1, .out = c->run.d}));
  KR_TRY(kr_system_apply(&c->original, false, 1, c->run.d, c->run.scratch, &image));
  problem->is_regular = !is_nearly_annihilated(c, image);
  const bool is_opaque = problem->rescaling->rows.probes > 0 &&
                         !kr_has_rows(c->run.system.a.op->matrix) &&
                         !(c->original.a.op->info.traits & KR_VARYING);
  return problem->is_regular && is_opaque ? has_even_row_sums(c, &problem->is_regular) : KR_OK;
}
