/* The pseudoinverse, damping, and null spaces that the caller gives. */
#include "tests/support/solving.h"

static const char *const routes[] = {"minres", "minres_qlp", "lsmr"};

DEVICE_TEST(pinv, it_gives_the_pseudoinverse_of_a_rank_deficient_indefinite_matrix) {
  enum { N = 40 };
  for (int trial = 0; trial < 24; trial++) {
    const kr_dtype dtype = KR_F32 + trial % 4;
    const bool is_consistent = trial >= 12;
    const planted p =
        plant(dtype, HERMITIAN, N, N,
              spectrum_of(N, by_precision(dtype, 300, 10), 1 + random_below(15), true));
    const number *given = random_numbers(dtype, N);
    const task t = {p.a,
                    is_consistent ? product(p.a, 0, given) : given,
                    dtype,
                    trial % 5 ? NULL : callback(context, dtype, p.a),
                    .rtol = by_precision(dtype, 1e-10, 1e-5),
                    .options = "pinv=true",
                    .method = routes[trial % 3]};
    const result r = solve(context, t);
    cr_assert_eq(r.report.outcome, is_consistent ? KR_CONVERGED : KR_LEAST_SQUARES);
    cr_assert_str_eq(r.report.precond, "none");
    CLOSE(&r.x, N, product(p.inverse, 0, t.b), by_precision(dtype, 1e-6, 1e-3));
  }
}

/* Long enough for checks to interrupt both of its solves. x has a mean of zero and, by summing the
   equations, differences that are the partial sums of b less its mean. */
DEVICE_TEST(pinv, it_solves_a_neumann_problem) {
  enum { N = 400 };
  const number *b = random_numbers(KR_F64, N);
  number x[N] = {0};
  number mean = 0;
  for (int i = 0; i < N; i++) {
    mean += b[i] / N;
  }
  number flux = 0;
  number x_mean = 0;
  for (int i = 1; i < N; i++) {
    flux += b[i - 1] - mean;
    x[i] = x[i - 1] - flux;
    x_mean += x[i] / N;
  }
  for (int i = 0; i < N; i++) {
    x[i] -= x_mean;
  }
  for (int k = 0; k < 2; k++) {
    const result r = solve(context, (task){second_difference(N, true), b, KR_F64, .rtol = 1e-10,
                                           .options = "pinv=true", .method = routes[k]});
    CLOSE(&r.x, N, x, 1e-6);
  }
}

DEVICE_TEST(pinv, with_a_guess_it_gives_the_nearest_solution) {
  enum { N = 20 };
  for (int k = 0; k < 3; k++) {
    const planted p = plant(KR_C128, HERMITIAN, N, N, spectrum_of(N, 10, 5, true));
    task t = {p.a,
              random_numbers(KR_C128, N),
              KR_C128,
              .guess = random_numbers(KR_C128, N),
              .rtol = 1e-10,
              .options = "pinv=true",
              .method = routes[k]};
    number *x = product(p.inverse, 0, t.b);
    const number *seen = product(p.inverse, 0, product(p.a, 0, t.guess));
    for (int i = 0; i < N; i++) {
      x[i] += t.guess[i] - seen[i];
    }
    result r = solve(context, t);
    CLOSE(&r.x, N, x, 1e-6);

    t.guess = x;
    r = solve(context, t);
    cr_assert_eq(r.report.iterations, 0);
    CLOSE(&r.x, N, x, 0);
  }
}

DEVICE_TEST(pinv, a_b_that_is_all_null_gives_zero) {
  for (int k = 0; k < 3; k++) {
    const task tasks[] = {{second_difference(3, true), NUMBERS(1, 1, 1), KR_F64},
                          {matrix_new(3, 3), NUMBERS(1, 2, 3), KR_F64},
                          {matrix_t(), NUMBERS(1, -1, -1), KR_F64, .shift = 3}};
    for (int i = 0; i < 3; i++) {
      task t = tasks[i];
      t.options = "pinv=true";
      t.method = routes[k];
      const result r = solve(context, t);
      CLOSE(&r.x, 3, NUMBERS(0, 0, 0), 0);
    }
  }
}

