/* Cycles, limits and what is kept, on the default method. */
#include "tests/support/models.h"
#include "tests/support/solving.h"

DEVICE_TEST(driver, it_goes_on_from_the_true_residual_when_the_recurrence_drifts) {
  const matrix *a = second_difference(400, false);
  number *b = scratch(400, sizeof *b);
  for (int k = 0; k < 400; k++) {
    b[k] = 1 + sin(k);
  }
  const result r = solve(context, (task){a, b, KR_F64, .rtol = 2e-11, .options = "precond=none"});
  cr_assert_geq(r.report.restarts, 1);
}

DEVICE_TEST(driver, an_impossible_tolerance_ends_at_the_limit_of_accuracy) {
  FOR_EACH_DTYPE(dtype) {
    const task t = {random_hermitian(dtype, 100), random_numbers(dtype, 100), dtype, .rtol = 1e-30,
                    .may_move = true};
    const result r = fall_short(context, t, KR_ACCURACY_LIMIT, "larger rtol");
    cr_assert_leq(r.residual, by_precision(dtype, 1e-15, 5e-7));
    cr_assert_lt(r.report.iterations, 1000);
  }
}

/* Here the two products of the check often disagree, and either residual can be exactly zero. */
CPU_TEST(driver, a_residual_at_the_level_of_rounding_is_not_mistaken_for_another_failure) {
  for (int trial = 0; trial < 400; trial++) {
    const kr_dtype dtype = KR_F32 + trial % 2;
    const task t = {dense(2, NUMBERS(3, 1, 1, -7)), random_numbers(dtype, 2), dtype, .rtol = 1e-30};
    const kr_report report = attempt(context, t).report;
    cr_assert(report.outcome == KR_CONVERGED || report.outcome == KR_ACCURACY_LIMIT, "%s",
              report.message);
  }
}

DEVICE_TEST(driver, a_tolerance_of_zero_runs_every_iteration) {
  const task t = {random_hermitian(KR_F64, 100), random_numbers(KR_F64, 100), KR_F64,
                  .options = "rtol=0 max_iterations=777"};
  const result r = fall_short(context, t, KR_MAX_ITERATIONS, "allow more iterations");
  cr_assert(r.report.iterations == 777 && r.residual < 1e-15);
}

DEVICE_TEST(driver, atol_is_a_floor_under_the_tolerance) {
  const kr_array b = array_of(context, KR_F64, 3, NUMBERS(3, 4, 0));
  const kr_array x = array_of(context, KR_F64, 3, NULL);
  kr_report report;
  OK(kr_solve(stored(context, KR_F64, matrix_t()), &b, &x, "rtol=0 atol=5", &report));
  cr_assert(report.iterations == 0 && report.residual_norm == 5 && report.residual == 1);
  CLOSE(&x, 3, NUMBERS(0, 0, 0), 0);
}

DEVICE_TEST(driver, an_inconsistent_system_ends_near_its_least_residual) {
  enum { N = 80 };
  number *b = random_numbers(KR_F64, N);
  number *mean = scratch(N, sizeof *mean);
  for (int k = 0; k < N * N; k++) {
    mean[k / N] += b[k % N] / N;
  }
  const double least =
      distance(N, mean, scratch(N, sizeof(number))) / distance(N, b, scratch(N, sizeof(number)));
  const task t = {second_difference(N, true), b, KR_F64, .options = "precond=none"};
  const result r = fall_short(context, t, KR_INCONSISTENT, "singular");
  cr_assert_float_eq(r.residual, least, 0.01 * least);
  fall_short(context, (task){matrix_new(N, N), b, KR_F64, .may_move = true}, KR_INCONSISTENT,
             "singular");
}

/* On these x grows to 1 / epsilon, where it can be made to fit the rounding of A x. */
/* As for a pressure in a corner, all of whose velocities are fixed. */
DEVICE_TEST(driver, an_empty_row_ends_the_solve_once_it_holds_the_residual) {
  const matrix *rest = grid_laplacian(2, 30, false, 0);
  const int64_t n = rest->rows + 1;
  matrix *a = matrix_new(n, n);
  for (int64_t k = 0; k < rest->count; k++) {
    add(a, rest->row[k], rest->col[k], rest->value[k]);
  }
  number *b = random_numbers(KR_F64, n);
  b[n - 1] = 1e-4;
  const task t = {a, b, KR_F64, .may_move = true};
  const result r = fall_short(context, t, KR_INCONSISTENT, "empty rows");
  cr_assert(r.report.residual_norm <= 1.02e-4 && r.report.iterations < 300, "%s", r.report.message);

  b[n - 1] = 0;
  solve(context, t);
}

