/* The parts of a method's step that are the same on the host and on a device. */

KR_STEP_FN kr_term kr_no_term(void) {
  return kr_times(0, NULL);
}

/* a b, without the test for infinities that C's product makes. */
KR_STEP_FN kr_number kr_multiply(kr_number a, kr_number b) {
  const kr_complex product = {creal(a) * creal(b) - cimag(a) * cimag(b),
                              creal(a) * cimag(b) + cimag(a) * creal(b)};
  return kr_number_of(product);
}

/* y += factor x, as one combination of a sweep. */
KR_STEP_FN kr_lincomb kr_axpy(kr_number factor, const void *x, void *y) {
  const kr_lincomb sum = {y, {kr_times(1, y), kr_times(factor, x)}};
  return sum;
}

/* The combination out = factor K from + extra, for the product that was requested. */
KR_STEP_FN kr_lincomb kr_scaled_product(const kr_run *run, double factor, void *out,
                                        kr_term extra) {
  const kr_product_request *request = &run->request;
  const double scale = factor * run->system.scale;
  const kr_term shift = kr_shift_term(&run->system, request->is_adjoint, scale, request->from);
  const kr_lincomb sum = {out, {kr_times(scale, request->to), shift, extra}};
  return sum;
}

/* Stops for a NaN or an infinity in the product, blaming the operator or the preconditioner. */
KR_STEP_FN kr_status kr_stop_not_finite(kr_run *run) {
  const void *from = run->request.from;
  const kr_sweep squares = {.space = run->system.space, .dots = {{from, from, KR_REAL_PART}}};
  kr_number dots[KR_MAX_DOTS] = {0};
  KR_TRY(run->system.m.op ? kr_vector_sweep(run->system.context, &squares, dots) : KR_OK);
  run->stop =
      isfinite(creal(dots[0])) ? KR_STOP_OPERATOR_NOT_FINITE : KR_STOP_PRECONDITIONER_NOT_FINITE;
  return KR_OK;
}

/* A pivot this small beside ||K|| is zero to working precision. */
KR_STEP_FN double kr_singular_ratio(const kr_run *run) {
  return 10 * kr_epsilon(run->system.space.dtype);
}

KR_STEP_FN double kr_quotient(double a, double b) {
  return b != 0 ? a / b : 0;
}

/* For methods whose residual can grow. Stops with a breakdown, and returns true, if `rho` is zero,
   or if a vector's `growth` would cost its earlier contents over half their digits. */
KR_STEP_FN bool kr_breaks_down(kr_run *run, kr_number rho, double growth) {
  if (rho == 0.0 || !(growth * sqrt(kr_epsilon(run->system.space.dtype)) < 10)) {
    run->stop = KR_STOP_BREAKDOWN;
  }
  return run->stop == KR_STOP_BREAKDOWN;
}

/* The Givens rotation [c, s; -s, c] that takes (a, b) to (r, 0). */
typedef struct kr_givens_rotation {
  double c, s, r;
} kr_givens_rotation;

KR_STEP_FN kr_givens_rotation kr_givens(double a, double b) {
  const double r = hypot(a, b);
  const kr_givens_rotation rotation = {r > 0 ? a / r : 1, r > 0 ? b / r : 0, r > 0 ? r : 0};
  return rotation;
}
