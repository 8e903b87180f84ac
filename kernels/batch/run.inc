/* A kr_run as a member's team sees it, with the operations that kernels/krylov/bicgstab.inc needs.

   A run goes in *legs* of two digits. How far a leg moves, over the residual that it starts from,
   is a lower bound on ||K^-1||, which gives the error estimate. */

typedef struct member_system {
  member *context;
  kr_space space;
  double scale;
  struct {
    bool op;
  } m;
} member_system;

typedef struct kr_product_request {
  const void *from;
  void *to;
  bool is_adjoint;
} kr_product_request;

typedef struct kr_run {
  member_system system;
  void *d;
  double target;
  kr_product_request request;
  int64_t iterations;
  kr_stop stop;
  bool has_met_null_vector;
  double leg_start, inverse_norm;
} kr_run;

KR_STEP_FN bool is_leg_over(const kr_run *run, double estimate) {
  const double two_digits = 0.01;
  return estimate <= two_digits * run->leg_start;
}

/* Moves `d` into the trial iterate. */
KR_STEP_FN void end_leg(kr_run *run, double estimate) {
  const member *m = run->system.context;
  const chunk zero = {0};
  partial squares = {0};
  OWN_ROWS(i, m->chunks) {
    squares += dot(m->d[i], m->d[i]);
    m->trial[i] = m->trial[i] + m->d[i];
    m->d[i] = zero;
  }
  const double length = sqrt(team_sum(m->threads, squares));
  run->inverse_norm = kr_larger(run->inverse_norm, length / run->leg_start);
  run->leg_start = estimate;
}

KR_STEP_FN void kr_end_iteration(kr_run *run, double estimate) {
  run->stop = kr_stop_after(run->stop, estimate <= run->target,
                            ++run->iterations >= run->system.context->job->max_iterations);
  if (run->stop == KR_STOP_NONE && is_leg_over(run, estimate)) {
    end_leg(run, estimate);
  }
}

KR_STEP_FN kr_term kr_times(kr_number factor, const void *vector) {
  const kr_term term = {{creal(factor), cimag(factor)}, vector};
  return term;
}

KR_STEP_FN kr_term kr_shift_term(const member_system *system, bool is_adjoint, double factor,
                                 const void *x) {
  (void)system, (void)is_adjoint, (void)factor, (void)x;
  return kr_times(0, NULL);
}

KR_STEP_FN kr_status kr_request_preconditioned(kr_run *run, const void *r, void *z, void *to) {
  (void)z;
  run->request.from = r;
  run->request.to = to;
  return KR_OK;
}

KR_STEP_FN void combine_vectors(const member *m, const kr_lincomb *lincomb) {
  const kr_term *terms = lincomb->terms;
  OWN_ROWS(i, m->chunks) {
    chunk sum = times_number(terms[0].factor, ((const chunk *)terms[0].vector)[i]);
    UNROLL for (int t = 1; t < KR_MAX_TERMS; t++) {
      if (terms[t].vector) {
        sum = sum + times_number(terms[t].factor, ((const chunk *)terms[t].vector)[i]);
      }
    }
    ((chunk *)lincomb->out)[i] = sum;
  }
}

/* The imaginary part of x^H y is the real part of x^H (-i y). */
KR_STEP_FN kr_number inner_product(const member *m, const kr_dot_pair *pair) {
  const bool is_complex = REALS == 2 && pair->pairing != KR_REAL_PART;
  const kr_complex minus_i = {0, -1};
  const chunk *x = (const chunk *)pair->x;
  const chunk *y = (const chunk *)pair->y;
  partial re = {0};
  partial im = {0};
  OWN_ROWS(i, m->chunks) {
    re += dot(x[i], y[i]);
    if (is_complex) {
      im += dot(x[i], times_number(minus_i, y[i]));
    }
  }
  kr_complex sum = {team_sum(m->threads, re), 0};
  sum.im = is_complex ? team_sum(m->threads, im) : 0;
  return kr_number_of(sum);
}

KR_STEP_FN kr_status kr_vector_sweep(const member *m, const kr_sweep *sweep, kr_number *dots) {
  UNROLL for (int k = 0; k < KR_MAX_LINCOMBS; k++) {
    if (sweep->lincombs[k].out) {
      combine_vectors(m, &sweep->lincombs[k]);
    }
  }
  UNROLL for (int k = 0; k < KR_MAX_DOTS; k++) {
    if (dots && sweep->dots[k].x) {
      dots[k] = inner_product(m, &sweep->dots[k]);
    }
  }
  return KR_OK;
}

KR_STEP_FN kr_status kr_sweep_product(const kr_run *run, kr_sweep sweep, kr_number *dots) {
  const member *m = run->system.context;
  team_wait(m->threads);
  OWN_ROWS(i, m->chunks) {
    ((chunk *)run->request.to)[i] =
        multiply_chunk(&m->job->pattern, m->k, i, (const chunk *)run->request.from);
  }
  return kr_vector_sweep(m, &sweep, dots);
}