DEVICE_TEST(driver, no_inconsistent_system_passes_for_solved) {
  fall_short(context,
             (task){dense(2, NUMBERS(1, 3, 3, 9)), NUMBERS(2, 2), KR_F64, .may_move = true},
             KR_INCONSISTENT, "singular");
  fall_short(context,
             (task){dense(3, NUMBERS(-5, 7, -6, 7, 3, 2, -6, 2, -4)), NUMBERS(-1, 1, 0), KR_F64,
                    .may_move = true},
             KR_INCONSISTENT, "singular");

  /* u u^T leaves at least the part of b that is orthogonal to u. */
  const int trials = strcmp(kr_context_device(context), "cpu") == 0 ? 6000 : 60;
  const char *options[] = {"precond=none", "precond=jacobi", "precond=auto"};
  for (int trial = 0; trial < trials; trial++) {
    const double u[2] = {1 + (double)random_below(4), (double)random_below(9) - 4};
    const double b[2] = {1 + (double)random_below(4), (double)random_below(9) - 4};
    const double least = fabs(u[0] * b[1] - u[1] * b[0]) / hypot(u[0], u[1]) / hypot(b[0], b[1]);
    const task t = {dense(2, NUMBERS(u[0] * u[0], u[0] * u[1], u[0] * u[1], u[1] * u[1])),
                    NUMBERS(b[0], b[1]), KR_F32 + trial % 2, .options = options[trial % 3],
                    .may_move = true};
    const result r = attempt(context, t);
    cr_assert_eq(r.status, least > 0 ? KR_NOT_SOLVED : KR_OK, "trial %d: %s", trial,
                 r.report.message);
  }
}

DEVICE_TEST(driver, a_solution_out_of_range_is_not_blamed_on_the_operator) {
  const task t = {matrix_scaled(1e-200, matrix_t()), NUMBERS(6e200, 10e200, 8e200), KR_F64};
  fall_short(context, t, KR_NOT_FINITE, "x overflowed");
}

DEVICE_TEST(driver, work_before_a_failure_is_kept) {
  host_callback user = {second_difference(1000, false), KR_F64, .nan_at = 100};
  const task t = {user.a, random_numbers(KR_F64, 1000), KR_F64,
                  callback_with(context, &user, KR_SYMMETRIC)};
  cr_assert_lt(fall_short(context, t, KR_NOT_FINITE, "operator").residual, 0.5);

  user = (host_callback){user.a, KR_F64, .fail_at = 300};
  const result r = attempt(context, t);
  cr_assert(r.status == KR_CALLBACK_ERROR && r.report.outcome == KR_FAILED && r.residual < 0.5);
  cr_assert_str_eq(kr_last_error(), "the mesh has no cells");
  cr_assert_str_eq(r.report.message, "the mesh has no cells");
}

DEVICE_TEST(driver, x_is_never_worse_than_the_guess) {
  /* The preconditioner weighs the residual so that the first step raises its 2-norm. */
  const task t = {dense(2, NUMBERS(1, 50, 50, 1)),
                  NUMBERS(1, 0),
                  KR_F64,
                  .guess = NUMBERS(0, 0.001),
                  .preconditioner = stored(context, KR_F64, diagonal(2, NUMBERS(1, 1e-8))),
                  .options = "max_iterations=1"};
  const result r = fall_short(context, t, KR_MAX_ITERATIONS, "limit");
  CLOSE(&r.x, 2, t.guess, 0);
}

DEVICE_TEST(driver, a_false_claim_of_symmetry_never_gives_false_success) {
  const matrix *a = dense(2, NUMBERS(0, 1, -1, 0));
  const result r = attempt(context, (task){a, NUMBERS(1, 0), KR_F64, callback(context, KR_F64, a),
                                           .options = "max_iterations=300"});
  cr_assert(
      r.status == KR_NOT_SOLVED && strstr(r.report.message, "it is not symmetric, as it is said"),
      "%s", r.report.message);
}

CPU_TEST(driver, the_null_context_serves_many_threads_at_once) {
  enum { N = 20000, CALLERS = 4 };
  kr_operator *op = stored(NULL, KR_F64, random_hermitian(KR_F64, N));
  const kr_array b = array_of(NULL, KR_F64, N, random_numbers(KR_F64, N));
  kr_array x[CALLERS];
  kr_status statuses[CALLERS];
  for (int k = 0; k < CALLERS; k++) {
    x[k] = empty_array(NULL, KR_F64, N);
  }
#pragma omp parallel for num_threads(CALLERS)
  for (int k = 0; k < CALLERS; k++) {
    statuses[k] = kr_solve(op, &b, &x[k], NULL, NULL);
  }
  for (int k = 0; k < CALLERS; k++) {
    OK(statuses[k]);
    CLOSE(&x[k], N, values_of(&x[0]), 0);
  }
}
