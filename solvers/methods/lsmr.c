/* LSMR: Fong and Saunders, SIAM J. Sci. Comput. 33 (2011).

   Damping is not in its rotations, as it is in the paper. It runs on [K; lambda I] as it stands,
   since after a guess or a restart the lower part of the right-hand side is not zero. u and v are
   not normalised: they are beta and alpha times the paper's.

   A preconditioner M stands for K^H K + lambda^2 I. The v are then orthogonal in M^-1, and x moves
   along z = M^-1 v: Arridge, Betcke and Harhanen, Inverse Problems 30 (2014). */
#include "solvers/methods/run.h"

typedef struct lsmr {
  void *u, *u_below, *v, *z, *h, *h_bar;
  double lambda;
  double alpha, beta;
  bool has_begun;

  double alpha_bar, zeta, zeta_bar;
  double theta; /* of R, above the next diagonal entry */
  kr_givens_rotation p, p_bar;

  /* For ||r||. */
  double beta_dot, beta_dot_dot, rho_dot, tau_tilde, theta_tilde;
} lsmr;

static kr_needs needs(const kr_run *run) {
  return (kr_needs){.vectors = 3 + (run->system.m.op != NULL) + (run->system.damping > 0),
                    .state_bytes = sizeof(lsmr)};
}

static kr_status start(kr_run *run) {
  const kr_system *system = &run->system;
  lsmr *s = run->state;
  *s = (lsmr){.u = run->rhs,
              .v = kr_vector_of(run, 0),
              .h = kr_vector_of(run, 1),
              .h_bar = kr_vector_of(run, 2),
              .z = kr_vector_of(run, system->m.op ? 3 : 0),
              .u_below = system->damping > 0 ? kr_vector_of(run, system->m.op ? 4 : 3) : NULL,
              .lambda = system->scale * system->damping,
              .alpha = 1,
              .beta = run->estimate,
              .p = {1, 0, 1},
              .p_bar = {1, 0, 1},
              .beta_dot_dot = run->estimate,
              .rho_dot = 1};
  run->request = (kr_product_request){s->u, run->scratch, .is_adjoint = true};
  KR_TRY(kr_vector_clear(system->context, system->space, s->v));
  KR_TRY(kr_vector_clear(system->context, system->space, s->h_bar));
  const kr_combination below = {system->space, {run->rhs_below}, .out = s->u_below};
  return s->u_below ? kr_vector_combine(system->context, &below) : KR_OK;
}

/* beta u = K z - alpha u */
static kr_status step_forward(kr_run *run, lsmr *s) {
  const double unit = kr_quotient(1, s->alpha);
  const double old = -s->alpha * kr_quotient(1, s->beta);
  double complex squares[2] = {0, 0};
  const kr_sweep upper = {run->system.range,
                          .lincombs = {kr_scaled_product(run, unit, s->u, kr_times(old, s->u))},
                          .dots = {{s->u, s->u, KR_REAL_PART}}};
  const kr_sweep lower = {
      run->system.space,
      .lincombs = {{s->u_below, {kr_times(s->lambda * unit, s->z), kr_times(old, s->u_below)}}},
      .dots = {{s->u_below, s->u_below, KR_REAL_PART}}};
  KR_TRY(kr_sweep_product(run, upper, &squares[0]));
  KR_TRY(s->u_below ? kr_vector_sweep(run->system.context, &lower, &squares[1]) : KR_OK);
  s->beta = sqrt(creal(squares[0] + squares[1]));
  run->request = (kr_product_request){s->u, run->scratch, .is_adjoint = true};
  return isfinite(s->beta) ? KR_OK : kr_stop_not_finite(run);
}

/* z = M^-1 v, and v . z */
static kr_status precondition(kr_run *run, const lsmr *s, double complex *squares) {
  const kr_system *system = &run->system;
  KR_TRY(kr_matvec_apply(&system->m, s->v, s->z));
  KR_TRY(kr_vector_scale(system->context, system->space, system->m_scale, s->z, s->z));
  KR_TRY(kr_vector_dot(system->context, system->space, (kr_dot_pair){s->v, s->z, KR_REAL_PART},
                       squares));
  run->stop = kr_check_squared_norm(creal(*squares), true);
  return KR_OK;
}

