/* The preconditioners of operators that have no sparse matrix. */
#include "linalg/operator/operator.h"
#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

static number *elements_by_rows(const matrix *a) {
  number *elements = scratch(a->rows * a->cols, sizeof *elements);
  for (int64_t k = 0; k < a->count; k++) {
    elements[a->row[k] * a->cols + a->col[k]] += a->value[k];
  }
  return elements;
}

static kr_operator *dense_operator(kr_context *context, kr_dtype dtype, const matrix *a) {
  const kr_array array = block_of(NULL, dtype, a->rows, a->cols, elements_by_rows(a));
  kr_operator *op = NULL;
  OK(kr_operator_dense(context, &array, KR_GENERAL, &op));
  return keep_operator(op);
}

static result solve_for_known(kr_context *context, task t) {
  const number *x = random_numbers(t.dtype, t.a->rows);
  t.b = product(t.a, t.shift, x);
  const result r = solve(context, t);
  CLOSE(&r.x, t.a->rows, x, by_precision(t.dtype, 1e-5, 1e-2));
  return r;
}

/* The covariance of random points in a square, with this noise. */
static const matrix *gaussian_process(kr_dtype dtype, int64_t n, double noise) {
  const number *points = random_numbers(KR_C128, n);
  matrix *a = matrix_new(n, n);
  for (int64_t k = 0; k < n * n; k++) {
    const double distance = cabs(points[k / n] - points[k % n]);
    add(a, k / n, k % n, exp(-2 * distance * distance) + (k / n == k % n ? noise : 0));
  }
  return in_dtype(dtype, a);
}

DEVICE_TEST(nystrom, it_leaves_few_iterations_however_the_noise_is_given) {
  FOR_EACH_DTYPE(dtype) {
    const double noise = by_precision(dtype, 1e-4, 0.05);
    for (int is_shifted = 0; is_shifted < 2; is_shifted++) {
      const double factor = is_shifted ? 1 : -by_precision(dtype, 1e120, 1e10);
      const matrix *a = matrix_scaled(factor, gaussian_process(dtype, 250, is_shifted ? 0 : noise));
      const result r = solve_for_known(
          context, (task){a, .dtype = dtype, dense_operator(context, dtype, a),
                          .shift = is_shifted ? -noise : 0, .options = "precond=nystrom"});
      cr_assert(r.report.iterations <= 15 && r.last.precond.entries <= 150 * a->rows, "%d, %d",
                (int)r.report.iterations, (int)r.last.precond.entries);
    }
  }
}

DEVICE_TEST(nystrom, auto_takes_it_for_a_callback_s_gaussian_process) {
  const matrix *a = gaussian_process(KR_F64, 600, 1e-4);
  const result r = solve_for_known(
      context, (task){a, .dtype = KR_F64, callback(context, KR_F64, a), .may_move = true});
  cr_assert(strcmp(r.report.precond, "nystrom") == 0 && r.report.iterations < 40, "%s",
            r.report.message);
}

DEVICE_TEST(nystrom, it_copes_with_few_rows_an_exact_rank_and_a_limit) {
  for (int64_t n = 1; n <= 70; n = 2 * n + 3) {
    number *spectrum = spectrum_of(n, 1, 0, false);
    spectrum[0] = spectrum[n / 2] = 1e6;
    const matrix *a = plant(KR_F64, HERMITIAN, n, n, spectrum).a;
    const task t = {a, .dtype = KR_F64, callback(context, KR_F64, a), .options = "precond=nystrom"};
    cr_assert_leq(solve_for_known(context, t).report.iterations, 6);
  }
  const matrix *a = gaussian_process(KR_F64, 200, 1e-2);
  const result r =
      solve_for_known(context, (task){a, .dtype = KR_F64, .options = "precond=nystrom rank=16"});
  cr_assert_eq(r.last.precond.entries, 32 * a->rows);
  REFUSED(kr_operator_preconditioner(stored(context, KR_F64, grid_laplacian(2, 9, false, 3)),
                                     "precond=nystrom", NULL, &(kr_operator *){NULL}),
          "eigenvalues of both signs");
}

CPU_TEST(nystrom, auto_goes_without_it_for_one_outlier_or_an_indefinite_operator) {
  for (int is_indefinite = 0; is_indefinite < 2; is_indefinite++) {
    matrix *a = is_indefinite ? grid_laplacian(2, 20, false, 3.9) : second_difference(400, false);
    for (int64_t k = 0; !is_indefinite && k < a->rows * a->rows; k++) {
      add(a, k / a->rows, k % a->rows, 3);
    }
    const result r = solve_for_known(
        context, (task){a, .dtype = KR_F64, callback(context, KR_F64, a), .may_move = true});
    cr_assert_str_eq(r.report.precond, "none");
  }
}

