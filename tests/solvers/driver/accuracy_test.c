/* The estimate of the error, and solves that end at the level of rounding. */
#include "tests/support/models.h"
#include "tests/support/solving.h"

static double error_of(const result *r, const number *expected) {
  return distance(r->x.shape[0], values_of(&r->x), expected);
}

/* With b = A x the residual passes long before x is right. */
DEVICE_TEST(accuracy, every_method_goes_on_until_the_error_passes_and_estimates_it) {
  enum { N = 400 };
  const matrix *a = second_difference(N, false);
  const number *x = random_numbers(KR_F64, N);
  FOR_EACH_METHOD(m) {
    task t = {a,
              product(a, 0, x),
              KR_F64,
              .rtol = 1e-4,
              .method = m->name,
              .options = "precond=none restart=400 convergence=residual"};
    const result plain = solve(context, t);
    cr_assert(error_of(&plain, x) > 0.01 && isnan(plain.report.error_estimate), "%s", m->name);

    t.options = "precond=none restart=400 error_tolerance=1e-6";
    const result r = solve(context, t);
    cr_assert(error_of(&r, x) <= 1e-5 && r.report.error_estimate <= 1e-6, "%s: %g; %s", m->name,
              error_of(&r, x), r.report.message);
  }
}

DEVICE_TEST(accuracy, the_estimate_is_within_a_factor_of_ten) {
  const matrix *a = grid_laplacian(2, 30, false, 0);
  const char *const options[] = {"precond=none",
                                 "precond=amg",
                                 "precond=ic0",
                                 "precision=mixed precond=none",
                                 "method=cg precond=none",
                                 "method=gmres precond=none",
                                 "method=sqmr precond=jacobi"};
  for (size_t k = 0; k < sizeof options / sizeof *options; k++) {
    const number *x = random_numbers(KR_F64, a->rows);
    const result r = solve(context, (task){a, product(a, 0, x), KR_F64, .options = options[k]});
    const double ratio = r.report.error_estimate / error_of(&r, x);
    cr_assert(ratio > 0.1 && ratio < 10, "%s: %g", options[k], ratio);
  }
}

/* MINRES's error lingers while its residual falls, so the estimate is at times too low. */
DEVICE_TEST(accuracy, the_error_itself_meets_each_tolerance_on_a_fine_grid) {
  const matrix *a = grid_laplacian(2, 120, false, 0);
  number *x = scratch(a->rows, sizeof *x);
  for (int64_t k = 0; k < a->rows; k++) {
    x[k] = 1 + sin((double)((k + 1) * (k + 1)));
  }
  for (int k = 0; k < 10; k++) {
    const double tolerance = ldexp(1, -18 - k / 2);
    const double rtol = k % 2 ? tolerance : tolerance / 100;
    const char *options = text_of("precond=none error_tolerance=%g", tolerance);
    const result r =
        solve(context, (task){a, product(a, 0, x), KR_F64, .rtol = rtol, .options = options});
    cr_assert_leq(error_of(&r, x), tolerance, "%s", r.report.message);
  }
}

/* The monitor's residuals would differ after a restart. */
static int record_residual(void *user, const kr_progress *progress) {
  ((double *)user)[progress->iteration] = progress->residual;
  return 0;
}

KERNEL_TEST(accuracy, a_method_that_goes_on_keeps_its_krylov_space) {
  const matrix *a = grid_laplacian(2, 20, false, -0.1);
  const number *b = random_numbers(KR_F64, a->rows);
  const char *const forms[] = {"precond=none", "precond=jacobi", "precond=ic0",
                               "precond=jacobi reductions=one"};
  FOR_EACH_METHOD(m) {
    for (int k = 0; k < (m->takes_preconditioner ? 4 : 1) && strcmp(m->name, "bicgstab") != 0;
         k++) {
      double *stopping = scratch(2000, sizeof *stopping);
      double *straight = scratch(2000, sizeof *straight);
      task t = {a,
                b,
                KR_F64,
                .rtol = 1e-3,
                .options = text_of("%s error_tolerance=1e-7", forms[k]),
                .monitor = record_residual,
                .user = stopping,
                .method = m->name};
      const kr_report report = solve(context, t).report;
      t = (task){a,
                 b,
                 KR_F64,
                 .rtol = 1e-11,
                 .options = text_of("%s convergence=residual", forms[k]),
                 .monitor = record_residual,
                 .user = straight,
                 .method = m->name};
      solve(context, t);
      const int64_t last = report.iterations;
      cr_assert(report.restarts == 0 && report.residual < 1e-6 &&
                    fabs(stopping[last] / straight[last] - 1) < 0.2,
                "%s, %s: %g for %g", m->name, forms[k], stopping[last], straight[last]);
    }
  }
}

