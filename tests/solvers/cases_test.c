/* Small systems on which other libraries have gone wrong. Each runs with every method that it
   applies to, in every dtype that can hold it, as a stored matrix and as a callback. */
#include "tests/support/solving.h"

#define FOR_EACH_FORM_IF(condition, t, context, ...)                                              \
  FOR_EACH_METHOD(m)                                                                              \
  for (task t = {__VA_ARGS__, .dtype = KR_F32, .method = m->name};                                \
       (condition) && t.dtype <= KR_C128; t.dtype++)                                              \
    for (int form_ = 0; form_ < 2 && (t.op = (form_ ? callback : stored)(context, t.dtype, t.a)); \
         form_++)

#define FOR_EACH_FORM(...) FOR_EACH_FORM_IF(true, __VA_ARGS__)

static bool is(const method *m, const char *name) {
  return strcmp(m->name, name) == 0;
}

static const number t_b[] = {6, 10, 8};
static const number t_x[] = {1, 2, 3};

DEVICE_TEST(cases, a_tiny_eigenvalue_is_resolved_or_not_claimed) {
  FOR_EACH_FORM(t, context, diagonal(3, NUMBERS(1, -1, 1e-10)), NUMBERS(1, 1, 1), .rtol = 1e-6,
                .options = "precond=none") {
    const result r =
        is_single(t.dtype) || !m->takes_indefinite ? attempt(context, t) : solve(context, t);
    if (r.status == KR_OK) {
      const number *x = values_of(&r.x);
      cr_assert(cabs(x[0] - 1) < 2e-6 && cabs(x[1] + 1) < 2e-6 && cabs(x[2] - 1e10) < 2e4);
    }
  }
}

DEVICE_TEST(cases, a_nearly_singular_preconditioner_cannot_hide_the_residual) {
  FOR_EACH_FORM_IF(m->takes_preconditioner, t, context, matrix_t(), t_b) {
    t.preconditioner = stored(context, t.dtype, diagonal(3, NUMBERS(1, 1, 1e-16)));
    const result r = attempt(context, t);
    cr_assert(r.status == KR_NOT_SOLVED || r.residual <= by_precision(t.dtype, 1e-8, 1e-5));
    cr_assert_leq(r.residual, 1);
  }
}

DEVICE_TEST(cases, a_scaled_b_gives_the_scaled_solution) {
  const double factors[] = {1e-20, 1e20, 1e-25};
  for (int k = 0; k < 3; k++) {
    FOR_EACH_FORM(t, context, matrix_t(), scaled(factors[k], 3, t_b)) {
      const result r = solve(context, t);
      CLOSE(&r.x, 3, scaled(factors[k], 3, t_x), by_precision(t.dtype, 1e-12, 1e-5));
    }
  }
}

DEVICE_TEST(cases, zero_b_gives_zero_x_with_or_without_a_guess) {
  for (int guess = 0; guess < 2; guess++) {
    FOR_EACH_FORM(t, context, matrix_t(), NUMBERS(0, 0, 0), .guess = guess ? t_x : NULL) {
      const result r = solve(context, t);
      CLOSE(&r.x, 3, NUMBERS(0, 0, 0), 0);
      cr_assert(r.report.iterations == 0 && r.report.residual == 0);
    }
  }
}

DEVICE_TEST(cases, an_exact_guess_is_left_alone) {
  FOR_EACH_FORM(t, context, matrix_t(), t_b, .guess = t_x) {
    const result r = solve(context, t);
    CLOSE(&r.x, 3, t_x, 0);
    cr_assert_eq(r.report.iterations, 0);
  }
}

DEVICE_TEST(cases, an_early_breakdown_is_success) {
  FOR_EACH_FORM(t, context, diagonal(1, NUMBERS(4)), NUMBERS(2)) {
    const result r = solve(context, t);
    CLOSE(&r.x, 1, NUMBERS(0.5), by_precision(t.dtype, 1e-15, 1e-7));
  }
  const matrix *inverse =
      matrix_scaled(1.0 / 18, dense(3, NUMBERS(5, -2, 1, -2, 8, -4, 1, -4, 11)));
  FOR_EACH_FORM_IF(m->takes_preconditioner, t, context, matrix_t(), t_b) {
    t.preconditioner = callback(context, t.dtype, inverse);
    const result r = solve(context, t);
    CLOSE(&r.x, 3, t_x, by_precision(t.dtype, 1e-14, 1e-6));
    cr_assert_eq(r.report.iterations, 1);
  }
}

DEVICE_TEST(cases, an_inconsistent_system_is_not_solved_and_x_is_its_best) {
  FOR_EACH_FORM(t, context, diagonal(2, NUMBERS(2, 0)), NUMBERS(4, 3)) {
    t.may_move = true;
    const result r = attempt(context, t);
    cr_assert(r.status == KR_NOT_SOLVED && strstr(r.report.message, "pinv"), "%s: %s", m->name,
              r.report.message);
    cr_assert(isfinite(norm_of(2, values_of(&r.x))) && r.residual <= 1);
    if (!is(m, "cg") && !is(m, "bicgstab") && !is(m, "sqmr") &&
        !is(m, "idr")) { /* these minimise no residual */
      cr_assert_eq(r.report.outcome, KR_INCONSISTENT, "%s: %s", m->name, r.report.message);
      cr_assert_float_eq(r.residual, 0.6, 1e-6);
    }
  }
}