/* The convolution of a grid of `rows` by `cols` with a kernel of 2 reach + 1 points along each axis
   that is longer than 1. */
typedef struct toeplitz {
  int64_t rows, cols, reach;
  number (*kernel)(double down, double across);
  kr_convolution_mode mode;
  kr_symmetry symmetry;
} toeplitz;

static task toeplitz_task(kr_context *context, kr_dtype dtype, toeplitz t) {
  const int64_t reach[] = {t.rows > 1 ? t.reach : 0, t.reach};
  const int64_t width = 2 * reach[1] + 1;
  const int64_t count = (2 * reach[0] + 1) * width;
  number *weights = scratch(count, sizeof *weights);
  matrix *a = matrix_new(t.rows * t.cols, t.rows * t.cols);
  for (int64_t k = 0; k < count; k++) {
    const int64_t steps[] = {k / width - reach[0], k % width - reach[1]};
    weights[k] = t.kernel((double)steps[0], (double)steps[1]);
    for (int64_t row = 0; row < a->rows; row++) {
      const int64_t from[] = {row / t.cols - steps[0], row % t.cols - steps[1]};
      if (t.mode == KR_CONVOLVE_PERIODIC ||
          (from[0] >= 0 && from[0] < t.rows && from[1] >= 0 && from[1] < t.cols)) {
        add(a, row, (from[0] + t.rows) % t.rows * t.cols + (from[1] + t.cols) % t.cols, weights[k]);
      }
    }
  }
  const kr_array kernel = block_of(NULL, dtype, 2 * reach[0] + 1, width, weights);
  kr_operator *op = NULL;
  OK(kr_operator_convolution(context, &kernel, t.mode, KR_ROUTE_AUTO, SHAPE(t.rows, t.cols),
                             t.symmetry, &op));
  return (task){a, .dtype = dtype, keep_operator(op), .options = "precond=circulant"};
}

static number laplacian(double down, double across) {
  return across == 0 ? 2 : -1 + down;
}

static number bell(double down, double across) {
  return exp(-(down * down + across * across) / 8) + (down == 0 && across == 0 ? 0.01 : 0);
}

static number twisted(double down, double across) {
  return cexp(I * across - fabs(across) / 30 + down);
}

static number lopsided(double down, double across) {
  return across == 0 ? 3.001 : across < 0 ? -2 : -1 + down;
}

REAL_DEVICE_TEST(circulant, it_leaves_few_iterations_on_toeplitz_systems) {
  const struct {
    toeplitz system;
    kr_dtype dtype;
    int64_t most;
  } cases[] = {{{1, 2001, 1, laplacian, KR_CONVOLVE_SAME, KR_SYMMETRIC}, KR_F64, 8},
               {{1, 500, 20, bell, KR_CONVOLVE_SAME, KR_SYMMETRIC}, KR_F64, 25},
               {{1, 500, 20, bell, KR_CONVOLVE_SAME, KR_SYMMETRIC}, KR_F32, 25},
               {{1, 400, 399, twisted, KR_CONVOLVE_SAME, KR_HERMITIAN}, KR_C128, 10},
               {{1, 1000, 1, lopsided, KR_CONVOLVE_SAME, KR_GENERAL}, KR_F64, 6},
               {{20, 25, 9, bell, KR_CONVOLVE_PERIODIC, KR_SYMMETRIC}, KR_F64, 2}};
  for (int k = 0; k < 6; k++) {
    const result r =
        solve_for_known(context, toeplitz_task(context, cases[k].dtype, cases[k].system));
    cr_assert_leq(r.report.iterations, cases[k].most, "case %d: %s", k, r.report.message);
  }
}

REAL_DEVICE_TEST(circulant, auto_takes_it_and_it_follows_a_shift) {
  task t = toeplitz_task(context, KR_F64,
                         (toeplitz){1, 3000, 1, laplacian, KR_CONVOLVE_SAME, KR_SYMMETRIC});
  t.options = NULL;
  t.may_move = true;
  for (int k = 0; k < 2; k++) {
    t.dtype = k ? KR_C128 : KR_F64;
    t.shift = k ? 1 + 0.01 * I : 0;
    const result r = solve_for_known(context, t);
    cr_assert(strcmp(r.report.precond, "circulant") == 0 && r.last.iterations <= 10, "%s",
              r.report.message);
  }
  REFUSED(kr_operator_preconditioner(stored(context, KR_F64, matrix_t()), "precond=circulant", NULL,
                                     &(kr_operator *){NULL}),
          "A is a sparse matrix");
}