DEVICE_TEST(accuracy, each_shift_goes_on_in_the_shared_process) {
  enum { N = 300, COUNT = 3 };
  const kr_complex shifts[COUNT] = {{-1, 0}, {0, 0}, {-0.01, 0}};
  host_callback user = {second_difference(N, false), KR_F64};
  const number *expected = random_numbers(KR_F64, N);
  const kr_array b = array_of(context, KR_F64, N, product(user.a, 0, expected));
  const kr_array x = block_of(context, KR_F64, N, COUNT, NULL);
  kr_solver *solver =
      solver_for(callback_with(context, &user, KR_SYMMETRIC), "rtol=1e-3 error_tolerance=1e-6");
  kr_report report;
  OK(kr_solver_solve_shifts(solver, COUNT, shifts, &b, &x, &report));
  cr_assert_leq(distance(N, column_of(&x, 1), expected), 1e-5);
  cr_assert_leq(user.calls, report.iterations + 60, "%ld for %ld", user.calls, report.iterations);
  for (int k = 0; k < COUNT; k++) {
    OK(kr_solver_get_report(solver, k, &report));
    cr_assert(report.restarts == 0 && report.error_estimate <= 1e-6, "%s", report.message);
  }
}

/* b has a part of 1e-10 along each of these, far under the tolerance. */
DEVICE_TEST(accuracy, tiny_eigenvalues_below_a_gap_are_found) {
  enum { N = 60 };
  number *values = spectrum_of(N, 10, 0, false);
  values[N - 1] = values[N - 2] = 1e-10;
  matrix *neumann = grid_laplacian(2, 15, true, -1e-10);
  const matrix *const matrices[] = {plant(KR_F64, HERMITIAN, N, N, values).a, neumann};
  for (int k = 0; k < 4; k++) {
    const matrix *a = matrices[k / 2];
    number *x = random_numbers(KR_F64, a->rows);
    for (int64_t i = 0; i < a->rows; i++) {
      x[i] += 1;
    }
    const task t = {a, product(a, 0, x), KR_F64, k % 2 ? callback(context, KR_F64, a) : NULL,
                    .may_move = true};
    const result r = solve(context, t);
    cr_assert_leq(error_of(&r, x), 2e-5, "case %d: %g", k, error_of(&r, x));
  }
}

/* The fourth difference, clamped at both ends. For b = 24 the solution is i (i + 1) (n + 1 - i)
   (n + 2 - i), counting from 1, whose elements are so large that their rounding is 1e-7 of b. */
static task beam(int64_t n, number **solution) {
  const double stencil[] = {1, -4, 6, -4, 1};
  matrix *a = matrix_new(n, n);
  number *b = scratch(n, sizeof *b);
  *solution = scratch(n, sizeof **solution);
  for (int64_t i = 0; i < n; i++) {
    for (int64_t j = i > 2 ? i - 2 : 0; j <= i + 2 && j < n; j++) {
      add(a, i, j, stencil[j - i + 2]);
    }
    b[i] = 24 * M_SQRT2;
    (*solution)[i] = M_SQRT2 * (double)((i + 1) * (i + 2) * (n - i) * (n + 1 - i));
  }
  return (task){a, b, KR_F64, .may_move = true};
}

