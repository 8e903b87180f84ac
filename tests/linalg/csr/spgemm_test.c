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

CPU_TEST(spgemm, a_product_acts_as_its_factors_in_turn) {
  enum { N = 90 };
  kr_budget budget = {context};
  for (int trial = 0; trial < 20; trial++) {
    KR_SCOPED_ARENA(arena, &budget);
    const kr_dtype dtype = trial % 2 ? KR_C128 : KR_F64;
    const matrix *factors[] = {with_repeated_rows(dtype, N), with_repeated_rows(dtype, N)};
    kr_host_csr entries[2];
    kr_host_csr both;
    for (int k = 0; k < 2; k++) {
      OK(kr_csr_of(&arena, stored(context, dtype, factors[k]), 1 + trial % 2, &entries[k]));
    }
    OK(kr_spgemm(&arena, &entries[0], &entries[1], &both));

    const number *x = random_numbers(dtype, N);
    number found[N] = {0};
    for (int32_t k = 0; k < N * N; k++) {
      found[k / N] += kr_entry_at(&both, k / N, k % N) * x[k % N];
    }
    cr_assert_leq(distance(N, found, product(factors[0], 0, product(factors[1], 0, x))), 1e-14);
  }
}
