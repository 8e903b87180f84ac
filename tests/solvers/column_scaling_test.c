/* Least squares with columns in different units. */
#include "tests/support/models.h"
#include "tests/support/solving.h"

enum { ROWS = 50, COLS = 12 };

static number *units_up_to(int64_t n, double digits) {
  number *units = scratch(n, sizeof *units);
  for (int64_t k = 0; k < n; k++) {
    units[k] = pow(10, digits * (double)k / (double)(n - 1));
  }
  return units;
}

/* Each element is held to the tolerance, as it would be in its own unit. */
static void assert_fits(const result *r, const number *expected, const number *units) {
  const int64_t n = r->x.shape[0];
  number *x = values_of(&r->x);
  for (int64_t k = 0; k < n; k++) {
    x[k] *= units[k];
  }
  cr_assert_leq(distance(n, x, expected), by_precision(r->x.dtype, 1e-6, 1e-2), "dtype %d: %s",
                r->x.dtype, r->report.message);
}

DEVICE_TEST(column_scaling, the_fit_does_not_depend_on_the_units) {
  FOR_EACH_DTYPE(dtype) {
    const planted p = plant(dtype, GENERAL, ROWS, COLS, spectrum_of(COLS, 10, 0, false));
    const number *units = units_up_to(COLS, by_precision(dtype, 16, 8));
    const matrix *a = scaled_by(units_up_to(ROWS, 0), p.a, units);
    const number *b = random_numbers(dtype, ROWS);
    for (int k = 0; k < 3; k++) {
      const task t = {a, b, dtype, k == 1 ? general_callback(context, dtype, a) : NULL,
                      .options = k == 2 ? "precond=jacobi" : NULL};
      const result r = solve(context, t);
      assert_fits(&r, product(p.inverse, 0, b), units);
      cr_assert(r.report.iterations <= 4L * COLS && strcmp(r.report.precond, "jacobi") == 0);
    }
  }
}

/* In powers of t - 2010 the coefficients are 1, 2 and 3, and the rest of b is a cubic that is
   orthogonal to all three over these years. */
DEVICE_TEST(column_scaling, a_parabola_over_the_years_is_fitted) {
  matrix *a = matrix_new(21, 3);
  number b[21];
  for (int i = 0; i < 21; i++) {
    const double u = i - 10;
    b[i] = 1 + 2 * u + 3 * u * u + (5 * u * u * u - 329 * u) / 100;
    for (int power = 0; power < 3; power++) {
      add(a, i, power, pow(2000 + i, power));
    }
  }
  const result r = solve(context, (task){a, b, KR_F64});
  CLOSE(&r.x, 3, NUMBERS(1 - 2 * 2010 + 3 * 2010.0 * 2010, 2 - 6 * 2010, 3), 1e-8);
  cr_assert_eq(r.report.outcome, KR_LEAST_SQUARES);
}

/* The last column but one is twice the fifth, so the shortest x shares that one's part as 1 to 2.
   The last is zero. */
DEVICE_TEST(column_scaling, dependent_columns_still_give_the_shortest_solution) {
  const planted p = plant(KR_F64, GENERAL, ROWS, COLS, spectrum_of(COLS, 10, 0, false));
  const number *units = units_up_to(COLS, 6);
  const matrix *full = scaled_by(units_up_to(ROWS, 0), p.a, units);
  matrix *a = matrix_new(ROWS, COLS + 2);
  for (int64_t k = 0; k < full->count; k++) {
    add(a, full->row[k], full->col[k], full->value[k]);
    add(a, full->row[k], COLS, full->col[k] == 4 ? 2 * full->value[k] : 0);
  }
  const number *b = random_numbers(KR_F64, ROWS);
  const number *fit = product(p.inverse, 0, b);
  number expected[COLS + 2] = {0};
  for (int k = 0; k < COLS; k++) {
    expected[k] = fit[k] / units[k];
  }
  expected[COLS] = 0.4 * expected[4];
  expected[4] *= 0.2;
  const result r = solve(context, (task){a, b, KR_F64});
  CLOSE(&r.x, COLS + 2, expected, 1e-8);
  cr_assert_str_eq(r.report.precond, "jacobi");

  const task diagonal_task = {diagonal(3, NUMBERS(1, 1e-12, 0)), NUMBERS(1, 1, 1), KR_F64,
                              .options = "pinv=true"};
  const result of_diagonal = solve(context, diagonal_task);
  CLOSE(&of_diagonal.x, 3, NUMBERS(1, 1e12, 0), 1e-12);
}

/* For a diagonal, x_i = a_i b_i / (a_i^2 + damping^2). */
DEVICE_TEST(column_scaling, damping_makes_any_scaling_safe) {
  const number *entries = units_up_to(COLS, 9);
  const number *b = random_numbers(KR_F64, COLS);
  const result r =
      solve(context, (task){diagonal(COLS, entries), b, KR_F64, .options = "damping=3"});
  const number *x = values_of(&r.x);
  for (int k = 0; k < COLS; k++) {
    const number expected = entries[k] * b[k] / (entries[k] * entries[k] + 9);
    cr_assert_leq(cabs(x[k] - expected), 1e-7 * cabs(expected), "element %d", k);
  }
  cr_assert_leq(r.report.iterations, 4);
}

DEVICE_TEST(column_scaling, a_preconditioner_for_the_normal_equations_is_taken_where_it_is_safe) {
  const planted p = plant(KR_F64, GENERAL, ROWS, COLS, spectrum_of(COLS, 1e3, 0, false));
  kr_operator *factors[2] = {NULL, stored(context, KR_F64, p.a)};
  kr_operator *normal = NULL;
  OK(kr_operator_adjoint(factors[1], &factors[0]));
  keep_operator(factors[0]);
  OK(kr_operator_product(2, factors, &normal));
  task t = {p.a, random_numbers(KR_F64, ROWS), KR_F64, factors[1],
            preconditioner_for(keep_operator(normal), "precond=ldl", NULL)};
  const result r = solve(context, t);
  CLOSE(&r.x, COLS, product(p.inverse, 0, t.b), 1e-8);
  cr_assert_leq(r.report.iterations, 4);

  t = (task){plant(KR_F64, GENERAL, ROWS, 30, spectrum_of(30, 10, 20, false)).a, t.b, KR_F64,
             .options = "precond=jacobi"};
  const result refused = attempt(context, t);
  cr_assert(refused.status == KR_INVALID_ARGUMENT && strstr(refused.report.message, "shortest"));
}

/* b is nearly consistent, where MINRES-QLP's own iterate keeps 1e-4 of x in the null space. */
DEVICE_TEST(column_scaling, minres_qlp_leaves_nothing_in_the_null_space) {
  enum { N = 60 };
  const planted p = plant(KR_F64, HERMITIAN, N, N, spectrum_of(N, 300, 2, false));
  number *b = product(p.a, 0, random_numbers(KR_F64, N));
  for (int i = 0; i < N; i++) {
    b[i] += 1e-6 * random_number(KR_F64);
  }
  const task t = {p.a, b, KR_F64, .rtol = 1e-5, .options = "pinv=true", .method = "minres_qlp"};
  const result r = solve(context, t);
  CLOSE(&r.x, N, product(p.inverse, 0, product(p.a, 0, values_of(&r.x))), 1e-10);
}