DEVICE_TEST(accuracy, rounding_relaxes_only_the_default_tolerance) {
  number *x = NULL;
  task t = beam(600, &x);
  const result r = solve(context, t);
  cr_assert(r.report.outcome == KR_SOLVED_TO_ROUNDING && r.residual > 1e-8, "%s", r.report.message);
  cr_assert(error_of(&r, x) <= 1e-5 && r.report.attempts == 2, "%s", r.report.message);

  t.rtol = 1e-8;
  const result strict = fall_short(context, t, KR_ACCURACY_LIMIT, "rounding allows no smaller");
  cr_assert(!strstr(strict.report.message, "singular") && !strstr(strict.report.message, "pinv"));
  cr_assert(error_of(&strict, x) <= 1e-5 && strict.report.attempts == 2);
}

/* y = (I / 16 + all ones) x, with each row summed in order in single precision. */
static kr_status sum_long_rows(void *user, const kr_array *x, const kr_array *y) {
  const int64_t n = *(const int64_t *)user;
  const float *in = x->data;
  for (int64_t row = 0; row < n; row++) {
    float sum = in[row] / 16;
    for (int64_t k = 0; k < n; k++) {
      sum += in[(row + k) % n];
    }
    ((float *)y->data)[row] = sum;
  }
  return KR_OK;
}

CPU_TEST(accuracy, the_rounding_of_long_rows_is_measured) {
  int64_t n = 1000;
  number *x = scratch((size_t)n, sizeof *x);
  for (int64_t k = 0; k < n; k++) {
    x[k] = sin(2 * M_PI * (double)k / (double)n); /* whose sum is zero */
  }
  kr_operator *op = NULL;
  OK(kr_operator_callback(context, KR_F32, n, n, KR_SYMMETRIC, sum_long_rows, &n, &op));
  const kr_array b = array_of(context, KR_F32, n, scaled(1.0 / 16, n, x));
  const kr_array found = empty_array(context, KR_F32, n);
  kr_report report;
  OK(kr_solve(keep_operator(op), &b, &found, NULL, &report));
  cr_assert_eq(report.outcome, KR_SOLVED_TO_ROUNDING);
  CLOSE(&found, n, x, 1e-2);
}

/* A block that conducts 10^7 times better floats in a plate. It is at one temperature, and
   all numbers are whole, so b is exact. */
DEVICE_TEST(accuracy, the_estimate_at_rounding_includes_the_smallest_eigenvalue) {
  enum { SIDE = 40, N = SIDE * SIDE };
  matrix *a = grid_laplacian(2, SIDE, false, 0);
  number *x = scratch(N, sizeof *x);
  for (int64_t k = 0; k < N; k++) {
    const bool is_inside = labs(k / SIDE - 20) < 10 && labs(k % SIDE - 20) < 10;
    x[k] = is_inside ? 777 : 770 + (double)random_below(10);
  }
  for (int64_t k = 0; k < N; k++) {
    for (int64_t j = k + 1; j <= k + SIDE; j += SIDE - 1) {
      if (k / SIDE > 10 && k % SIDE > 10 && k / SIDE < 29 && k % SIDE < 29) {
        const double conductance = 3e7 + (double)random_below(30000000);
        add(a, k, k, conductance);
        add(a, j, j, conductance);
        add(a, k, j, -conductance);
        add(a, j, k, -conductance);
      }
    }
  }
  const result r = solve(context, (task){a, product(a, 0, x), KR_F64, .options = "precond=jacobi"});
  const double error = error_of(&r, x);
  cr_assert(error <= 1e-5 && error <= 30 * r.report.error_estimate, "%g; %s", error,
            r.report.message);
}

/* On a clamped beam, each restart gains a digit or two within a few steps, and leaves the error. */
DEVICE_TEST(accuracy, a_short_cycle_does_not_hide_the_error_in_the_slowest_modes) {
  const double stencil[] = {1, -4, 6, -4, 1};
  for (int64_t n = 150; n <= 450; n += 100) {
    matrix *a = matrix_new(n, n);
    for (int64_t k = 0; k < 5 * n; k++) {
      const int64_t col = k / 5 + k % 5 - 2;
      if (col >= 0 && col < n) {
        add(a, k / 5, col, stencil[k % 5]);
      }
    }
    const number *x = random_numbers(KR_F64, n);
    const task t = {a, product(a, 0, x), KR_F64, .may_move = true,
                    .options = "precond=jacobi precision=mixed max_iterations=1000000"};
    const result r = solve(context, t);
    cr_assert_leq(error_of(&r, x), 30 * r.report.error_estimate, "%g: %s", error_of(&r, x),
                  r.report.message);
  }
}

