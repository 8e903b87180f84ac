/* The references are sums over the eigenvectors of a chain, which are sines. */
#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

enum { N = 150 };

typedef number (*function)(double lambda, number parameter);

static number exponential(double lambda, number t) {
  return cexp(t * lambda);
}

static number power(double lambda, number exponent) {
  return pow(lambda, creal(exponent));
}

static number inverse(double lambda, number z) {
  return 1 / (lambda - z);
}

/* The second difference plus `offset` I. For a complex dtype, site j is turned by i^j. */
typedef struct chain {
  kr_dtype dtype;
  double offset;
} chain;

static number phase(chain c, int site) {
  return is_complex(c.dtype) ? NUMBERS(1, I, -1, -I)[site % 4] : 1;
}

static matrix *matrix_of(chain c) {
  matrix *a = matrix_new(N, N);
  for (int j = 0; j < N; j++) {
    add(a, j, j, 2 + c.offset);
    if (j > 0) {
      add_hermitian(a, j, j - 1, -phase(c, j) * conj(phase(c, j - 1)));
    }
  }
  return a;
}

static number *exactly(chain c, function f, number parameter, const number *b) {
  number *x = scratch(N, sizeof *x);
  for (int k = 1; k <= N; k++) {
    const double angle = M_PI * k / (N + 1);
    number along = 0;
    for (int j = 0; j < N; j++) {
      along += conj(phase(c, j)) * sin(angle * (j + 1)) * b[j];
    }
    along *= f(2 + c.offset - 2 * cos(angle), parameter) * 2 / (N + 1);
    for (int j = 0; j < N; j++) {
      x[j] += along * phase(c, j) * sin(angle * (j + 1));
    }
  }
  return x;
}

static kr_dtype complex_like(kr_dtype dtype) {
  return is_single(dtype) ? KR_C64 : KR_C128;
}

static double tolerance_for(kr_dtype dtype) {
  return by_precision(dtype, 1e-8, 3e-5);
}

DEVICE_TEST(functions, the_exponential_takes_real_and_complex_times) {
  const number times[] = {0, -0.01, 3, -20, -0.5 * I, -30 * I, -1 + 5 * I};
  FOR_EACH_DTYPE(dtype) {
    const chain c = {dtype, -1};
    kr_operator *a = stored(context, dtype, matrix_of(c));
    const number *b = random_numbers(dtype, N);
    for (int k = 0; k < 7; k++) {
      const kr_array x = empty_array(context, k > 3 ? complex_like(dtype) : dtype, N);
      kr_report report;
      OK(kr_operator_apply_exp(a, (kr_complex){creal(times[k]), cimag(times[k])},
                               (kr_array[]){array_of(context, dtype, N, b)}, &x, NULL, &report));
      CLOSE(&x, N, exactly(c, exponential, times[k], b), tolerance_for(dtype));
      cr_assert(report.iterations <= 100, "%s", report.message);
    }
  }
}

/* The first approximations are tiny, since the process has not yet found the low eigenvalues. */
DEVICE_TEST(functions, atol_passes_only_a_result_that_is_within_it) {
  const double times[] = {-20, -500, -1e4};
  number *b = scratch(N, sizeof *b);
  b[N / 2] = 1;
  const kr_array given = array_of(context, KR_F64, N, b);
  const kr_array x = empty_array(context, KR_F64, N);
  for (int k = 0; k < 6; k++) {
    const chain c = {KR_F64, k % 2};
    const double t = times[k / 2];
    OK(kr_operator_apply_exp(stored(context, KR_F64, matrix_of(c)), (kr_complex){t, 0}, &given, &x,
                             "atol=1e-8", NULL));
    const number *found = values_of(&x);
    const number *expected = exactly(c, exponential, t, b);
    for (int j = 0; j < N; j++) {
      cr_assert_leq(cabs(found[j] - expected[j]), 1e-8, "t = %g, with an offset of %d", t, k % 2);
    }
  }
}

/* The real part is an eigenvector, for which one step serves any time. */
CPU_TEST(functions, the_imaginary_part_alone_can_split_a_long_evolution) {
  enum { ROWS = 2000 };
  const double time = 9000;
  number *levels = scratch(ROWS, sizeof *levels);
  number *b = scratch(ROWS, sizeof *b);
  number *expected = scratch(ROWS, sizeof *expected);
  for (int j = 0; j < ROWS; j++) {
    levels[j] = cos(j);
    b[j] = (j == 0) + I / sqrt(ROWS);
    expected[j] = cexp(-I * time * levels[j]) * b[j];
  }
  const kr_array x = array_of(context, KR_C128, ROWS, b);
  OK(kr_operator_apply_exp(stored(context, KR_F64, diagonal(ROWS, levels)), (kr_complex){0, -time},
                           &x, &x, NULL, NULL));
  CLOSE(&x, ROWS, expected, 1e-7);
}

