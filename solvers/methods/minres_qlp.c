/* MINRES-QLP: Choi, Paige and Saunders, SIAM J. Sci. Comput. 33 (2011).

   Rotations from the right turn MINRES's R into a lower triangular L, and its directions into
   orthonormal ones, W. Then d = W u with L u = t. If K is singular, the last of them tends to a
   null vector and the last diagonal entry of L to zero, and leaving out that one term gives the
   shortest solution. Arrays hold the values for the last three columns, the oldest first. */
#include "solvers/methods/lanczos.h"

typedef struct qlp {
  kr_lanczos lanczos;
  kr_givens_qr qr;
  double gamma[3], theta[3], eta[3]; /* rows of L: the diagonal, and the entries to its left */
  double tau[3];                     /* of t */
  double mu_final[2], mu[2];         /* of u: the last two that are settled, and the two after */
  double lost[2];                    /* residual from dropping the last term, for two iterates */
  double least_gamma;                /* the least earlier last diagonal entry, over ||K|| */
  void *w[3];                        /* two directions, and a spare */
  bool has_provisional;              /* d includes the provisional terms of `mu` */
} qlp;

static kr_needs needs(const kr_run *run) {
  return (kr_needs){.vectors = kr_lanczos_needs(run) + 3, .state_bytes = sizeof(qlp)};
}

static kr_status start(kr_run *run) {
  qlp *s = run->state;
  *s = (qlp){.qr = kr_givens_qr_start(run->estimate), .least_gamma = 1};
  for (int k = 0; k < 3; k++) {
    s->w[k] = kr_vector_of(run, kr_lanczos_needs(run) + k);
    KR_TRY(kr_vector_clear(run->system.context, run->system.space, s->w[k]));
  }
  return kr_lanczos_start(run, &s->lanczos.scalars, &s->lanczos.vectors, &(double){0});
}

static void shift_left(double *values, int count) {
  for (int k = 1; k < count; k++) {
    values[k - 1] = values[k];
  }
}

/* MINRES's rotations give the next column of R. One with a zero diagonal leaves t as it is. */
static void rotate_from_left(qlp *s, double column[3]) {
  const kr_complex alpha = {s->lanczos.scalars.alpha, 0};
  const double beta = s->lanczos.scalars.beta;
  const double phi_bar = s->qr.phi_bar;
  const kr_qr_column r = kr_givens_qr_step(&s->qr, alpha, beta, beta * beta, false);
  column[0] = r.epsilon;
  column[1] = r.delta;
  column[2] = r.gamma;
  shift_left(s->tau, 3);
  s->tau[2] = r.gamma > 0 ? r.phi.re : phi_bar;
}

/* Clears that column's entries above the diagonal, and solves the last three rows of L u = t. */
static void rotate_from_right(qlp *s, const double column[3], kr_givens_rotation p[2]) {
  const kr_givens_rotation before_start = {.c = -1}; /* for a column that L does not have yet */
  shift_left(s->gamma, 3);
  shift_left(s->theta, 3);
  shift_left(s->eta, 3);
  p[0] = s->gamma[0] != 0 ? kr_givens(s->gamma[0], column[0]) : before_start;
  const double delta = p[0].s * s->theta[1] - p[0].c * column[1];
  p[1] = s->gamma[1] != 0 ? kr_givens(s->gamma[1], delta) : before_start;
  s->gamma[0] = p[0].r;
  s->gamma[1] = p[1].r;
  s->gamma[2] = p[1].c * p[0].c * column[2];
  s->theta[1] = p[0].c * s->theta[1] + p[0].s * column[1];
  s->theta[2] = -p[1].s * p[0].c * column[2];
  s->eta[2] = p[0].s * column[2];

  double *known = s->mu_final;
  const double settled =
      kr_quotient(s->tau[0] - s->eta[0] * known[0] - s->theta[0] * known[1], s->gamma[0]);
  known[0] = known[1];
  known[1] = settled;
  s->mu[0] = kr_quotient(s->tau[1] - s->eta[1] * known[0] - s->theta[1] * known[1], s->gamma[1]);
  s->lost[0] = s->lost[1];
  s->lost[1] = s->tau[2] - s->eta[2] * known[1] - s->theta[2] * s->mu[0];
  s->mu[1] = kr_quotient(s->lost[1], s->gamma[2]);
}