/* b has almost nothing of the last eigenvectors, so no Krylov method sees them. */
DEVICE_TEST(accuracy, a_hilbert_matrix_has_its_error_told_or_is_called_singular) {
  for (int n = 8; n <= 14; n++) {
    matrix *a = matrix_new(n, n);
    number *x = scratch(n, sizeof *x);
    for (int k = 0; k < n * n; k++) {
      const int row = k / n;
      add(a, row, k % n, 1.0 / (row + k % n + 1));
      x[row] = 1;
    }
    const result r = attempt(context, (task){a, product(a, 0, x), KR_F64, .may_move = true});
    const bool is_told = error_of(&r, x) <= 10 * r.report.error_estimate;
    cr_assert(is_told || (n > 11 && strstr(r.report.message, "A is singular")), "%d, off by %g: %s",
              n, error_of(&r, x), r.report.message);
  }
}

/* Factors in single precision leave a tiny residual with a large, smooth error behind it. */
DEVICE_TEST(accuracy, mixed_precision_keeps_its_factors_when_it_goes_on_in_double) {
  for (int n = 300; n <= 900; n += 150) {
    const double stencil[] = {1, -4, 6, -4, 1};
    matrix *a = matrix_new(n, n);
    for (int row = 0; row < n; row++) {
      for (int col = row < 2 ? 0 : row - 2; col <= row + 2 && col < n; col++) {
        add(a, row, col, stencil[col - row + 2] * (1 + 0.1 * (row % 7)) * (1 + 0.1 * (col % 7)));
      }
    }
    const number *x = random_numbers(KR_F64, n);
    const task t = {a, product(a, 0, x), KR_F64, .options = "precision=mixed", .may_move = true};
    const result r = solve(context, t);
    cr_assert_leq(error_of(&r, x), 1e-5, "%d, off by %g: %s", n, error_of(&r, x), r.report.message);
  }
}

DEVICE_TEST(accuracy, a_solve_that_is_cut_short_early_claims_no_digits) {
  const matrix *a = grid_laplacian(2, 60, false, 0);
  const task t = {a, product(a, 0, random_numbers(KR_F64, a->rows)), KR_F64,
                  .options = "precond=none max_iterations=20"};
  cr_assert(isnan(fall_short(context, t, KR_MAX_ITERATIONS, "allow more").report.error_estimate));
}

/* Multigrid reaches the level of rounding, and auto must not then try complete factors. */
DEVICE_TEST(accuracy, auto_builds_nothing_more_at_the_level_of_rounding) {
  const matrix *a = grid_laplacian(2, 200, false, 0);
  const number *b = random_numbers(KR_F64, a->rows);
  const int64_t attempts =
      solve(context, (task){a, b, KR_F64, .rtol = 1e-12, .may_move = true}).report.attempts;
  const task t = {a, b, KR_F64, .rtol = 1e-20, .may_move = true};
  cr_assert_leq(fall_short(context, t, KR_ACCURACY_LIMIT, "rtol").report.attempts, attempts);
}

/* The eigenvalues are 2 and 1e-13, so a rounding of b moves x by about a thousandth. */
DEVICE_TEST(accuracy, it_says_how_many_digits_stand_where_the_data_allow_few) {
  const matrix *a = dense(2, NUMBERS(1, 1 - 1e-13, 1 - 1e-13, 1));
  const number *x = NUMBERS(M_PI, -M_E);
  task t = {a, product(a, 0, x), KR_F64, .may_move = true};
  const result r = solve(context, t);
  cr_assert(strstr(r.report.message, "digits of x stand") && error_of(&r, x) < 0.1 &&
                r.report.error_estimate > 1e-5,
            "%s", r.report.message);
  t.options = "error_tolerance=1e-7";
  fall_short(context, t, KR_ACCURACY_LIMIT, "error_tolerance");
}