REAL_DEVICE_TEST(functions, a_long_evolution_works_in_place_with_a_callback) {
  const chain c = {KR_C128, 0};
  const number *b = random_numbers(KR_C128, N);
  const kr_array x = array_of(context, KR_C128, N, b);
  OK(kr_operator_apply_exp(wrapped(context, stored(context, KR_C128, matrix_of(c))),
                           (kr_complex){0, -700}, &x, &x, NULL, NULL));
  CLOSE(&x, N, exactly(c, exponential, -700 * I, b), 1e-8);
}

DEVICE_TEST(functions, square_roots_meet_each_tolerance_with_and_without_a_stored_basis) {
  FOR_EACH_DTYPE(dtype) {
    const chain c = {dtype, 0.0625};
    kr_operator *a = stored(context, dtype, matrix_of(c));
    const kr_array b = scattered(context, dtype, SHAPE(N, 2), NULL);
    fill(&b, random_numbers(dtype, 2L * N));
    const kr_array x = scattered(NULL, dtype, SHAPE(N, 2), NULL);
    const char *const options[] = {"rtol=1e-3", "", "memory_limit=10K"};
    for (int k = 0; k < 6; k++) {
      OK((k % 2 ? kr_operator_apply_inverse_sqrt : kr_operator_apply_sqrt)(a, &b, &x,
                                                                           options[k / 2], NULL));
      for (int column = 0; column < 2; column++) {
        const double error = distance(N, column_of(&x, column),
                                      exactly(c, power, k % 2 ? -0.5 : 0.5, column_of(&b, column)));
        cr_assert_leq(error, k < 2 ? 1e-3 : tolerance_for(dtype), "case %d is off by %g", k, error);
      }
    }
  }
}

DEVICE_TEST(functions, a_square_root_takes_a_null_vector_but_no_negative_eigenvalue) {
  const matrix *singular = second_difference(40, true);
  kr_operator *a = stored(context, KR_F64, singular);
  const number *b = random_numbers(KR_F64, 40);
  const kr_array x = array_of(context, KR_F64, 40, b);
  OK(kr_operator_apply_sqrt(a, &x, &x, NULL, NULL));
  OK(kr_operator_apply_sqrt(a, &x, &x, NULL, NULL));
  CLOSE(&x, 40, product(singular, 0, b), 1e-7);

  kr_report report;
  fill(&x, b);
  cr_assert_eq(kr_operator_apply_inverse_sqrt(a, &x, &x, NULL, NULL), KR_NOT_SOLVED);
  fill(&x, b);
  a = stored(context, KR_F64, matrix_scaled(-1, singular));
  cr_assert_eq(kr_operator_apply_sqrt(a, &x, &x, NULL, &report), KR_NOT_SOLVED);
  cr_assert_eq(report.outcome, KR_INDEFINITE_OPERATOR);
}

static number fermi(double lambda, number beta) {
  return 1 / (1 + cexp(beta * (lambda - 1)));
}

static void call_fermi(void *beta, double lambda, kr_complex *value) {
  *value = (kr_complex){creal(fermi(lambda, *(double *)beta)), 0};
}

DEVICE_TEST(functions, the_callers_own_function_is_applied) {
  FOR_EACH_DTYPE(dtype) {
    const chain c = {dtype, 0};
    const number *b = random_numbers(dtype, N);
    const kr_array x = array_of(context, dtype, N, b);
    OK(kr_operator_apply_function(stored(context, dtype, matrix_of(c)), call_fermi, &(double){8},
                                  &x, &x, NULL, NULL));
    CLOSE(&x, N, exactly(c, fermi, 8, b), tolerance_for(dtype));
  }
}

static number with_bump(double lambda, number centre) {
  return 1 + exp(-pow((lambda - creal(centre)) / 0.02, 2));
}

static void call_with_bump(void *centre, double lambda, kr_complex *value) {
  *value = (kr_complex){creal(with_bump(lambda, *(double *)centre)), 0};
}

static void call_logarithm(void *unused, double lambda, kr_complex *value) {
  (void)unused;
  *value = (kr_complex){log(lambda), 0};
}

CPU_TEST(functions, one_that_is_flat_over_most_of_the_spectrum_is_not_taken_for_a_constant) {
  const chain c = {KR_F64, 0};
  const number *b = random_numbers(KR_F64, N);
  double centres[] = {0.01, 1.3, 3.97};
  for (int k = 0; k < 3; k++) {
    const kr_array x = array_of(context, KR_F64, N, b);
    OK(kr_operator_apply_function(stored(context, KR_F64, matrix_of(c)), call_with_bump,
                                  centres + k, &x, &x, NULL, NULL));
    CLOSE(&x, N, exactly(c, with_bump, centres[k], b), 1e-8);
  }

  kr_report report;
  const kr_array x = array_of(context, KR_F64, N, b);
  OK(kr_operator_apply_function(stored(context, KR_F64, matrix_of((chain){KR_F64, 0.25})),
                                call_logarithm, NULL, &x, &x, NULL, &report));
  cr_assert_lt(report.iterations, 60, "a pole outside the spectrum holds it up: %s",
               report.message);
}