DEVICE_TEST(pinv, scale_does_not_matter) {
  enum { N = 12 };
  FOR_EACH_DTYPE(dtype) {
    const double extreme = by_precision(dtype, 1e150, 1e15);
    const planted p = plant(dtype, HERMITIAN, N, N, spectrum_of(N, 4, 3, true));
    const number *b = random_numbers(dtype, N);
    for (int k = 0; k < 3 * 9; k++) {
      const double of_a = pow(extreme, k % 3 - 1);
      const double of_b = pow(extreme, (int)(k / 3) % 3 - 1);
      const task t = {matrix_scaled(of_a, p.a), scaled(of_b, N, b), dtype, .options = "pinv=true",
                      .method = routes[k / 9]};
      const result r = solve(context, t);
      CLOSE(&r.x, N, scaled(of_b / of_a, N, product(p.inverse, 0, b)),
            by_precision(dtype, 1e-6, 1e-3));
    }
  }
}

DEVICE_TEST(pinv, an_impossible_tolerance_ends_at_rounding_and_too_few_iterations_fall_short) {
  enum { N = 30 };
  const planted p = plant(KR_F64, HERMITIAN, N, N, spectrum_of(N, 100, 4, true));
  for (int k = 0; k < 3; k++) {
    task t = {p.a,           random_numbers(KR_F64, N), KR_F64,
              .rtol = 1e-30, .options = "pinv=true",    .method = routes[k]};
    const result r = solve(context, t);
    cr_assert(r.report.outcome == KR_LEAST_SQUARES && r.report.normal_residual < 1e-13);
    CLOSE(&r.x, N, product(p.inverse, 0, t.b), 1e-7);
    t.options = "pinv=true max_iterations=10";
    fall_short(context, t, KR_MAX_ITERATIONS, "allow more iterations");
  }
}

DEVICE_TEST(pinv, it_resolves_a_small_singular_value_that_has_little_of_b) {
  const result r = solve(context, (task){diagonal(3, NUMBERS(1, 1e-6, 0)), NUMBERS(1, 1e-3, 1),
                                         KR_F64, .options = "pinv=true"});
  CLOSE(&r.x, 3, NUMBERS(1, 1000, 0), 1e-6);
}

/* The norm of A is nearly 4. */
DEVICE_TEST(pinv, the_message_gives_the_cut_off) {
  const task t = {second_difference(50, true), random_numbers(KR_F64, 50), KR_F64,
                  .options = "pinv=true"};
  const kr_report report = solve(context, t).report;
  cr_assert(strstr(report.message, "if singular values under about 4e-08 are zero"), "%s",
            report.message);
}

/* The check applies the adjoint that it is given, so it would pass an x that is no solution. */
DEVICE_TEST(pinv, a_false_symmetry_or_adjoint_is_refused) {
  const matrix *a = dense(2, NUMBERS(-1, 1, 3, -3));
  task t = {a,
            NUMBERS(1, 0),
            KR_F64,
            callback(context, KR_F64, a),
            .guess = NUMBERS(7, 7),
            .options = "pinv=true"};
  const kr_array b = array_of(context, KR_F64, 2, t.b);
  const kr_array x = array_of(context, KR_F64, 2, t.guess);
  REFUSED(kr_solve(t.op, &b, &x, t.options, NULL), "it is not symmetric");
  host_callback user = {a, KR_F64};
  t.op = with_adjoint(callback_with(context, &user, KR_GENERAL), &user, matrix_new(2, 2));
  REFUSED(kr_solve(t.op, &b, &x, t.options, NULL), "its adjoint is wrong");
  CLOSE(&x, 2, t.guess, 0);
}

