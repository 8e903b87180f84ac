/* Symmetric QMR: Freund and Nachtigal, Proc. 14th IMACS World Congress (1994).

   It needs K and M symmetric in one pairing, x^T y or x^H y, and neither definite. r is the
   residual of CG. The method's own is a running mean of those, so its norm takes no product. */
#include "solvers/methods/run.h"

typedef struct sqmr {
  void *r, *residual, *q, *t, *u, *step;
  double complex rho;
  double tau, theta;
  double initial;
} sqmr;

static kr_needs needs(const kr_run *run) {
  return (kr_needs){.vectors = run->system.m.op ? 4 : 3, .state_bytes = sizeof(sqmr)};
}

/* u = M^-1 r, and r . u */
static kr_status precondition(kr_run *run, const sqmr *s, double complex *rho) {
  const kr_system *system = &run->system;
  KR_TRY(system->m.op ? kr_precondition(system, s->r, s->u) : KR_OK);
  const kr_dot_pair r_dot_u = {s->r, s->u, run->pairing};
  KR_TRY(kr_vector_dot(system->context, system->space, r_dot_u, rho));
  run->stop = isfinite(cabs(*rho)) ? KR_STOP_NONE : KR_STOP_PRECONDITIONER_NOT_FINITE;
  return KR_OK;
}

static kr_status start(kr_run *run) {
  const kr_system *system = &run->system;
  sqmr *s = run->state;
  *s = (sqmr){.r = run->rhs,
              .t = run->scratch,
              .residual = kr_vector_of(run, 0),
              .q = kr_vector_of(run, 1),
              .step = kr_vector_of(run, 2),
              .u = system->m.op ? kr_vector_of(run, 3) : run->rhs,
              .tau = run->estimate,
              .initial = run->estimate};
  run->request = (kr_request){.from = s->q, .to = s->t};
  KR_TRY(precondition(run, s, &s->rho));
  const kr_sweep copies = {
      system->space, .lincombs = {{s->q, {kr_times(1, s->u)}}, {s->residual, {kr_times(1, s->r)}}}};
  KR_TRY(kr_vector_sweep(system->context, &copies, NULL));
  return kr_vector_clear(system->context, system->space, s->step);
}

/* r -= alpha K q. It breaks down if the step is zero, or so long as to swamp the first residual. */
static kr_status conjugate_step(kr_run *run, sqmr *s, double complex *alpha,
                                double complex dots[2]) {
  const kr_space space = run->system.space;
  const kr_sweep product = {space, .lincombs = {kr_scaled_product(run, 1, s->t, kr_no_term)},
                            .dots = {{s->q, s->t, run->pairing}, {s->t, s->t, KR_REAL_PART}}};
  KR_TRY(kr_sweep_product(run, product, dots));
  if (!isfinite(creal(dots[1]))) {
    return kr_stop_not_finite(run);
  }
  *alpha = s->rho / dots[0];
  if (kr_breaks_down(run, s->rho, cabs(*alpha) * sqrt(creal(dots[1])) / s->initial)) {
    return KR_OK;
  }
  const kr_sweep update = {
      space, .lincombs = {kr_axpy(-*alpha, s->t, s->r)},
      .dots = {{s->r, s->r, KR_REAL_PART}, {run->system.m.op ? NULL : s->r, s->r, run->pairing}}};
  KR_TRY(kr_vector_sweep(run->system.context, &update, dots));
  return run->system.m.op ? precondition(run, s, &dots[1]) : KR_OK;
}

static kr_status step(kr_run *run) {
  sqmr *s = run->state;
  double complex alpha = 0;
  double complex dots[2]; /* r^H r and the new rho */
  KR_TRY(conjugate_step(run, s, &alpha, dots));
  if (run->stop != KR_STOP_NONE) {
    return KR_OK;
  }

  const double theta = sqrt(creal(dots[0])) / s->tau;
  const double c_squared = 1 / (1 + theta * theta);
  const kr_sweep update = {
      run->system.space,
      .lincombs = {{s->step,
                    {kr_times(c_squared * s->theta * s->theta, s->step),
                     kr_times(c_squared * alpha, s->q)}},
                   kr_axpy(1, s->step, run->d),
                   {s->residual,
                    {kr_times(c_squared * theta * theta, s->residual), kr_times(c_squared, s->r)}},
                   {s->q, {kr_times(1, s->u), kr_times(dots[1] / s->rho, s->q)}}},
      .dots = {{s->residual, s->residual, KR_REAL_PART}}};
  s->tau *= theta * sqrt(c_squared);
  s->theta = theta;
  kr_breaks_down(run, dots[1], sqrt(cabs(dots[1] / s->rho)));
  s->rho = dots[1];
  KR_TRY(kr_vector_sweep(run->system.context, &update, dots));
  kr_end_iteration(run, sqrt(creal(dots[0])));
  return KR_OK;
}

const kr_method kr_sqmr_method = {
    .name = "sqmr",
    .title = "SQMR",
    .needs_symmetry = KR_SYMMETRIC,
    .precond = KR_TAKES_SYMMETRIC,
    .cost = KR_SHORT_RECURRENCE_COST,
    .needs = needs,
    .start = start,
    .step = step,
    .resume = kr_resume_at_once,
};
