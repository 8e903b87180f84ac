#include "tests/support/solving.h"

/* The inverse of the absolute diagonal. */
static matrix *jacobi_of(const matrix *a) {
  number *weights = scratch(a->rows, sizeof *weights);
  for (int64_t k = 0; k < a->count; k++) {
    if (a->row[k] == a->col[k]) {
      weights[a->row[k]] = 1 / cabs(a->value[k]);
    }
  }
  return diagonal(a->rows, weights);
}

/* The ways through the passes: a matrix or a callback, with no preconditioner, Jacobi or an
   operator. */
enum { PATHS = 5 };

static task along_path(kr_context *context, int path, task t) {
  t.op = stored(context, t.dtype, t.a);
  t.options = path == 1 ? "precond=jacobi" : "precond=none";
  if (path == 2 || path == 4) {
    t.preconditioner = stored(context, t.dtype, jacobi_of(t.a));
  }
  if (path >= 3) {
    t.op = wrapped(context, t.op);
  }
  return t;
}

KERNEL_TEST(minres, every_path_finds_a_known_solution_with_a_shift_and_a_guess) {
  const int64_t sizes[] = {5, 333, 1500};
  FOR_EACH_DTYPE(dtype) {
    for (int k = 0; k < 3 * PATHS; k++) {
      const int64_t n = sizes[k / PATHS];
      const matrix *a = random_hermitian(dtype, n);
      const number *x = random_numbers(dtype, n);
      const number shift = k % 2 ? 1.5 : 0;
      const task t = {a, product(a, shift, x), dtype, .shift = shift,
                      .guess = k % 3 ? NULL : random_numbers(dtype, n)};
      const result r = solve(context, along_path(context, k % PATHS, t));
      CLOSE(&r.x, n, x, by_precision(dtype, 1e-6, 1e-3));
      cr_assert_eq(r.report.restarts, 0);
    }
  }
}

/* Several rows for each of a GPU's threads. */
CUDA_TEST(minres, every_path_solves_a_system_that_fills_the_device) {
  enum { N = 300000 };
  const kr_dtype dtypes[] = {KR_F32, KR_C128};
  for (int k = 0; k < 2; k++) {
    const task t = {random_hermitian(dtypes[k], N), random_numbers(dtypes[k], N), dtypes[k],
                    .rtol = 1e-4};
    for (int path = 0; path < PATHS; path++) {
      cr_assert_eq(solve(context, along_path(context, path, t)).report.restarts, 0);
    }
  }
}

KERNEL_TEST(minres, it_takes_as_many_iterations_as_there_are_distinct_eigenvalues) {
  const double eigenvalues[] = {-7, -2, 1, 3, 4, 9};
  number values[600];
  for (int k = 0; k < 600; k++) {
    values[k] = eigenvalues[k % 6];
  }
  FOR_EACH_DTYPE(dtype) {
    const task t = {diagonal(600, values), random_numbers(dtype, 600), dtype,
                    .options = "precond=none"};
    cr_assert_eq(solve(context, t).report.iterations, 6);
  }
}

DEVICE_TEST(minres, the_first_iterate_has_the_least_residual_along_b) {
  /* T t = (34, 44, 26), so the best multiple of t is t . Tt / |Tt|^2 = 852 / 3768. */
  const task t = {matrix_t(), NUMBERS(6, 10, 8), KR_F64,
                  .options = "precond=none max_iterations=1"};
  const result r = fall_short(context, t, KR_MAX_ITERATIONS, "after 1 iteration;");
  CLOSE(&r.x, 3, scaled(852.0 / 3768, 3, t.b), 1e-15);
}

DEVICE_TEST(minres, a_hermitian_solve_is_that_of_its_real_embedding) {
  enum { N = 150 };
  const matrix *h = random_hermitian(KR_C128, N);
  const number *b = random_numbers(KR_C128, N);
  matrix *doubled = matrix_new(2L * N, 2L * N);
  number *stacked = scratch(2L * N, sizeof *stacked);
  for (int64_t k = 0; k < h->count; k++) {
    add(doubled, h->row[k], h->col[k], creal(h->value[k]));
    add(doubled, h->row[k], h->col[k] + N, -cimag(h->value[k]));
    add(doubled, h->row[k] + N, h->col[k], cimag(h->value[k]));
    add(doubled, h->row[k] + N, h->col[k] + N, creal(h->value[k]));
  }
  for (int k = 0; k < N; k++) {
    stacked[k] = creal(b[k]);
    stacked[k + N] = cimag(b[k]);
  }
  const char *options = "precond=none max_iterations=15";
  const result complex_solve = attempt(context, (task){h, b, KR_C128, .options = options});
  const result real_solve = attempt(context, (task){doubled, stacked, KR_F64, .options = options});
  number *x = values_of(&real_solve.x);
  for (int k = 0; k < N; k++) {
    x[k] += I * x[k + N];
  }
  CLOSE(&complex_solve.x, N, x, 1e-12);
}

