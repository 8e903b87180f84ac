#include "tests/support/solving.h"

DEVICE_TEST(estimates, the_norm_and_the_condition_number_are_near_and_not_above_the_truth) {
  enum { N = 40 };
  FOR_EACH_METHOD(m) {
    const bool yields_them = strcmp(m->name, "sqmr") != 0 && strcmp(m->name, "bicgstab") != 0 &&
                             strcmp(m->name, "idr") != 0;
    for (kr_dtype dtype = KR_F64; dtype <= KR_C128; dtype += 2) {
      const matrix *a = plant(dtype, HERMITIAN, N, N, spectrum_of(N, 500, 0, false)).a;
      const task t = {matrix_scaled(7e20, a), random_numbers(dtype, N), dtype,
                      .options = "precond=none restart=40", .method = m->name};
      const kr_report r = solve(context, t).report;
      const double norm = r.norm_estimate / 7e20;
      const double condition = r.condition_estimate / 500;
      cr_assert(norm <= 1.001 && (yields_them ? condition <= 1.001 : isnan(condition)),
                "%s: %g, %g", m->name, norm, condition);
      cr_assert(!yields_them || (norm > 0.7 && condition > 0.5), "%s: %g, %g", m->name, norm,
                condition);
      cr_assert(isnan(r.preconditioned_condition_estimate) && isnan(r.normal_residual));
    }
  }
}

DEVICE_TEST(estimates, with_pinv_the_null_space_does_not_count) {
  const matrix *a = plant(KR_F64, HERMITIAN, 60, 60, spectrum_of(60, 500, 5, true)).a;
  const char *routes[] = {"minres", "minres_qlp", "lsmr"};
  for (int k = 0; k < 3; k++) {
    const task t = {a, random_numbers(KR_F64, 60), KR_F64, .options = "pinv=true",
                    .method = routes[k]};
    const double condition = solve(context, t).report.condition_estimate;
    cr_assert(condition > 200 && condition < 510, "%s: %g", routes[k], condition);
  }
}

DEVICE_TEST(estimates, a_complex_shift_and_a_preconditioner_have_theirs) {
  const matrix *a = diagonal(4, NUMBERS(-4, 0, 1, 3));
  kr_report r = solve(context, (task){a, NUMBERS(1, 1, 1, 1), KR_C128, .shift = 3 * I}).report;
  cr_assert(r.norm_estimate > 4.5 && r.norm_estimate <= 5.001 && r.condition_estimate <= 1.667);

  const task t = {diagonal(3, NUMBERS(1, 1e3, 1e6)), NUMBERS(1, 1, 1), KR_F64,
                  .options = "precond=jacobi"};
  r = solve(context, t).report;
  cr_assert(isnan(r.condition_estimate), "%g", r.condition_estimate);
  cr_assert_float_eq(r.preconditioned_condition_estimate, 1, 1e-6);
  cr_assert(
      isnan(solve(context, (task){matrix_t(), NUMBERS(0, 0, 0), KR_F64}).report.norm_estimate));
}

/* The second difference has the eigenvalues 4 sin^2(k pi / (2 n + 2)). */
DEVICE_TEST(estimates, the_spectrum_has_its_extreme_eigenvalues) {
  enum { N = 100 };
  const double lowest = 4 * pow(sin(M_PI / (2 * N + 2)), 2);
  FOR_EACH_DTYPE(dtype) {
    const double size = by_precision(dtype, 1e150, 1e-15);
    kr_operator *a = stored(context, dtype, matrix_scaled(size, second_difference(N, false)));
    kr_spectrum s;
    OK(kr_operator_estimate_spectrum(a, 1000, &s));
    cr_assert(s.lowest_has_settled && s.highest_has_settled && s.iterations < 400);
    cr_assert_float_eq(s.lowest / size, lowest, by_precision(dtype, 1e-9, 2e-6));
    cr_assert_float_eq(s.highest / size, 4 - lowest, 1e-3);

    OK(kr_operator_estimate_spectrum(a, 10, &s));
    cr_assert(!s.lowest_has_settled && s.iterations == 10 && s.lowest / size > lowest);
  }
}

DEVICE_TEST(estimates, a_small_spectrum_is_exact_and_one_that_is_not_real_is_refused) {
  kr_spectrum s;
  OK(kr_operator_estimate_spectrum(callback(context, KR_C128, dense(2, NUMBERS(2, I, -I, 2))), 100,
                                   &s));
  cr_assert(fabs(s.lowest - 1) < 1e-13 && fabs(s.highest - 3) < 1e-13 && s.lowest_has_settled);
  OK(kr_operator_estimate_spectrum(stored(context, KR_F64, matrix_new(3, 3)), 100, &s));
  cr_assert(s.lowest == 0 && s.highest == 0);
  REFUSED(
      kr_operator_estimate_spectrum(stored(context, KR_F64, dense(2, NUMBERS(0, 1, 2, 0))), 9, &s),
      "A(1,2) = 1");
  REFUSED(kr_operator_estimate_spectrum(stored(context, KR_F64, diagonal(1, NUMBERS(NAN))), 9, &s),
          "NaN");
}

/* b = (1, 1, 1), so ||A b|| / ||b|| is just over 1 / sqrt(3). */
REAL_DEVICE_TEST(estimates, an_exact_preconditioner_does_not_hide_the_norm) {
  const task t = {diagonal(3, NUMBERS(1, 1e-4, 1e-8)), NUMBERS(1, 1, 1), KR_F64,
                  .options = "precond=ldl"};
  const kr_report r = solve(context, t).report;
  cr_assert(r.norm_estimate > 0.57 && r.norm_estimate <= 1, "%g", r.norm_estimate);
  cr_assert(isnan(r.condition_estimate), "%g", r.condition_estimate);
}
