/* One cycle of each method on K d = r, where r has that norm and d is zero. CG and MINRES take the
   two passes of kernels/krylov/fused.h, with its scalar recurrences. */

KR_STEP_FN kr_fused_state start_recurrence(const kr_run *run) {
  kr_fused_state c = {{1, 0, 0, 0, 0, 0}};
  c.iterations = run->iterations;
  c.target = run->target;
  c.last_iteration = run->system.context->job->max_iterations;
  return c;
}

/* The second pass: r -= factor other. It returns r . r. */
KR_STEP_FN double subtract_and_square(const member *m, chunk *r, double factor,
                                      const chunk *other) {
  partial squares = {0};
  OWN_ROWS(i, m->chunks) {
    const chunk next = r[i] - (real)factor * other[i];
    r[i] = next;
    squares += dot(next, next);
  }
  return team_sum(m->threads, squares);
}

KR_STEP_FN void run_cg(kr_run *run, double norm) {
  const member *m = run->system.context;
  chunk *p = m->work[0];
  chunk *q = m->work[1];
  kr_fused_state c = start_recurrence(run);
  kr_cg s = kr_cg_start(norm * norm, kr_singular_ratio(run));
  clear_vector(m, p);
  clear_vector(m, q);
  while (c.stop == KR_STOP_NONE) {
    const real alpha = (real)c.lanczos.alpha;
    const real beta = (real)s.beta;
    partial curvature = {0};
    OWN_ROWS(i, m->chunks) {
      const chunk next_q = multiply_chunk(&m->job->pattern, m->k, i, m->r) + beta * q[i];
      const chunk next_p = m->r[i] + beta * p[i];
      m->d[i] = m->d[i] + alpha * p[i];
      p[i] = next_p;
      q[i] = next_q;
      curvature += dot(next_p, next_q);
    }
    const kr_sums sums = {team_sum(m->threads, curvature), 0};
    kr_cg_take_step(&s, &c, sums);
    if (c.stop != KR_STOP_NONE) {
      break;
    }

    if (c.pending && is_leg_over(run, c.latest.estimate)) {
      end_leg(run, c.latest.estimate);
    }
    kr_cg_take_rho(&s, &c, subtract_and_square(m, m->r, c.lanczos.alpha, q));
  }
  run->iterations = c.iterations;
  run->stop = c.stop;
}

/* The vectors are in the cache, so d takes each step at once rather than every third. */
KR_STEP_FN void run_minres(kr_run *run, double norm) {
  const member *m = run->system.context;
  chunk *r = m->r;
  chunk *r_old = m->work[0];
  chunk *w_old = m->work[1];
  chunk *w_older = m->work[2];
  kr_fused_state c = start_recurrence(run);
  kr_lanczos_take_beta(&c.lanczos, norm * norm, false);
  kr_minres s = kr_minres_start(norm, cbrt(kr_epsilon(m->job->dtype)), kr_singular_ratio(run));
  clear_vector(m, r_old);
  clear_vector(m, w_old);
  clear_vector(m, w_older);
  while (c.stop == KR_STOP_NONE || c.stop == KR_STOP_NEAR_NULL) {
    const kr_minres_update *u = &s.update;
    run->has_met_null_vector |= c.stop == KR_STOP_NEAR_NULL;
    partial sum = {0};
    OWN_ROWS(i, m->chunks) {
      const chunk w =
          (real)u->z * r_old[i] - (real)u->w_older * w_older[i] - (real)u->w_old * w_old[i];
      const chunk p = (real)c.lanczos.inverse_beta * multiply_chunk(&m->job->pattern, m->k, i, r) -
                      (real)c.lanczos.beta_ratio * r_old[i];
      m->d[i] = m->d[i] + (real)u->phi[2] * w;
      w_older[i] = w;
      r_old[i] = p;
      sum += dot(r[i], p);
    }
    const kr_sums sums = {team_sum(m->threads, sum), 0};
    kr_minres_take_step(&s, &c, sums);
    if (c.stop != KR_STOP_NONE) {
      break;
    }

    if (c.pending && is_leg_over(run, c.latest.estimate)) {
      end_leg(run, c.latest.estimate);
    }
    chunk *const swapped[] = {r, w_old};
    r = r_old, r_old = swapped[0];
    w_old = w_older, w_older = swapped[1];
    kr_minres_rotate(&s, &c,
                     subtract_and_square(m, r, c.lanczos.alpha * c.lanczos.inverse_beta, r_old));
  }
  run->iterations = c.iterations;
  run->stop = c.stop;
}

/* The shadow residual is r, or a random vector after a breakdown. */
KR_STEP_FN void run_bicgstab(kr_run *run, double norm) {
  const member *m = run->system.context;
  bicgstab s = {m->r, m->work[0], m->work[1], m->work[2], m->work[3]};
  copy_vector(m, m->r, m->work[0]);
  copy_vector(m, m->r, m->work[1]);
  if (run->stop == KR_STOP_BREAKDOWN) {
    OWN_ROWS(row, m->rows) {
      const kr_complex random = {kr_random_at((uint64_t)run->iterations, row), 0};
      set_element(s.shadow, row, random);
    }
  }
  const kr_dot_pair first = {s.shadow, s.r, KR_SESQUILINEAR};
  s.rho = inner_product(m, &first);
  s.initial = norm;
  run->stop = KR_STOP_NONE;
  kr_request_preconditioned(run, s.p, NULL, s.v);
  while (run->stop == KR_STOP_NONE) {
    bicgstab_stage(run, &s);
  }
}