DEVICE_TEST(cases, with_pinv_it_gets_its_shortest_least_squares_solution) {
  FOR_EACH_FORM_IF(strstr(m->name, "minres") || is(m, "lsmr"), t, context,
                   diagonal(2, NUMBERS(2, 0)), NUMBERS(4, 3), .options = "pinv=true") {
    const result r = solve(context, t);
    cr_assert_eq(r.report.outcome, KR_LEAST_SQUARES);
    CLOSE(&r.x, 2, NUMBERS(2, 0), by_precision(t.dtype, 1e-15, 1e-6));
  }
}

DEVICE_TEST(cases, gmres_stagnates_on_a_rotation_unless_it_keeps_two_vectors) {
  FOR_EACH_FORM_IF(strstr(m->name, "gmres"), t, context, dense(2, NUMBERS(0, 1, -1, 0)),
                   NUMBERS(1, 0)) {
    OK(kr_operator_set_symmetry(t.op, KR_GENERAL));
    t.options = "restart=1 precond=none";
    fall_short(context, t, KR_STAGNATED, "a longer restart");
    t.options = "restart=2";
    const result r = solve(context, t);
    CLOSE(&r.x, 2, NUMBERS(0, 1), by_precision(t.dtype, 1e-15, 1e-7));
  }
}

DEVICE_TEST(cases, unsorted_and_repeated_entries_are_sorted_and_summed) {
  matrix *shuffled = matrix_new(3, 3);
  const matrix *a = matrix_t();
  for (int64_t k = 2 * a->count - 1; k >= 0; k--) {
    add(shuffled, a->row[k % a->count], a->col[k % a->count], a->value[k % a->count] / 2);
  }
  FOR_EACH_FORM(t, context, shuffled, t_b) {
    const result r = solve(context, t);
    CLOSE(&r.x, 3, t_x, by_precision(t.dtype, 1e-12, 1e-5));
  }
}

DEVICE_TEST(cases, an_indefinite_preconditioner_is_named_by_the_methods_that_cannot_take_it) {
  const number *sides[] = {NUMBERS(1, 2), NUMBERS(2, 1), NUMBERS(1, 1)};
  for (int k = 0; k < 3; k++) {
    FOR_EACH_FORM_IF(m->takes_preconditioner, t, context, diagonal(2, NUMBERS(1, 1)), sides[k]) {
      t.preconditioner = stored(context, t.dtype, diagonal(2, NUMBERS(1, -1)));
      if (is(m, "minres") || is(m, "cg")) {
        fall_short(context, t, KR_INDEFINITE_PRECONDITIONER,
                   "the preconditioner is not positive definite");
      } else {
        const result r = solve(context, t);
        CLOSE(&r.x, 2, sides[k], by_precision(t.dtype, 1e-8, 1e-5));
      }
    }
  }
}

DEVICE_TEST(cases, a_hermitian_matrix_is_not_taken_for_its_transpose) {
  FOR_EACH_FORM(t, context, dense(2, NUMBERS(2, I, -I, 3)), NUMBERS(1, I)) {
    if (is_complex(t.dtype)) {
      const result r = solve(context, t);
      CLOSE(&r.x, 2, NUMBERS(0.8, 0.6 * I), by_precision(t.dtype, 1e-14, 1e-6));
    }
  }
}

DEVICE_TEST(cases, b_and_x_may_be_one_array) {
  FOR_EACH_FORM(t, context, matrix_t()) {
    const kr_array both = array_of(context, t.dtype, 3, t_b);
    OK(kr_solve(t.op, &both, &both, text_of("method=%s", m->name), NULL));
    CLOSE(&both, 3, t_x, by_precision(t.dtype, 1e-12, 1e-5));
  }
}

DEVICE_TEST(cases, a_matrix_that_is_not_symmetric_is_refused_whatever_it_claims) {
  FOR_EACH_DTYPE(dtype) {
    kr_sparse a = sparse_of(dtype, dense(3, NUMBERS(4, 1, 0, 1, 3, 1, 0, 1.5, 2)));
    for (a.symmetry = KR_GENERAL; a.symmetry <= KR_HERMITIAN; a.symmetry++) {
      const kr_array b = array_of(context, dtype, 3, t_b);
      const kr_array x = array_of(context, dtype, 3, t_x);
      FOR_EACH_METHOD(m) {
        if (!m->takes_general) {
          REFUSED(kr_solve(operator_from(context, &a), &b, &x, text_of("method=%s", m->name), NULL),
                  "A(2,3) = 1 but A(3,2) = 1.5");
        }
      }
      CLOSE(&x, 3, t_x, 0);
    }
  }
}

/* H = Q Q^H with a random complex Q, as only a callback. SciPy's solve through the real
   embedding is reported to reach a mean error of 6.6e-11 on such a system. */
DEVICE_TEST(cases, a_dense_hermitian_callback_is_solved_to_1e_12) {
  enum { N = 100 };
  const number *q = random_numbers(KR_C128, (int64_t)N * N);
  number *h = scratch((size_t)N * N, sizeof *h);
  for (int k = 0; k < N * N * N; k++) {
    h[k / N] += q[k / N / N * N + k % N] * conj(q[k / N % N * N + k % N]);
  }
  const matrix *a = dense(N, h);
  const number *expected = random_numbers(KR_C128, N);
  const result r = solve(context, (task){a, product(a, 0, expected), KR_C128,
                                         callback(context, KR_C128, a), .rtol = 1e-12});
  const number *x = values_of(&r.x);
  double mean_error = 0;
  for (int k = 0; k < N; k++) {
    mean_error += cabs(x[k] - expected[k]) / N;
  }
  cr_assert_leq(mean_error, 6.6e-11, "%g", mean_error);
}