static kr_status update_directions(kr_run *run, qlp *s, const kr_givens_rotation p[2]) {
  const double mu = s->mu_final[1];
  const double unit = s->lanczos.v.factor.re;
  const void *v = s->lanczos.v.vector;
  void **w = s->w;
  const kr_sweep update = {
      run->system.space, .lincombs = {{run->d,
                                       {kr_times(1, run->d), kr_times(mu * p[0].c, w[0]),
                                        kr_times(mu * p[0].s * unit, v)}},
                                      {w[0], {kr_times(p[0].s, w[0]), kr_times(-p[0].c * unit, v)}},
                                      {w[2], {kr_times(p[1].s, w[1]), kr_times(-p[1].c, w[0])}},
                                      {w[1], {kr_times(p[1].c, w[1]), kr_times(p[1].s, w[0])}}}};
  kr_swap(&w[0], &w[1]);
  kr_swap(&w[1], &w[2]);
  return kr_vector_sweep(run->system.context, &update, NULL);
}

/* Adds to d, for a check, the two terms that later steps will change; or takes them out again. */
static kr_status set_provisional(kr_run *run, qlp *s, bool has_provisional) {
  const double sign = has_provisional ? 1 : -1;
  const kr_combination sum = {
      run->system.space,
      {kr_times(sign * s->mu[0], s->w[0]), kr_times(sign * s->mu[1], s->w[1]), kr_times(1, run->d)},
      .out = run->d};
  s->has_provisional = has_provisional;
  return kr_vector_combine(run->system.context, &sum);
}

/* Whether the last direction is close enough to a null vector, or as close as it will get: the
   error from dropping it falls like `lost`, until rounding raises it like epsilon / gamma. If the
   Krylov space is exhausted first, gamma collapses in one step, and nothing more can be gained. */
static bool has_null_vector(const kr_run *run, const qlp *s) {
  const double collapse = 1000; /* a fall of gamma in one step */
  const double epsilon = kr_epsilon(run->system.space.dtype);
  const double gamma = kr_quotient(fabs(s->gamma[2]), run->estimates.norm);
  const double lost = hypot(s->lost[0], s->lost[1]) / s->qr.phi_bar;
  const bool has_collapsed = gamma <= s->least_gamma / collapse;
  const bool is_best = gamma <= sqrt(epsilon) && (gamma * lost <= epsilon || has_collapsed);
  return gamma <= kr_singular_ratio(run) ||
         (run->normal_target > 0 && (is_best || fmax(gamma, lost) <= run->normal_target));
}

/* Estimates norms from the final rows of L, and its last diagonal entry unless `is_cut`. */
static void estimate(kr_run *run, const qlp *s, bool is_cut) {
  kr_estimates *e = &run->estimates;
  if (s->gamma[0] != 0) {
    kr_estimates_grow(&e->growth, (const double[]){s->eta[0], s->theta[0], s->gamma[0]});
    kr_estimates_update(e, false);
  }
  e->inverse_norm = fmax(e->inverse_norm, is_cut ? 0 : kr_quotient(1, fabs(s->gamma[2])));
}

static kr_status step(kr_run *run) {
  qlp *s = run->state;
  KR_TRY(kr_lanczos_step(run, &s->lanczos));
  if (run->stop != KR_STOP_NONE) {
    return KR_OK;
  }
  KR_TRY(s->has_provisional ? set_provisional(run, s, false) : KR_OK);
  double column[3];
  kr_givens_rotation p[2];
  rotate_from_left(s, column);
  rotate_from_right(s, column, p);
  KR_TRY(update_directions(run, s, p));
  run->estimates.norm = fmax(run->estimates.norm, hypot(column[0], hypot(column[1], column[2])));

  /* In least squares, only an iterate that solves the system may have the last term. */
  const bool is_singular = has_null_vector(run, s);
  s->least_gamma = fmin(s->least_gamma, kr_quotient(fabs(s->gamma[2]), run->estimates.norm));
  const bool is_cut = is_singular || (run->normal_target > 0 && s->qr.phi_bar > run->target);
  s->mu[1] = is_cut ? 0 : s->mu[1];
  estimate(run, s, is_cut);
  run->stop = is_singular ? KR_STOP_SINGULAR : KR_STOP_NONE;
  kr_end_iteration(run, is_cut ? hypot(s->qr.phi_bar, s->lost[1]) : s->qr.phi_bar);
  return KR_OK;
}

static kr_status finish(kr_run *run) {
  qlp *s = run->state;
  return s->has_provisional ? KR_OK : set_provisional(run, s, true);
}

const kr_method kr_minres_qlp_method = {
    .name = "minres_qlp",
    .title = "MINRES-QLP",
    .needs_symmetry = KR_HERMITIAN,
    .cost = KR_SHORT_RECURRENCE_COST,
    .for_pinv = &kr_qlp_pinv_method,
    .needs = needs,
    .start = start,
    .step = step,
    .resume = kr_resume_at_once,
    .finish = finish,
};