DEVICE_TEST(functions, a_tiny_part_of_b_that_the_function_magnifies_is_not_dropped) {
  const kr_array x = array_of(context, KR_F32, 2, NUMBERS(1e-6, 1));
  const kr_status status =
      kr_operator_apply_exp(stored(context, KR_F32, diagonal(2, NUMBERS(0, 1))),
                            (kr_complex){-100, 0}, &x, &x, NULL, NULL);
  cr_assert(status == KR_NOT_SOLVED || distance(2, values_of(&x), NUMBERS(1e-6, 0)) < 1e-2);
}

DEVICE_TEST(functions, the_resolvent_is_right_at_each_point) {
  enum { POINTS = 9 };
  kr_complex z[POINTS] = {{-0.5, 0}};
  for (int k = 1; k < POINTS; k++) {
    z[k] = (kr_complex){0.6 * k - 0.7, k % 2 ? 0.1 : -0.3};
  }
  FOR_EACH_DTYPE(dtype) {
    const chain c = {dtype, 0};
    const number *b = random_numbers(dtype, N);
    kr_complex values[POINTS];
    OK(kr_operator_resolvent(stored(context, dtype, matrix_of(c)),
                             (kr_array[]){array_of(context, dtype, N, b)}, POINTS, z, NULL, values,
                             NULL));
    for (int k = 0; k < POINTS; k++) {
      const number *x = exactly(c, inverse, z[k].re + I * z[k].im, b);
      number expected = 0;
      for (int j = 0; j < N; j++) {
        expected += conj(b[j]) * x[j];
      }
      cr_assert_leq(distance(1, NUMBERS(values[k].re + I * values[k].im), &expected),
                    tolerance_for(dtype));
    }
  }
}

DEVICE_TEST(functions, an_eigenvector_or_zero_needs_no_more_than_a_step) {
  kr_operator *a = stored(context, KR_F64, diagonal(3, NUMBERS(1, 4, 9)));
  const kr_array x = block_of(context, KR_F64, 3, 2, NUMBERS(0, 0, 1e200, 0, 0, 0));
  kr_report report;
  OK(kr_operator_apply_sqrt(a, &x, &x, NULL, &report));
  cr_assert_eq(report.iterations, 1);
  cr_assert_leq(distance(6, scaled(1e-200, 6, values_of(&x)), NUMBERS(0, 0, 2, 0, 0, 0)), 1e-15);
}

DEVICE_TEST(functions, what_cannot_be_done_is_named) {
  kr_operator *a = stored(context, KR_F64, matrix_of((chain){KR_F64, 0}));
  const kr_array b = array_of(context, KR_F64, N, random_numbers(KR_F64, N));
  const kr_array x = empty_array(context, KR_F64, N);
  kr_report report;
  REFUSED(kr_operator_apply_exp(a, (kr_complex){0, 1}, &b, &x, NULL, NULL), "complex");
  REFUSED(kr_operator_apply_exp(a, (kr_complex){NAN, 0}, &b, &x, NULL, NULL), "finite");
  REFUSED(
      kr_operator_apply_sqrt(stored(context, KR_F64, convection(2, 1)), (kr_array[]){view(b, ":8")},
                             (kr_array[]){view(x, ":8")}, NULL, NULL),
      "Hermitian");
  cr_assert_eq(kr_operator_apply_inverse_sqrt(a, &b, &x, "max_iterations=10", &report),
               KR_NOT_SOLVED);
  cr_assert(report.outcome == KR_MAX_ITERATIONS && report.iterations == 10, "%s", report.message);
  cr_assert_eq(kr_operator_apply_exp(a, (kr_complex){1000, 0}, &b, &x, NULL, &report),
               KR_NOT_SOLVED);
  cr_assert_eq(report.outcome, KR_NOT_FINITE, "%s", report.message);
  kr_complex value;
  cr_assert_eq(
      kr_operator_resolvent(a, &b, 1, &(kr_complex){2, 0.01}, "max_iterations=10", &value, NULL),
      KR_NOT_SOLVED);
  kr_operator *zero = stored(context, KR_F64, matrix_new(N, N));
  cr_assert_eq(kr_operator_resolvent(zero, &b, 1, &(kr_complex){0, 0}, NULL, &value, NULL),
               KR_NOT_SOLVED);
}
