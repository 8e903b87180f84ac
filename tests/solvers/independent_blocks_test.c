#include "tests/support/models.h"
#include "tests/support/solving.h"

enum { BLOCKS = 60, SIZE = 40, N = BLOCKS * SIZE };

/* Chains with their rows interleaved: row i belongs to block i % BLOCKS. Every third is scaled. */
static matrix *stack(double scale) {
  matrix *a = matrix_new(N, N);
  for (int64_t i = 0; i < N; i++) {
    const int64_t block = i % BLOCKS;
    const double factor = block % 3 ? 1 : scale;
    add(a, i, i, factor * (2 + 0x1p-8 * (double)(block * block)));
    if (i >= BLOCKS) {
      add_hermitian(a, i, i - BLOCKS, -factor);
    }
  }
  return a;
}

static number *solution(kr_dtype dtype, double smallest) {
  number *x = random_numbers(dtype, N);
  for (int64_t i = 0; i < N; i++) {
    x[i] *= pow(smallest, (double)(i % BLOCKS % 4) / 3);
  }
  return x;
}

static double worst_error(const number *found, const number *expected) {
  double worst = 0;
  for (int block = 0; block < BLOCKS; block++) {
    number own[2][SIZE];
    for (int i = 0; i < SIZE; i++) {
      own[0][i] = found[i * BLOCKS + block];
      own[1][i] = expected[i * BLOCKS + block];
    }
    worst = fmax(worst, distance(SIZE, own[0], own[1]));
  }
  return worst;
}

DEVICE_TEST(independent_blocks, each_is_right_whatever_the_size_of_its_a_and_its_x) {
  const char *const options[] = {"", "method=cg precond=jacobi", "method=gmres precond=jacobi",
                                 "precond=amg"};
  FOR_EACH_DTYPE(dtype) {
    for (int k = 0; k < 8; k++) {
      const matrix *a = in_dtype(dtype, stack(k % 2 ? 0x1p30 : 1));
      const number *x = solution(dtype, 1e-9);
      const result r = solve(
          context, (task){a, product(a, 0, x), dtype, .options = options[k / 2], .may_move = true});
      const double error = worst_error(values_of(&r.x), x);
      cr_assert_leq(error, by_precision(dtype, 1e-5, 1e-2), "%s, dtype %d: %g; %s", options[k / 2],
                    dtype, error, r.report.message);
      cr_assert(k / 2 != 1 || strstr(r.report.message, "each of A's 60 independent blocks"), "%s",
                r.report.message);
    }
  }
}

DEVICE_TEST(independent_blocks, each_column_and_shift_is_held_and_b_may_be_x) {
  const matrix *a = stack(1);
  const kr_complex shifts[] = {{-0.5, 0}, {0, 0}};
  const number *x[] = {solution(KR_F64, 1e-12), solution(KR_F64, 1e12)};
  const number *b[] = {product(a, -0.5, x[0]), product(a, 0, x[1])};
  number *by_rows = scratch(2L * N, sizeof *by_rows);
  for (int k = 0; k < 2 * N; k++) {
    by_rows[k] = b[k % 2][k / 2];
  }
  const kr_array both = block_of(context, KR_F64, N, 2, by_rows);
  OK(kr_solver_solve_shifts(solver_for(stored(context, KR_F64, a), NULL), 2, shifts, &both, &both,
                            NULL));
  for (int k = 0; k < 2; k++) {
    cr_assert_leq(worst_error(column_of(&both, k), x[k]), 1e-5);
  }
}

DEVICE_TEST(independent_blocks, a_small_block_with_no_solution_is_not_hidden_by_a_large_one) {
  const matrix *a = dense(4, NUMBERS(2, 1, 0, 0, 1, 2, 0, 0, 0, 0, 1, -1, 0, 0, -1, 1));
  const result r =
      attempt(context, (task){a, NUMBERS(3, 3, 1e-12, 1e-12), KR_F64, .may_move = true});
  cr_assert_eq(r.status, KR_NOT_SOLVED, "%s", r.report.message);
  cr_assert(strstr(r.report.message, "1 of A's 2 independent blocks"), "%s", r.report.message);
  cr_assert_leq(distance(2, values_of(&r.x), NUMBERS(1, 1)), 1e-8);
}

DEVICE_TEST(independent_blocks, rows_that_stand_alone_need_no_further_solve) {
  matrix *a = grid_laplacian(2, 12, false, 0);
  a->rows = a->cols = 150;
  number *x = random_numbers(KR_F64, 150);
  for (int i = 144; i < 150; i++) {
    add(a, i, i, i);
    x[i] *= i % 2 ? 1e-20 : 0;
  }
  const result r = solve(context, (task){a, product(a, 0, x), KR_F64});
  cr_assert_leq(distance(6, values_of(&r.x) + 144, x + 144), 1e-8);
}
