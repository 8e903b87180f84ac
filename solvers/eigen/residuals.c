#include "solvers/eigen/residuals.h"

#include "linalg/scaling/row_norms.h"

/* The least residual that can be expected, as a multiple of the error in computing it. */
static const double usual_roundings = 30;

static kr_status range_of_rows(kr_operator *op, kr_range *out) {
  KR_SCOPED(kr_row_norms_release) kr_row_norms norms = {0};
  const kr_matvec matvec = kr_matvec_of(op, op->info.dtype);
  KR_TRY(kr_row_norms_refresh(&matvec, 0, &norms));
  *out = kr_all_rows(&norms.statistics);
  return KR_OK;
}

kr_status kr_measure_operators(kr_eigenproblem *e) {
  const double most_spread = kr_is_single(e->space.dtype) ? 10 : 1e4;
  kr_range a;
  kr_range mass = {1, 1};
  KR_TRY(range_of_rows(e->a, &a));
  KR_TRY(e->mass ? range_of_rows(e->mass, &mass) : KR_OK);
  a = a.high > 0 ? a : (kr_range){1, 1};
  e->unit = a.low / mass.high;
  e->rounding = kr_epsilon(e->space.dtype) * fmin(a.high / mass.high, most_spread * e->unit);
  return KR_OK;
}

kr_status kr_measure_pairs(const kr_eigenproblem *e, const kr_subspace *s,
                           const kr_basis *residuals, kr_eigenpair *pairs) {
  for (int64_t k = 0; k < s->vectors.count; k++) {
    const void *x = kr_basis_at(&s->vectors, k);
    const void *ax = kr_basis_at(&s->images, k);
    const void *bx = kr_basis_at(&s->masses, k);
    const kr_sweep quotient = {e->space, .dots = {{x, ax, KR_REAL_PART}, {x, bx, KR_REAL_PART}}};
    double complex dots[2];
    KR_TRY(kr_vector_sweep(e->context, &quotient, dots));
    pairs[k].value = creal(dots[0]) / creal(dots[1]);

    const kr_combination residual = {e->space,
                                     {kr_times(1, ax), kr_times(-pairs[k].value, bx)},
                                     .out = kr_basis_at(residuals, k)};
    double norm = sqrt(creal(dots[1]));
    KR_TRY(e->mass ? kr_vector_norm(e->context, e->space, bx, &norm) : KR_OK);
    KR_TRY(kr_vector_combine_norm(e->context, &residual, &pairs[k].residual));
    pairs[k].residual /= norm;
  }
  return KR_OK;
}

static kr_status norm_of_image(kr_operator *op, const kr_basis *work, double *norm) {
  const kr_matvec matvec = kr_matvec_of(op, work->space.dtype);
  KR_TRY(kr_matvec_apply(&matvec, kr_basis_at(work, 0), kr_basis_at(work, 1)));
  return kr_vector_norm(op->context, work->space, kr_basis_at(work, 1), norm);
}

/* With random factors on the elements of x nothing cancels in A x, which is then about |A| |x|. So
   large entries that x does not reach, such as penalties, excuse nothing. */
kr_status kr_measure_rounding(kr_eigenproblem *e, const kr_subspace *s, const kr_basis *work,
                              kr_eigenpair *pairs) {
  const kr_row_norms of_x = {.context = e->context,
                             .sizes = {e->space.dtype, .rows = e->space.length}};
  for (int64_t k = 0; k < s->vectors.count; k++) {
    const kr_row_task randomize = {KR_ROWS_RANDOMIZE, .seed = 1, .factor = 1,
                                   .in = kr_basis_at(&s->vectors, k), .out = kr_basis_at(work, 0)};
    double of_a = 0;
    double of_mass = 1;
    double norm = 1;
    KR_TRY(kr_row_norms_apply(&of_x, randomize));
    KR_TRY(norm_of_image(e->a, work, &of_a));
    KR_TRY(e->mass ? norm_of_image(e->mass, work, &of_mass) : KR_OK);
    KR_TRY(e->mass ? kr_vector_norm(e->context, e->space, kr_basis_at(&s->masses, k), &norm)
                   : KR_OK);
    pairs[k].rounding =
        kr_epsilon(e->space.dtype) * (of_a / norm + fabs(pairs[k].value) * (of_mass / norm));
  }
  e->products += s->vectors.count;
  return KR_OK;
}

kr_status kr_check_pairs(kr_eigenproblem *e) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_subspace one;
  kr_basis work;
  KR_TRY(kr_subspace_for(&scope, e, kr_basis_part(&e->vectors, 0, 1), &one));
  KR_TRY(kr_scope_basis(&scope, e->context, e->space, 2, &work));
  for (int64_t k = 0; k < e->found; k++) {
    one.vectors = kr_basis_part(&e->vectors, k, 1);
    one.masses = e->mass ? one.masses : one.vectors;
    KR_TRY(kr_subspace_multiply(e, &one));
    KR_TRY(kr_measure_pairs(e, &one, &one.images, &e->pairs[k]));
    KR_TRY(kr_measure_rounding(e, &one, &work, &e->pairs[k]));
    e->stop = isfinite(e->pairs[k].residual) ? e->stop : KR_NOT_FINITE;
  }
  return KR_OK;
}

/* Any pair has the rounding of the others too, with which it was made orthogonal. */
static double rounding_of(const kr_eigenproblem *e, const kr_eigenpair *pairs, int64_t count) {
  double rounding = e->rounding / 4;
  for (int64_t k = 0; k < count; k++) {
    rounding = fmax(rounding, pairs[k].rounding);
  }
  return rounding;
}

bool kr_is_null(const kr_eigenproblem *e, const kr_eigenpair *pairs, int64_t count, int64_t k) {
  return fabs(pairs[k].value) <= rounding_of(e, pairs, count);
}

double kr_excess_of(const kr_eigenproblem *e, const kr_eigenpair *pairs, int64_t count, int64_t k) {
  const bool is_relaxed = !e->settings.is_rtol_given || kr_is_null(e, pairs, count, k);
  const double allowed = fmax(e->settings.rtol * fabs(pairs[k].value),
                              is_relaxed ? usual_roundings * rounding_of(e, pairs, count) : 0);
  const double excess = pairs[k].residual == 0 ? 0 : pairs[k].residual / allowed;
  return isnan(excess) ? INFINITY : excess;
}

bool kr_falls_short(const kr_eigenproblem *e) {
  bool fails = e->found < e->count;
  for (int64_t k = 0; k < e->found; k++) {
    fails |= kr_excess_of(e, e->pairs, e->found, k) > 1;
  }
  return fails && kr_may_go_on(e);
}
