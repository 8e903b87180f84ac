/* BiCGStab, preconditioned from the right: van der Vorst, SIAM J. Sci. Stat. Comput. 13 (1992).

   An iteration has two products, and so two stages. s takes the place of r. */

typedef struct bicgstab {
  void *r, *shadow, *p, *v, *t;
  void *work[2];     /* for M^-1 p and M^-1 s */
  const void *p_hat; /* M^-1 p */
  kr_number rho, alpha, beta, omega;
  kr_number half_step; /* alpha, until alpha p_hat has been added to d */
  double s_squared;
  double initial; /* the first residual's norm */
  bool is_halfway;
} bicgstab;

/* Whether ||K v|| <= epsilon ||v||, given both norms squared. */
KR_STEP_FN bool is_null_vector(const kr_run *run, double squares, double image_squares) {
  return sqrt(image_squares) <= kr_epsilon(run->system.space.dtype) * sqrt(squares);
}

/* Ends the iteration after its first half, with d += alpha p_hat. */
KR_STEP_FN kr_status stop_halfway(kr_run *run, bicgstab *s) {
  const kr_sweep half = {.space = run->system.space,
                         .lincombs = {kr_axpy(s->half_step, s->p_hat, run->d)}};
  s->half_step = 0;
  run->stop = KR_STOP_BREAKDOWN;
  kr_end_iteration(run, sqrt(s->s_squared));
  return kr_vector_sweep(run->system.context, &half, NULL);
}

/* v = K M^-1 p, s = r - alpha v */
KR_STEP_FN kr_status biconjugate(kr_run *run, bicgstab *s) {
  const kr_space space = run->system.space;
  kr_number dots[KR_MAX_DOTS];
  const kr_sweep product = {.space = space,
                            .lincombs = {kr_scaled_product(run, 1, s->v, kr_no_term())},
                            .dots = {{s->shadow, s->v, KR_SESQUILINEAR},
                                     {s->v, s->v, KR_REAL_PART},
                                     {s->p, s->p, KR_REAL_PART}}};
  KR_TRY(kr_sweep_product(run, product, dots));
  if (!isfinite(creal(dots[1]))) {
    return kr_stop_not_finite(run);
  }
  if (is_null_vector(run, creal(dots[2]), creal(dots[1]))) {
    run->stop = KR_STOP_SINGULAR;
    return KR_OK;
  }

  s->alpha = s->half_step = s->rho / dots[0];
  s->p_hat = run->request.from;
  if (kr_breaks_down(run, s->rho, cabs(s->alpha) * sqrt(creal(dots[1])) / s->initial)) {
    return KR_OK;
  }

  const kr_sweep half = {.space = space,
                         .lincombs = {kr_axpy(-s->alpha, s->v, s->r)},
                         .dots = {{s->r, s->r, KR_REAL_PART}}};
  KR_TRY(kr_vector_sweep(run->system.context, &half, dots));
  s->s_squared = creal(dots[0]);
  s->is_halfway = true;
  return sqrt(s->s_squared) <= run->target ? stop_halfway(run, s)
                                           : kr_request_preconditioned(run, s->r, s->work[1], s->t);
}

/* The omega that minimises ||s - omega t||. If that is nearly zero, the next beta would have no
   digits, so omega is raised as in Sleijpen and van der Vorst, Numer. Algorithms 10 (1995). */
KR_STEP_FN kr_number choose_omega(const kr_run *run, kr_number t_dot_s, double t_squared,
                                  double s_squared) {
  const double raised_cosine = 0.7;
  const double cosine = cabs(t_dot_s) / (sqrt(t_squared) * sqrt(s_squared));
  return cosine > sqrt(kr_epsilon(run->system.space.dtype))
             ? t_dot_s / t_squared
             : raised_cosine * sqrt(s_squared) / sqrt(t_squared);
}

/* p = r + beta (p - omega v) */
KR_STEP_FN kr_status next_direction(kr_run *run, bicgstab *s) {
  const kr_sweep direction = {.space = run->system.space,
                              .lincombs = {{s->p,
                                            {kr_times(1, s->r), kr_times(s->beta, s->p),
                                             kr_times(-s->beta * s->omega, s->v)}}}};
  KR_TRY(kr_vector_sweep(run->system.context, &direction, NULL));
  return kr_request_preconditioned(run, s->p, s->work[0], s->v);
}

/* Growth in p does no harm short of overflow, so only sqrt|beta| is tested. */
KR_STEP_FN bool breaks_down(kr_run *run, const bicgstab *s) {
  return kr_breaks_down(run, s->rho, sqrt(cabs(s->beta)));
}

/* t = K M^-1 s, r = s - omega t */
KR_STEP_FN kr_status stabilize(kr_run *run, bicgstab *s) {
  const kr_space space = run->system.space;
  kr_number dots[KR_MAX_DOTS];
  const kr_sweep product = {.space = space,
                            .lincombs = {kr_scaled_product(run, 1, s->t, kr_no_term())},
                            .dots = {{s->t, s->r, KR_SESQUILINEAR}, {s->t, s->t, KR_REAL_PART}}};
  KR_TRY(kr_sweep_product(run, product, dots));
  if (!isfinite(creal(dots[1]))) {
    return kr_stop_not_finite(run);
  }
  if (is_null_vector(run, s->s_squared, creal(dots[1]))) {
    return stop_halfway(run, s);
  }
  s->omega = choose_omega(run, dots[0], creal(dots[1]), s->s_squared);

  const kr_sweep update = {
      .space = space,
      .lincombs = {{run->d,
                    {kr_times(1, run->d), kr_times(s->half_step, s->p_hat),
                     kr_times(s->omega, run->request.from)}},
                   kr_axpy(-s->omega, s->t, s->r)},
      .dots = {{s->shadow, s->r, KR_SESQUILINEAR}, {s->r, s->r, KR_REAL_PART}}};
  KR_TRY(kr_vector_sweep(run->system.context, &update, dots));
  s->beta = dots[0] / s->rho * (s->alpha / s->omega);
  s->rho = dots[0];
  s->is_halfway = false;
  breaks_down(run, s);
  kr_end_iteration(run, sqrt(creal(dots[1])));
  return kr_can_continue(run->stop) ? next_direction(run, s) : KR_OK;
}

KR_STEP_FN kr_status bicgstab_stage(kr_run *run, bicgstab *s) {
  return s->is_halfway ? stabilize(run, s) : biconjugate(run, s);
}