/* alpha v = K^H u - beta v */
static kr_status step_back(kr_run *run, lsmr *s) {
  const double unit = kr_quotient(1, s->beta);
  const kr_term old = kr_times(-s->beta * kr_quotient(1, s->alpha), s->v);
  const kr_sweep product = {
      run->system.space,
      .lincombs = {kr_scaled_product(run, unit, s->v, old),
                   {s->u_below ? s->v : NULL,
                    {kr_times(1, s->v), kr_times(s->lambda * unit, s->u_below)}}},
      .dots = {{s->v, s->v, KR_REAL_PART}}};
  double complex squares = 0;
  KR_TRY(kr_sweep_product(run, product, &squares));
  if (!isfinite(creal(squares))) {
    run->stop = KR_STOP_OPERATOR_NOT_FINITE;
    return KR_OK;
  }
  KR_TRY(run->system.m.op ? precondition(run, s, &squares) : KR_OK);
  s->alpha = sqrt(creal(squares));
  run->request = (kr_product_request){.from = s->z, .to = run->scratch};
  return KR_OK;
}

/* ||r||, as in section 3.2 of the paper. It is called after the rotations. */
static double estimate_residual(lsmr *s, double theta_bar, double zeta_old) {
  const kr_givens_rotation tilde = kr_givens(s->rho_dot, theta_bar);
  s->tau_tilde = (zeta_old - s->theta_tilde * s->tau_tilde) / tilde.r;
  s->theta_tilde = tilde.s * s->p_bar.r;
  s->rho_dot = tilde.c * s->p_bar.r;
  s->beta_dot = tilde.c * s->p.c * s->beta_dot_dot - tilde.s * s->beta_dot;
  s->beta_dot_dot *= -s->p.s;
  const double tau_dot = (s->zeta - s->theta_tilde * s->tau_tilde) / s->rho_dot;
  return hypot(s->beta_dot - tau_dot, s->beta_dot_dot);
}

static kr_status rotate_and_update(kr_run *run, lsmr *s) {
  const double old_product = s->p.r * s->p_bar.r;
  s->p = kr_givens(s->alpha_bar, s->beta);
  const double rho = s->p.r;
  kr_estimates_grow(&run->estimates.growth, (const double[]){0, s->theta, rho});
  kr_estimates_update(&run->estimates, false);
  s->theta = s->p.s * s->alpha;
  s->alpha_bar = s->p.c * s->alpha;

  const double theta_bar = s->p_bar.s * rho;
  const double zeta_old = s->zeta;
  s->p_bar = kr_givens(s->p_bar.c * rho, s->theta);
  s->zeta = s->p_bar.c * s->zeta_bar;
  s->zeta_bar *= -s->p_bar.s;

  const kr_sweep update = {
      run->system.space,
      .lincombs = {
          {s->h_bar, {kr_times(1, s->h), kr_times(-theta_bar * rho / old_product, s->h_bar)}},
          kr_axpy(s->zeta / (rho * s->p_bar.r), s->h_bar, run->d),
          {s->h, {kr_times(kr_quotient(1, s->alpha), s->z), kr_times(-s->theta / rho, s->h)}}}};
  KR_TRY(kr_vector_sweep(run->system.context, &update, NULL));

  /* zeta_bar is ||K^H r||. */
  const double estimate = estimate_residual(s, theta_bar, zeta_old);
  run->normal_estimate = kr_quotient(fabs(s->zeta_bar), run->estimates.norm * estimate);
  if (run->normal_estimate <= kr_epsilon(run->system.space.dtype)) {
    run->stop = KR_STOP_SINGULAR;
  } else if (run->normal_estimate <= run->normal_target) {
    run->stop = KR_STOP_TARGET;
  }
  kr_end_iteration(run, estimate);
  return KR_OK;
}

static kr_status begin(kr_run *run, lsmr *s) {
  s->has_begun = true;
  s->alpha_bar = s->alpha;
  s->zeta_bar = s->alpha * s->beta;
  run->stop = s->alpha > 0 ? KR_STOP_NONE : KR_STOP_SINGULAR;
  return kr_vector_scale(run->system.context, run->system.space, kr_quotient(1, s->alpha), s->z,
                         s->h);
}

static kr_status step(kr_run *run) {
  lsmr *s = run->state;
  if (!run->request.is_adjoint) {
    return step_forward(run, s);
  }
  KR_TRY(step_back(run, s));
  if (run->stop != KR_STOP_NONE) {
    return KR_OK;
  }
  return s->has_begun ? rotate_and_update(run, s) : begin(run, s);
}

const kr_method kr_lsmr_method = {
    .name = "lsmr",
    .title = "LSMR",
    .is_least_squares = true,
    .cost = KR_SHORT_RECURRENCE_COST,
    .needs = needs,
    .start = start,
    .step = step,
    .resume = kr_resume_at_once,
};
