#include "linalg/sparse/csr_transfer.h"
#include "tests/support/matrices.h"

/* Runs of up to seven rows have the same columns, which come in runs too. Some rows are empty. */
static matrix *with_repeated_rows(kr_dtype dtype, int64_t n) {
  matrix *a = matrix_new(n, n);
  for (int64_t first = 0, end = 0; first < n; first = end) {
    end = kr_min(n, first + 1 + random_below(7));
    for (int64_t runs = random_below(4); runs > 0; runs--) {
      const int64_t left = random_below(n);
      const int64_t width = kr_min(n - left, 1 + random_below(8));
      for (int64_t k = 0; k < (end - first) * width; k++) {
        add(a, first + k / width, left + k % width, random_number(dtype));
      }
    }
  }
  return a;
}

/* Most rows are short, and every 97th has up to `longest` entries. */
static matrix *with_long_rows(kr_dtype dtype, int64_t n, int64_t usual, int64_t longest) {
  matrix *a = matrix_new(n, n);
  for (int64_t row = 0; row < n; row++) {
    for (int64_t k = random_below(1 + (row % 97 ? usual : longest)); k > 0; k--) {
      add(a, row, random_below(n), random_number(dtype));
    }
  }
  return a;
}

static kr_device_csr on_device(kr_arena *arena, kr_dtype dtype, const matrix *a) {
  kr_device_csr entries;
  OK(kr_device_csr_of(arena, stored(arena->device, dtype, a), &entries));
  return entries;
}

/* It also asserts that the rows are sorted. */
static matrix *listed(const kr_arena *arena, const kr_device_csr *given) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_device_csr copy;
  OK(kr_device_csr_copy(&scratch, arena->device, given, &copy));
  const kr_host_csr a = kr_host_view(&copy);
  matrix *out = matrix_new(a.rows, a.cols);
  bool is_sorted = kr_csr_nnz(&a) == given->nonzeros;
  for (int32_t row = 0; row < a.rows; row++) {
    KR_FOR_ROW(k, &a, row) {
      is_sorted &= k == a.row_ptr[row] || a.col_idx[k] > a.col_idx[k - 1];
      add(out, row, a.col_idx[k], kr_value_at(&a, k));
    }
  }
  cr_assert(is_sorted);
  return out;
}

static void assert_product(kr_context *context, kr_dtype dtype, int count, const matrix **factors) {
  kr_budget budget = {context};
  KR_SCOPED_DEVICE_ARENA(arena, &budget, context);
  const int64_t n = factors[0]->rows;
  const number *x = random_numbers(dtype, n);
  const number *expected = x;
  kr_csr_product job = {count};
  for (int k = count - 1; k >= 0; k--) {
    job.factors[k] = on_device(&arena, dtype, factors[k]);
    expected = product(factors[k], 0, expected);
  }
  kr_device_csr all;
  OK(kr_device_spgemm(&arena, &job, INFINITY, &all));
  cr_assert_leq(distance(n, product(listed(&arena, &all), 0, x), expected), 1e-13);

  job.factors[1] = on_device(&arena, dtype, matrix_scaled(-2, factors[1]));
  OK(kr_device_spgemm_values(&arena, &job, &all));
  cr_assert_leq(distance(n, product(matrix_scaled(-0.5, listed(&arena, &all)), 0, x), expected),
                1e-13);
}

DEVICE_TEST(spgemm, a_product_acts_as_its_factors_in_turn_and_takes_new_values) {
  enum { N = 90 };
  for (int trial = 0; trial < 20; trial++) {
    const kr_dtype dtype = trial % 2 ? KR_C128 : KR_F64;
    const matrix *factors[] = {with_repeated_rows(dtype, N), with_repeated_rows(dtype, N),
                               with_repeated_rows(dtype, N)};
    assert_product(context, dtype, 2 + trial / 2 % 2, factors);
  }
}

/* The usual lengths choose among a GPU's kernels, and the long rows overflow their tables. */
DEVICE_TEST(spgemm, rows_of_any_length_are_right) {
  enum { N = 1200 };
  const int64_t lengths[][2] = {{2, 1}, {6, 6}, {30, 16}, {60, 90}};
  OK(kr_context_set_threads(context, 3));
  for (int k = 0; k < 4; k++) {
    const kr_dtype dtype = k == 1 ? KR_C128 : KR_F64;
    const matrix *factors[] = {with_long_rows(dtype, N, lengths[k][0], N),
                               with_long_rows(dtype, N, lengths[k][1], 20L * k)};
    assert_product(context, dtype, 2, factors);
  }
}

DEVICE_TEST(spgemm, a_product_that_takes_too_much_work_is_left_out) {
  kr_budget budget = {context};
  KR_SCOPED_DEVICE_ARENA(arena, &budget, context);
  const kr_device_csr t = on_device(&arena, KR_F64, matrix_t());
  kr_device_csr cube;

  /* T T takes 17 multiply-adds, and that times T takes 21. */
  OK(kr_device_spgemm(&arena, &(kr_csr_product){3, {t, t, t}}, 20, &cube));
  cr_assert_eq(cube.rows, 0);
  OK(kr_device_spgemm(&arena, &(kr_csr_product){3, {t, t, t}}, 21, &cube));
  cr_assert_eq(cube.nonzeros, 9);
}

DEVICE_TEST(spgemm, an_adjoint_and_a_sum_are_right_on_any_number_of_threads) {
  enum { N = 9000 };
  kr_budget budget = {context};
  KR_SCOPED_DEVICE_ARENA(arena, &budget, context);
  const matrix *a = with_long_rows(KR_C128, N, 12, 500);
  const kr_device_csr entries = on_device(&arena, KR_C128, a);
  const number *x = random_numbers(KR_C128, N);
  const number *of_adjoint = product(adjoint_of(a), 0, x);
  number *of_sum = product(a, 0, x);
  for (int k = 0; k < N; k++) {
    of_sum[k] += 2 * I * of_adjoint[k];
  }
  for (int threads = 1; threads <= 4; threads += 3) {
    kr_device_csr adjoint;
    kr_device_csr sum;
    OK(kr_context_set_threads(context, threads));
    OK(kr_device_csr_adjoint(&arena, &entries, &adjoint));
    OK(kr_device_csr_add(&arena, &entries, (kr_complex){0, 2}, &adjoint, (int64_t[]){0, 0}, &sum));
    cr_assert_leq(distance(N, product(listed(&arena, &adjoint), 0, x), of_adjoint), 1e-14);
    cr_assert_leq(distance(N, product(listed(&arena, &sum), 0, x), of_sum), 1e-14);
  }
}