DEVICE_TEST(accuracy, a_guess_with_a_small_residual_is_not_taken_on_trust) {
  enum { N = 200 };
  const matrix *a = second_difference(N, false);
  const number *x = random_numbers(KR_F64, N);
  number *guess = scaled(1, N, x);
  for (int i = 0; i < N; i++) {
    guess[i] += 2e-5 * sin(M_PI * (i + 1) / (N + 1));
  }
  const task t = {a, product(a, 0, x), KR_F64, .guess = guess, .may_move = true};
  cr_assert(distance(N, product(a, 0, guess), t.b) < 1e-8 && distance(N, guess, x) > 2e-5);
  const result r = solve(context, t);
  cr_assert_leq(error_of(&r, x), 1e-6);
}

DEVICE_TEST(accuracy, a_failed_solve_has_a_true_residual_and_is_no_worse_than_zero) {
  const char *const options[] = {"", "precond=none", "precond=ldl", "convergence=residual"};
  FOR_EACH_METHOD(m) {
    for (int k = 0; k < (m->takes_preconditioner ? 4 : 1); k++) {
      const task t = {dense(2, NUMBERS(1, -3, -3, 9)),
                      NUMBERS(0.554426155021761, 1.1777811236866156),
                      KR_F64,
                      .options = options[k],
                      .method = m->name,
                      .may_move = true};
      const result r = attempt(context, t);
      cr_assert(r.status == KR_NOT_SOLVED && r.residual <= 1 &&
                    fabs(r.report.residual - r.residual) <= 0.01 * r.residual,
                "%s, %s: %g; %s", m->name, options[k], r.residual, r.report.message);
    }
  }
}

/* A verification that stalls on the part of b in the null space must not follow that into x. */
DEVICE_TEST(accuracy, a_singular_system_that_is_barely_inconsistent_stays_solved) {
  enum { N = 100 };
  const planted p = plant(KR_F64, HERMITIAN, N, N, spectrum_of(N, 100, 3, false));
  const number *x = product(p.a, 0, random_numbers(KR_F64, N));
  number *b = product(p.a, 0, x);
  const double size = norm_of(N, b);
  for (int i = 0; i < N; i++) {
    b[i] += 1e-10 * size * random_number(KR_F64);
  }
  const char *const solving[] = {"minres", "cg", "gmres"};
  for (int k = 0; k < 3; k++) {
    const result r =
        solve(context, (task){p.a, b, KR_F64, .options = "precond=none", .method = solving[k]});
    cr_assert_leq(error_of(&r, x), 1e-4, "%s: %g", solving[k], error_of(&r, x));
  }
}

CPU_TEST(accuracy, a_reused_solver_calls_a_callback_twice_beyond_its_iterations) {
  host_callback user = {grid_laplacian(2, 20, false, 0), KR_F64};
  const int64_t n = user.a->rows;
  const kr_array x = empty_array(context, KR_F64, n);
  kr_solver *solver = solver_for(callback_with(context, &user, KR_SYMMETRIC), "rtol=1e-2");
  for (int k = 0; k < 4; k++) {
    const kr_array b = array_of(context, KR_F64, n, random_numbers(KR_F64, n));
    kr_report report;
    user.calls = 0;
    OK(kr_solver_set_shift(solver, k == 3 ? -0.1 : 0, 0));
    OK(kr_solver_set_preconditioner(
        solver,
        k == 2 ? stored(context, KR_F64, diagonal(n, spectrum_of(n, 1.1, 0, false))) : NULL));
    OK(kr_solver_solve(solver, &b, &x, &report));
    cr_assert_leq(user.calls - report.iterations, k == 0 ? 6 : 2, "solve %d: %ld", k, user.calls);
  }
}

DEVICE_TEST(accuracy, a_hint_that_nothing_used_is_named) {
  const matrix *a = grid_laplacian(2, 6, false, 0);
  const kr_array smooth = array_of(context, KR_F64, a->rows, spectrum_of(a->rows, 1, 0, false));
  task t = {a, random_numbers(KR_F64, a->rows), KR_F64, .options = "precond=ic",
            .hints = &(kr_hints){.near_null = &smooth}};
  const kr_report report = solve(context, t).report;
  cr_assert_str_eq(report.unused_hints, "near_null");
  cr_assert(strstr(report.message, "nothing used the hint near_null"));
  t.options = "precond=amg";
  cr_assert_str_empty(solve(context, t).report.unused_hints);
}
