/* The estimates are the extreme eigenvalues of the tridiagonal matrix T of the Lanczos process. */
#include "solvers/spectral/extreme_eigenvalues.h"

#include <inttypes.h>

#include "kernels/base/fp_traps.h"
#include "solvers/spectral/process.h"

enum {
  FIRST_TEST = 16, /* iterations; convergence is then tested whenever T has grown by a quarter */
  HALVINGS = DBL_MANT_DIG + 4 /* bisections that shrink an interval to rounding */
};

/* Whether sign T - x I is positive definite: its pivots are all positive. */
static bool lies_below(const kr_lanczos_column *t, int64_t n, double sign, double x) {
  double pivot = sign * t[0].alpha - x;
  for (int64_t k = 1; pivot > 0 && k < n; k++) {
    pivot = sign * t[k].alpha - x - t[k - 1].beta * t[k - 1].beta / pivot;
  }
  return pivot > 0;
}

/* The lowest eigenvalue of the first n rows of sign T, by bisection. */
static double lowest_of(const kr_process *p, int64_t n, double sign) {
  double ends[2] = {-p->norm, p->norm};
  for (int halvings = 0; halvings < HALVINGS; halvings++) {
    const double middle = (ends[0] + ends[1]) / 2;
    ends[!lies_below(kr_columns_of(p), n, sign, middle)] = middle;
  }
  return ends[1];
}

/* A value has settled if it was the same, to four digits, with a third fewer iterations. */
static kr_spectrum spectrum_so_far(const kr_process *p) {
  const double digits = 1e-4;
  const int64_t count = p->columns.count;
  const int64_t fewer = 2 * count / 3;
  double values[2];
  bool has_settled[2];
  for (int end = 0; end < 2; end++) {
    const double sign = end == 0 ? 1 : -1;
    const double now = lowest_of(p, count, sign);
    has_settled[end] =
        kr_is_exhausted(p) || (fewer > 0 && lowest_of(p, fewer, sign) - now <=
                                                digits * fabs(now) + kr_process_rounding(p));
    values[end] = sign * now / p->scale;
  }
  return (kr_spectrum){values[0], values[1], has_settled[0], has_settled[1], .iterations = count};
}

/* Weights bring the operator to about unit size by themselves. */
kr_status kr_spectrum_of(kr_operator *a, double shift, kr_operator *weights, int64_t max_iterations,
                         kr_spectrum *out) {
  KR_SCOPED(kr_process_close) kr_process p = {0};
  const kr_system *system = &p.run.system;
  KR_TRY(kr_process_open(&p, a, shift, weights));
  KR_TRY(kr_vector_randomize_for(a->context, system->space, 0, kr_weights_of(system),
                                 kr_process_seed(&p)));
  KR_TRY(weights ? KR_OK : kr_process_find_scale(&p));
  KR_TRY(kr_process_start(&p, &(double){0}));

  *out = (kr_spectrum){.lowest = NAN, .highest = NAN};
  for (int64_t step = 1, next_test = FIRST_TEST;
       step <= max_iterations && !(out->lowest_has_settled && out->highest_has_settled); step++) {
    KR_TRY(kr_process_step(&p));
    KR_REQUIRE(p.run.stop == KR_STOP_NONE, "the operator produced a NaN or an infinity");
    if (step == kr_min(next_test, max_iterations) || kr_is_exhausted(&p)) {
      KR_TRY(kr_sync_status(a->context, KR_OK));
      *out = spectrum_so_far(&p);
      next_test += next_test / 4;
    }
  }
  return KR_OK;
}

static kr_status check_and_estimate(kr_operator *a, int64_t max_iterations, kr_spectrum *out) {
  KR_REQUIRE(a && out, "%s is null", a ? "out" : "the operator");
  KR_REQUIRE(max_iterations >= 1, "max_iterations is %" PRId64 "; it must be at least 1",
             max_iterations);
  KR_TRY(kr_prefix_error("the operator must be real symmetric or complex Hermitian",
                         kr_require_symmetry(a, KR_HERMITIAN)));
  KR_REQUIRE(a->total_rows > 0, "the operator is empty, so it has no eigenvalues");
  KR_TRY(kr_check_same_on_ranks(a->context,
                                &(kr_named_value){"max_iterations", (double)max_iterations}, 1));
  return kr_spectrum_of(a, 0, NULL, max_iterations, out);
}

kr_status kr_operator_estimate_spectrum(kr_operator *a, int64_t max_iterations, kr_spectrum *out) {
  KR_WITHOUT_TRAPS;
  kr_enter(kr_context_of(a));
  const kr_status status = check_and_estimate(a, max_iterations, out);
  return kr_prefix_error(__func__, kr_sync_and_leave(kr_context_of(a), status));
}
