/* Symmetric QMR: Freund and Nachtigal, Proc. 14th IMACS World Congress (1994).

   It needs K and M symmetric in one pairing, x^T y or x^H y, and neither definite. r is the
   residual of CG. The method's own is a running mean of those, so its norm takes no product. */

typedef struct sqmr {
  void *r, *residual, *q, *t, *u, *step;
  kr_number rho, next_rho, alpha;
  double tau, theta, r_norm;
  double initial;
  bool is_halfway;
} sqmr;

/* r . u, once u = M^-1 r. */
KR_STEP_FN kr_status find_rho(kr_run *run, const sqmr *s, kr_number *rho) {
  kr_number dots[KR_MAX_DOTS];
  const kr_sweep r_dot_u = {.space = run->system.space, .dots = {{s->r, s->u, run->pairing}}};
  KR_TRY(kr_vector_sweep(run->system.context, &r_dot_u, dots));
  *rho = dots[0];
  run->stop = isfinite(cabs(*rho)) ? KR_STOP_NONE : KR_STOP_PRECONDITIONER_NOT_FINITE;
  return KR_OK;
}

/* r -= alpha K q. It breaks down if the step is zero, or so long as to swamp the first residual. */
KR_STEP_FN kr_status conjugate_step(kr_run *run, sqmr *s) {
  const kr_space space = run->system.space;
  kr_number dots[KR_MAX_DOTS];
  const kr_sweep product = {.space = space,
                            .lincombs = {kr_scaled_product(run, 1, s->t, kr_no_term())},
                            .dots = {{s->q, s->t, run->pairing}, {s->t, s->t, KR_REAL_PART}}};
  KR_TRY(kr_sweep_product(run, product, dots));
  if (!isfinite(creal(dots[1]))) {
    return kr_stop_not_finite(run);
  }
  s->alpha = s->rho / dots[0];
  if (kr_breaks_down(run, s->rho, cabs(s->alpha) * sqrt(creal(dots[1])) / s->initial)) {
    return KR_OK;
  }

  const kr_sweep update = {
      .space = space,
      .lincombs = {kr_axpy(-s->alpha, s->t, s->r)},
      .dots = {{s->r, s->r, KR_REAL_PART}, {run->system.m.op ? NULL : s->r, s->r, run->pairing}}};
  KR_TRY(kr_vector_sweep(run->system.context, &update, dots));
  s->r_norm = sqrt(creal(dots[0]));
  s->next_rho = dots[1];
  s->is_halfway = true;
  return run->system.m.op ? kr_precondition(&run->system, s->r, s->u) : KR_OK;
}

/* The quasi-minimal step, and the next q. */
KR_STEP_FN kr_status smoothing_step(kr_run *run, sqmr *s) {
  s->is_halfway = false;
  KR_TRY(run->system.m.op ? find_rho(run, s, &s->next_rho) : KR_OK);
  if (run->stop != KR_STOP_NONE) {
    return KR_OK;
  }

  const double theta = s->r_norm / s->tau;
  const double c_squared = 1 / (1 + theta * theta);
  const kr_number beta = s->next_rho / s->rho;
  const kr_sweep update = {
      .space = run->system.space,
      .lincombs = {{s->step,
                    {kr_times(c_squared * s->theta * s->theta, s->step),
                     kr_times(c_squared * s->alpha, s->q)}},
                   kr_axpy(1, s->step, run->d),
                   {s->residual,
                    {kr_times(c_squared * theta * theta, s->residual), kr_times(c_squared, s->r)}},
                   {s->q, {kr_times(1, s->u), kr_times(beta, s->q)}}},
      .dots = {{s->residual, s->residual, KR_REAL_PART}}};
  s->tau *= theta * sqrt(c_squared);
  s->theta = theta;
  s->rho = s->next_rho;
  kr_breaks_down(run, s->rho, sqrt(cabs(beta)));
  kr_number dots[KR_MAX_DOTS];
  KR_TRY(kr_vector_sweep(run->system.context, &update, dots));
  kr_end_iteration(run, sqrt(creal(dots[0])));
  return KR_OK;
}

KR_STEP_FN kr_status sqmr_stage(kr_run *run, sqmr *s) {
  return s->is_halfway ? smoothing_step(run, s) : conjugate_step(run, s);
}