ACCELERATOR_TEST(minres, the_loop_on_the_device_agrees_with_the_one_on_the_host) {
  kr_context *host_driven = sibling_of(context);
  drive_from_host(host_driven);
  FOR_EACH_DTYPE(dtype) {
    const task t = {random_hermitian(dtype, 2000), random_numbers(dtype, 2000), dtype};
    for (int path = 0; path < PATHS; path++) {
      task ours = along_path(context, path, t);
      task theirs = along_path(host_driven, path, t);
      ours.options = theirs.options =
          path == 1 ? "precond=jacobi max_iterations=4" : "precond=none max_iterations=4";
      const result expected = attempt(host_driven, theirs);
      const result r = attempt(context, ours);
      cr_assert(r.report.iterations == 4 && expected.report.iterations == 4);
      CLOSE(&r.x, 2000, values_of(&expected.x), by_precision(dtype, 1e-13, 1e-5));
    }
  }
}

ACCELERATOR_TEST(minres, the_length_of_bursts_changes_no_bit) {
  const task base = {second_difference(700, false), random_numbers(KR_F64, 700), KR_F64,
                     .shift = 0.3};
  for (int path = 0; path < PATHS; path++) {
    task t = along_path(context, path, base);
    const result expected = solve(context, t);
    const char *bursts[][2] = {{"precond=none burst=1", "precond=jacobi burst=1"},
                               {"precond=none burst=77", "precond=jacobi burst=77"}};
    for (int k = 0; k < 2; k++) {
      t.options = bursts[k][path == 1];
      const result r = solve(context, t);
      cr_assert_eq(r.report.iterations, expected.report.iterations);
      CLOSE(&r.x, 700, values_of(&expected.x), 0);
    }
  }
}

DEVICE_TEST(minres, a_callback_is_called_only_a_few_times_past_convergence) {
  host_callback user = {random_hermitian(KR_F64, 400), KR_F64};
  task t = {user.a, random_numbers(KR_F64, 400), KR_F64,
            callback_with(context, &user, KR_SYMMETRIC), .options = "convergence=residual"};
  result r = solve(context, t);
  cr_assert_gt(r.report.iterations, 100);
  cr_assert_leq(user.calls, r.report.iterations + 8, "%ld calls in %ld", user.calls,
                r.report.iterations);

  /* The error test probes the rows' sizes, and this dense operator is checked at three depths. */
  user.calls = 0;
  t.options = NULL;
  r = solve(context, t);
  cr_assert_leq(user.calls, r.report.iterations + 4 + 3 * 8L, "%ld calls in %ld", user.calls,
                r.report.iterations);
}

DEVICE_TEST(minres, a_real_operator_takes_a_complex_b) {
  const matrix *a = random_hermitian(KR_F64, 101);
  const number *x = random_numbers(KR_C128, 101);
  for (kr_dtype real = KR_F32; real <= KR_F64; real++) {
    for (int path = 0; path < PATHS; path++) {
      task t = along_path(context, path, (task){a, product(a, 0, x), real});
      t.dtype = is_single(real) ? KR_C64 : KR_C128;
      const result r = solve(context, t);
      CLOSE(&r.x, 101, x, by_precision(real, 1e-6, 1e-3));
    }
  }
}

KERNEL_TEST(minres, the_shift_may_be_complex) {
  FOR_EACH_DTYPE(dtype) {
    const kr_dtype vectors = is_single(dtype) ? KR_C64 : KR_C128;
    const matrix *a = random_hermitian(dtype, 300);
    const number *x = random_numbers(vectors, 300);
    const number shift = 20 - 8 * I; /* inside the spectrum, but for its imaginary part */
    const result r =
        solve(context, (task){a, product(a, shift, x), vectors, stored(context, dtype, a),
                              .shift = shift, .options = "precond=none"});
    CLOSE(&r.x, 300, x, by_precision(dtype, 1e-6, 1e-3));
    cr_assert_eq(r.report.restarts, 0);
  }
}

DEVICE_TEST(minres, a_consistent_singular_system_gets_its_shortest_solution) {
  const matrix *a = second_difference(60, true);
  number *x = random_numbers(KR_F64, 60);
  for (int k = 0; k < 30; k++) {
    x[30 + k] = -x[k]; /* orthogonal to the constants */
  }
  const result r =
      solve(context, (task){a, product(a, 0, x), KR_F64, .rtol = 1e-12, .options = "precond=none"});
  CLOSE(&r.x, 60, x, 1e-9);
}
