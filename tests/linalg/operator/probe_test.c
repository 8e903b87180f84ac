#include "tests/support/matrices.h"

enum { N = 400 };

DEVICE_TEST(probe, a_sound_operator_passes_at_any_scale) {
  FOR_EACH_DTYPE(dtype) {
    for (int k = -1; k <= 1; k++) {
      const matrix *a =
          matrix_scaled(pow(by_precision(dtype, 1e150, 1e15), k), random_hermitian(dtype, N));
      kr_defects defects;
      OK(kr_operator_check(callback(context, dtype, a), &defects));
      cr_assert(defects.linearity < defects.tolerance / 20 &&
                defects.symmetry < defects.tolerance / 20 && isnan(defects.adjoint));
      OK(kr_operator_check(general_callback(context, dtype, a), &defects));
      cr_assert(isnan(defects.symmetry) && defects.adjoint < defects.tolerance / 20);
    }
  }
  OK(kr_operator_check(stored(context, KR_F64, matrix_new(3, 0)), NULL));
  OK(kr_operator_check(stored(context, KR_F64, matrix_new(3, 3)), NULL));
}

/* The defect is a random multiple, of about 1, of the relative size of the error. */
DEVICE_TEST(probe, a_false_symmetry_or_adjoint_is_named_with_its_size) {
  FOR_EACH_DTYPE(dtype) {
    const double error = by_precision(dtype, 1e-6, 1e-1);
    const matrix *sound = second_difference(N, false);
    matrix *skewed = matrix_scaled(1, sound);
    for (int i = 1; i < N; i++) {
      add(skewed, i, i - 1, error);
    }
    kr_defects defects;
    REFUSED(kr_operator_check(callback(context, dtype, skewed), &defects),
            is_complex(dtype) ? "it is not Hermitian" : "it is not symmetric");
    cr_assert(defects.symmetry > error / 100 && defects.symmetry < 5 * error &&
              defects.linearity < defects.tolerance);

    host_callback user = {sound, dtype};
    REFUSED(kr_operator_check(
                with_adjoint(callback_with(context, &user, KR_GENERAL), &user, skewed), &defects),
            "its adjoint is wrong");
    cr_assert(defects.adjoint > error / 100 && defects.adjoint < 5 * error);
  }
}

DEVICE_TEST(probe, a_transpose_is_no_adjoint_and_a_negative_operator_is_not_definite) {
  host_callback user = {dense(2, NUMBERS(2, I, I, 3)), KR_C128};
  OK(kr_operator_check(callback_with(context, &user, KR_SYMMETRIC), NULL));
  REFUSED(kr_operator_check(callback_with(context, &user, KR_HERMITIAN), NULL), "not Hermitian");
  REFUSED(kr_operator_check(with_adjoint(callback_with(context, &user, KR_GENERAL), &user, user.a),
                            NULL),
          "adjoint");

  kr_operator *negative = callback(context, KR_F64, matrix_scaled(-1, matrix_t()));
  OK(kr_operator_set_traits(negative, KR_POSITIVE_DEFINITE));
  REFUSED(kr_operator_check(negative, NULL), "not positive definite");
}

static kr_status evaluate(void *text, const kr_array *x, const kr_array *y) {
  return kr_eval(text, 1, (const char *[]){"x"}, x, y);
}

DEVICE_TEST(probe, what_is_not_linear_is_named) {
  const char *const cases[][2] = {{"x + 1", "not linear"},
                                  {"x * abs(x)", "not linear"},
                                  {"conjugate(x)", "not linear"},
                                  {"x / 0", "NaN"}};
  for (int k = 0; k < 4; k++) {
    kr_operator *op = NULL;
    OK(kr_operator_callback(context, KR_C128, N, N, KR_GENERAL, evaluate, (void *)cases[k][0],
                            &op));
    REFUSED(kr_operator_check(keep_operator(op), NULL), cases[k][1]);
  }
  host_callback user = {matrix_t(), KR_F64, .fail_at = 2};
  FAILS(kr_operator_check(callback_with(context, &user, KR_GENERAL), NULL), KR_CALLBACK_ERROR,
        "no cells");
}