KERNEL_TEST(lsmr, it_gives_the_shortest_least_squares_solution_for_any_shape_and_rank) {
  const int shapes[][3] = {{45, 20, 0}, {20, 45, 0}, {45, 20, 6}, {20, 45, 6},
                           {25, 25, 6}, {7, 1, 0},   {1, 7, 0}};
  FOR_EACH_DTYPE(dtype) {
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
      const int rows = shapes[k][0];
      const int cols = shapes[k][1];
      const planted p = plant(dtype, GENERAL, rows, cols,
                              spectrum_of(rows < cols ? rows : cols, 10, shapes[k][2], false));
      const task t = {p.a, random_numbers(dtype, rows), dtype,
                      k % 2 ? general_callback(context, dtype, p.a) : NULL,
                      .options = rows == cols ? "pinv=true" : NULL};
      const result r = solve(context, t);
      cr_assert_eq(r.report.outcome,
                   rows < cols && shapes[k][2] == 0 ? KR_CONVERGED : KR_LEAST_SQUARES);
      CLOSE(&r.x, cols, product(p.inverse, 0, t.b), by_precision(dtype, 1e-6, 1e-3));
    }
  }
}

DEVICE_TEST(lsmr, a_matrix_with_no_rows_or_no_columns_gives_zero) {
  cr_assert_eq(solve(context, (task){matrix_new(3, 0), NUMBERS(1, 2, 3), KR_F64}).report.outcome,
               KR_LEAST_SQUARES);
  const result r = solve(context, (task){matrix_new(0, 2), NUMBERS(0), KR_F64});
  CLOSE(&r.x, 2, NUMBERS(0, 0), 0);
}

/* The damped solution has (A^H A + lambda^2 I) x = A^H b, with or without a guess, to within
   rtol ||[A; lambda I]|| ||r||. Here ||A|| is 1, and ||r|| is at most ||b||. */
DEVICE_TEST(lsmr, damping_gives_the_solution_of_its_normal_equations) {
  FOR_EACH_DTYPE(dtype) {
    for (int k = 0; k < 8; k++) {
      const int rows = k % 2 ? 15 : 30;
      const double size = k < 4 ? 1 : pow(by_precision(dtype, 1e150, 1e15), k < 6 ? -1 : 1);
      const matrix *a =
          plant(dtype, GENERAL, rows, 20, spectrum_of(k % 2 ? 15 : 20, 1e4, 2, false)).a;
      const task t = {matrix_scaled(size, a), scaled(1 / size, rows, random_numbers(dtype, rows)),
                      dtype, .guess = k / 2 == 1 ? random_numbers(dtype, 20) : NULL,
                      .options = text_of("damping=%g", 0.25 * size)};
      const result r = solve(context, t);
      const number *x = scaled(size * size, 20, values_of(&r.x));
      number *left = product(adjoint_of(a), 0, product(a, 0, x));
      for (int i = 0; i < 20; i++) {
        left[i] += x[i] / 16;
      }
      cr_assert_eq(r.report.outcome, KR_LEAST_SQUARES);
      const number *b = scaled(size, rows, t.b);
      const number *right = product(adjoint_of(a), 0, b);
      cr_assert_leq(distance(20, left, right) * norm_of(20, right),
                    by_precision(dtype, 1e-8, 1e-5) * hypot(1, 0.25) * norm_of(rows, b));
    }
  }
}

/* Two paths of N / 2 nodes, whose edges have weights that vary, so that Jacobi has an effect. */
static matrix *two_paths(int n) {
  matrix *a = matrix_new(n, n);
  for (int i = 1; i < n; i++) {
    const double weight = i == n / 2 ? 0 : 1 + i % 7;
    add(a, i, i, weight);
    add(a, i - 1, i - 1, weight);
    add_hermitian(a, i, i - 1, -weight);
  }
  return a;
}

