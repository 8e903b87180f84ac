#include "tests/support/solving.h"

DEVICE_TEST(jacobi, it_leaves_a_shifted_diagonal_matrix_with_eigenvalues_of_plus_and_minus_1) {
  FOR_EACH_DTYPE(dtype) {
    const task t = {diagonal(500, scaled(100, 500, random_numbers(KR_F32, 500))),
                    random_numbers(dtype, 500),
                    dtype,
                    .shift = 3,
                    .rtol = by_precision(dtype, 1e-8, 1e-4),
                    .options = "precond=jacobi"};
    cr_assert_eq(solve(context, t).report.iterations, 2);
  }
}

/* With D diagonal and the rows of B apart, the substitute is the exact Schur complement, and
   [[D, B^T], [B, 0]] is left with three eigenvalues: Murphy, Golub and Wathen, SIAM J. Sci. Comput.
   21 (2000). */
DEVICE_TEST(jacobi, a_zero_or_negligible_block_gets_the_schur_complement) {
  matrix *a = matrix_new(300, 300);
  for (int i = 0; i < 200; i++) {
    add(a, i, i, 1 + (double)random_below(100));
    add_hermitian(a, 200 + i / 2, i, 2 + random_number(KR_C128));
    add(a, 200 + i / 2, 200 + i / 2, i < 100 ? 0 : -1e-14);
  }
  const task t = {a, random_numbers(KR_C128, 300), KR_C128, .options = "precond=jacobi"};
  cr_assert_eq(solve(context, t).report.iterations, 3);
}

DEVICE_TEST(jacobi, it_copes_with_no_diagonal_at_all_and_with_empty_rows) {
  FOR_EACH_DTYPE(dtype) {
    const task t = {dense(3, NUMBERS(0, 2, 0, 2, 0, 0, 0, 0, 0)), NUMBERS(4, 2, 0), dtype,
                    .options = "precond=jacobi"};
    const result r = solve(context, t);
    CLOSE(&r.x, 3, NUMBERS(1, 2, 0), by_precision(dtype, 1e-14, 1e-6));
  }
}

/* The eigenvalues lie within 0.1 of 1 and -1; divided by the diagonal they would span decades. */
DEVICE_TEST(jacobi, a_small_diagonal_in_the_middle_of_the_spectrum_does_no_harm) {
  matrix *a = matrix_new(2000, 2000);
  for (int i = 0; i < 2000; i++) {
    add(a, i, i, (i % 3 ? 1 : -1) * (1 + (double)random_below(100)) / 1000);
    add(a, i, i ^ 1, 1);
  }
  const task t = {a, random_numbers(KR_F64, 2000), KR_F64, .options = "precond=jacobi"};
  cr_assert_leq(solve(context, t).report.iterations, 20);
}

static bool starts_with(kr_context *context, task t, const char *precond) {
  kr_attempt first;
  t.may_move = true;
  OK(kr_solver_get_attempt(solve(context, t).solver, 0, &first));
  return strcmp(first.precond.name, precond) == 0;
}

DEVICE_TEST(jacobi, auto_takes_it_only_where_the_diagonal_is_known_and_varies) {
  task t = {random_hermitian(KR_F64, 50), random_numbers(KR_F64, 50), KR_F64};
  cr_assert(starts_with(context, t, "jacobi"));
  t.op = callback(context, KR_F64, t.a);
  cr_assert(starts_with(context, t, "none"));
  cr_assert(starts_with(context, (task){second_difference(12, false), t.b, KR_F64}, "none"));
}

DEVICE_TEST(jacobi, it_counts_the_imaginary_part_of_the_shift) {
  const task t = {diagonal(2, NUMBERS(1e-9, 1)), NUMBERS(1, 1), KR_C128, .shift = I,
                  .options = "method=gmres precond=jacobi"};
  cr_assert_float_eq(solve(context, t).report.preconditioned_condition_estimate, 1, 1e-6);
}