DEVICE_TEST(matrix_free, dense_matrices_and_blocks_have_factors) {
  enum { N = 30 };
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = plant(dtype, HERMITIAN, N, N, spectrum_of(N, 100, 0, true)).a;
    result r = solve_for_known(context, (task){a, .dtype = dtype, dense_operator(context, dtype, a),
                                               .options = "precond=ldl"});
    cr_assert(r.report.iterations <= 2 && r.last.precond.negative == N / 3);

    const number *values = random_numbers(dtype, 4L * N);
    matrix *blocks = matrix_new(2L * N, 2L * N);
    number *elements = scaled(1, 4L * N, values);
    for (int k = 0; k < 4 * N; k++) {
      elements[k] += k % 4 == 1 || k % 4 == 2 ? 4 : 0;
      add(blocks, k / 2, k / 4 * 2 + k % 2, elements[k]);
    }
    const kr_array array = tensor(context, dtype, SHAPE(N, 2, 2), NULL);
    kr_operator *op = NULL;
    fill(&array, elements);
    OK(kr_operator_dense_blocks(context, &array, KR_GENERAL, &op));
    r = solve_for_known(context,
                        (task){blocks, .dtype = dtype, keep_operator(op), .options = "precond=lu"});
    cr_assert_leq(r.report.iterations, 2);
  }
}

static void assert_diagonal(kr_context *context, kr_operator *op, const number *expected) {
  const kr_array found = empty_array(context, KR_F64, op->info.rows);
  cr_assert(keep_operator(op)->has_diagonal);
  OK(op->type->find_diagonal(op, &found));
  CLOSE(&found, op->info.rows, expected, 1e-15);
}

DEVICE_TEST(matrix_free, kronecker_forms_and_einsums_have_their_diagonals) {
  const kr_array p = tensor(context, KR_F64, SHAPE(2, 2), NULL);
  const kr_array q = tensor(context, KR_F64, SHAPE(3, 3), NULL);
  kr_operator *op = NULL;
  OK(kr_operator_kron_sum(context, ARRAYS(p, q), KR_GENERAL, &op));
  assert_diagonal(context, op, NUMBERS(2, 6, 10, 5, 9, 13));
  OK(kr_operator_kron(context, ARRAYS(p, q), KR_GENERAL, &op));
  assert_diagonal(context, op, NUMBERS(1, 5, 9, 4, 20, 36));
  OK(kr_operator_einsum(context, "ik,ka,ab->ib", ARRAYS(p, p), SHAPE(2, 2), KR_GENERAL, &op));
  assert_diagonal(context, op, NUMBERS(7, 7, 22, 22));
  OK(kr_operator_einsum(context, "ij,ji->ij", ARRAYS(p), SHAPE(2, 2), KR_GENERAL, &op));
  assert_diagonal(context, op, NUMBERS(1, 0, 0, 4));
}

DEVICE_TEST(matrix_free, a_callback_s_diagonal_gives_jacobi) {
  enum { N = 200 };
  number *scales = scratch(N, sizeof *scales);
  number *values = scratch(N, sizeof *values);
  for (int k = 0; k < N; k++) {
    scales[k] = pow(2, creal(random_number(KR_F64)));
    values[k] = 3 * scales[k] * scales[k];
  }
  matrix *unscaled = second_difference(N, false);
  for (int k = 0; k < N; k++) {
    add(unscaled, k, k, 1);
  }
  const matrix *a = scaled_by(scales, unscaled, scales);
  kr_operator *op = callback(context, KR_F64, a);
  const kr_array given = array_of(NULL, KR_F64, N, values);
  REFUSED(kr_operator_set_diagonal(op, (kr_array[]){view(given, "1:")}),
          "the diagonal is float64 (199)");
  REFUSED(kr_operator_set_diagonal(op, (kr_array[]){EVAL("a * 0 / 0", given)}), "holds a NaN");
  OK(kr_operator_set_diagonal(op, &given));
  for (int k = 0; k < 2; k++) {
    const result r = solve_for_known(
        context, (task){a, .dtype = KR_F64, op, .options = k ? "precond=jacobi" : NULL});
    cr_assert(strcmp(r.report.precond, "jacobi") == 0 && r.report.iterations <= 32, "%s",
              r.report.message);
  }
}