DEVICE_TEST(null_space, it_is_taken_out_of_b_and_x_with_any_method_and_preconditioner) {
  enum { N = 20 };
  const matrix *a = two_paths(N);
  number vectors[2 * N]; /* not orthogonal */
  for (int64_t i = 0; i < N; i++) {
    vectors[2 * i] = 3;
    vectors[2 * i + 1] = i < N / 2;
  }
  FOR_EACH_METHOD(m) {
    FOR_EACH_DTYPE(dtype) {
      const number *x = product(a, 0, random_numbers(dtype, N));
      number *b = product(a, 0, x);
      for (int i = 0; i < N / 2; i++) {
        b[i] += 20;
      }
      const kr_array given = block_of(NULL, is_single(dtype) ? KR_F32 : KR_F64, N, 2, vectors);
      const kr_array b_array = array_of(context, dtype, N, b);
      for (int path = 0; path < (m->takes_preconditioner ? 3 : 1); path++) {
        kr_solver *solver = solver_for(
            stored(context, dtype, a),
            text_of("method=%s precond=%s guess=true", m->name, path == 1 ? "jacobi" : "none"));
        OK(kr_solver_set_preconditioner(
            solver,
            path == 2 ? stored(context, dtype, diagonal(N, spectrum_of(N, 5, 0, false))) : NULL));
        OK(kr_solver_set_null_space(solver, &given));
        const kr_array x_array = array_of(context, dtype, N, random_numbers(dtype, N));
        kr_report report;
        OK(kr_solver_solve(solver, &b_array, &x_array, &report));
        CLOSE(&x_array, N, x, by_precision(dtype, 1e-6, 2e-3));
        CLOSE(&b_array, N, b, 1e-7);
        cr_assert_float_eq(report.removed, 20 * sqrt(N / 2.0) / norm_of(N, b), 1e-6);
        cr_assert(strstr(report.message, "of b removed"));
      }
    }
  }
}

/* (A + 1e-12 I)^-1 is all but exact, and magnifies the null space by 1e12. */
DEVICE_TEST(null_space, a_preconditioner_may_magnify_it) {
  enum { N = 16 };
  number values[N];
  matrix *a = matrix_new(N, N);
  matrix *m = matrix_new(N, N);
  for (int i = 0; i < N; i++) {
    for (int j = 0; j <= i; j++) {
      const double centring = (i == j) - 1.0 / N;
      add_hermitian(a, i, j, centring);
      add_hermitian(m, i, j, centring + 1e12 / N);
    }
    values[i] = 1;
  }
  kr_solver *solver = solver_for(stored(context, KR_F64, a), NULL);
  const kr_array ones = array_of(context, KR_F64, N, values);
  const number *b = random_numbers(KR_F64, N);
  const kr_array b_array = array_of(context, KR_F64, N, b);
  const kr_array x = empty_array(context, KR_F64, N);
  OK(kr_solver_set_null_space(solver, &ones));
  OK(kr_solver_set_preconditioner(solver, stored(context, KR_F64, m)));
  OK(kr_solver_solve(solver, &b_array, &x, NULL));
  CLOSE(&x, N, product(a, 0, b), 1e-8);
}

DEVICE_TEST(null_space, one_that_is_wrong_is_named) {
  kr_solver *solver = solver_for(stored(context, KR_F64, second_difference(3, true)), NULL);
  const kr_array b = array_of(context, KR_F64, 3, NUMBERS(1, 5, 2));
  const kr_array x = empty_array(context, KR_F64, 3);
  const kr_array ones = array_of(context, KR_F64, 3, NUMBERS(1, 1, 1));
  const kr_array wrong = array_of(context, KR_F64, 3, NUMBERS(1, 1, 2));
  const kr_array flat = array_of(context, KR_F64, 6, NUMBERS(1, 2, 1, 2, 1, 2));
  const kr_array dependent = block_of(context, KR_F64, 3, 2, values_of(&flat));
  OK(kr_solver_set_null_space(solver, &wrong));
  REFUSED(kr_solver_solve(solver, &b, &x, NULL), "is not a null vector");
  fill(&wrong, NUMBERS(1, 1, 1 + 1e-6));
  OK(kr_solver_set_null_space(solver, &wrong));
  FAILS(kr_solver_solve(solver, &b, &x, NULL), KR_NOT_SOLVED, "is not a null vector");

  OK(kr_solver_set_null_space(solver, &ones));
  REFUSED(kr_solver_set_null_space(solver, &dependent),
          "vector 1 (counting from 0) is nearly a combination");
  REFUSED(kr_solver_set_null_space(solver, &flat), "it needs 3 elements");
  OK(kr_solver_solve(solver, &b, &x, NULL));
  OK(kr_solver_solve(solver, &ones, &x, NULL));
  CLOSE(&x, 3, NUMBERS(0, 0, 0), 1e-15);

  OK(kr_solver_set_null_space(solver, NULL));
  FAILS(kr_solver_solve(solver, &b, &x, NULL), KR_NOT_SOLVED, "ask for pinv");
}
