#include "tests/support/models.h"
#include "tests/support/solving.h"

static kr_attempt attempt_of(const kr_solver *solver, int64_t index) {
  kr_attempt found;
  OK(kr_solver_get_attempt(solver, index, &found));
  return found;
}

/* A third is not exact in single precision, so x is right only if it was refined against A. */
static const matrix *inexact(kr_dtype dtype, const matrix *a) {
  return in_dtype(dtype, matrix_scaled(1.0 / 3, a));
}

KERNEL_TEST(precision, single_iterations_give_an_x_that_is_right_in_double) {
  const kr_dtype dtypes[] = {KR_F64, KR_C128};
  for (int k = 0; k < 2; k++) {
    const matrix *a = inexact(dtypes[k], random_hermitian(dtypes[k], 1500));
    const number *x = random_numbers(dtypes[k], 1500);
    const task t = {a,
                    product(a, 0.25, x),
                    dtypes[k],
                    .shift = 0.25,
                    .rtol = 1e-13,
                    .options = "precision=mixed precond=jacobi"};
    const result r = solve(context, t);
    cr_assert(r.last.is_single);
    cr_assert_geq(r.report.restarts, 2);
    CLOSE(&r.x, 1500, x, 1e-11);
  }
}

DEVICE_TEST(precision, each_method_but_lsmr_can_be_refined) {
  const matrix *a = inexact(KR_F64, grid_laplacian(2, 12, false, 0));
  FOR_EACH_METHOD(m) {
    task t = {a,
              random_numbers(KR_F64, 144),
              KR_F64,
              .method = m->name,
              .rtol = 1e-11,
              .options = "precision=mixed precond=none"};
    if (strcmp(m->name, "lsmr") == 0) {
      FAILS(attempt(context, t).status, KR_UNSUPPORTED, "does not work with LSMR");
    } else {
      t.guess = random_numbers(KR_F64, 144);
      cr_assert(solve(context, t).last.is_single);
    }
  }
}

static const char *const kinds[] = {"none", "jacobi", "block_jacobi", "chebyshev", "ic0",
                                    "ilut", "lu",     "ldl",          "amg",       NULL};

REAL_DEVICE_TEST(precision, each_preconditioner_is_applied_in_single) {
  const matrix *a = inexact(KR_F64, grid_laplacian(2, 30, false, 0));
  for (const char *const *kind = kinds; *kind; kind++) {
    const task t = {a, random_numbers(KR_F64, 900), KR_F64, .rtol = 1e-11,
                    .options = text_of("precision=mixed precond=%s", *kind)};
    cr_assert(solve(context, t).last.is_single, "%s", *kind);
  }
}

DEVICE_TEST(precision, a_real_stencil_takes_complex_vectors_and_shifts) {
  const matrix *a = matrix_scaled(0.1, second_difference(50, false));
  const kr_stencil stencil = {.ndim = 1,
                              .shape = {50},
                              .count = 3,
                              .offsets = (int32_t[]){-1, 0, 1},
                              .coefficients = array_of(NULL, KR_F64, 3, NUMBERS(-0.1, 0.2, -0.1))};
  kr_operator *op = NULL;
  OK(kr_operator_stencil(context, &stencil, &op));
  const task t = {a,
                  random_numbers(KR_C128, 50),
                  KR_C128,
                  keep_operator(op),
                  .shift = 0.1 + 0.1 * I,
                  .rtol = 1e-12,
                  .options = "precision=mixed precond=none"};
  cr_assert(solve(context, t).last.is_single);
}

DEVICE_TEST(precision, many_right_hand_sides_and_shifts_are_each_refined) {
  enum { N = 400 };
  const matrix *a = inexact(KR_F64, grid_laplacian(2, 20, false, 0));
  kr_solver *solver =
      solver_for(stored(context, KR_F64, a), "precision=mixed precond=none rtol=1e-12");
  const kr_array b = block_of(context, KR_F64, N, 2, random_numbers(KR_F64, 2L * N));
  const kr_array x = block_of(context, KR_F64, N, 2, NULL);
  OK(kr_solver_solve(solver, &b, &x, NULL));
  cr_assert(attempt_of(solver, -1).is_single);
  for (int k = 0; k < 2; k++) {
    cr_assert_lt(distance(N, product(a, 0, column_of(&x, k)), column_of(&b, k)), 2e-12);
  }

  const kr_complex shifts[] = {{-1, 0}, {-0.01, 0}};
  const kr_array one_b = array_of(context, KR_F64, N, column_of(&b, 0));
  OK(kr_solver_solve_shifts(solver, 2, shifts, &one_b, &x, NULL));
  cr_assert(attempt_of(solver, -1).is_single);
  for (int k = 0; k < 2; k++) {
    cr_assert_lt(distance(N, product(a, shifts[k].re, column_of(&x, k)), column_of(&b, 0)), 2e-12);
  }
}

DEVICE_TEST(precision, new_values_are_rounded_again) {
  const matrix *a = inexact(KR_F64, random_hermitian(KR_F64, 300));
  const kr_array b = array_of(context, KR_F64, 300, random_numbers(KR_F64, 300));
  const kr_array x = array_of(context, KR_F64, 300, NULL);
  kr_operator *op = stored(context, KR_F64, a);
  kr_solver *solver = solver_for(op, "precision=mixed precond=jacobi");
  OK(kr_solver_solve(solver, &b, &x, NULL));
  const number *first = values_of(&x);

  const kr_sparse negated = sparse_of(KR_F64, matrix_scaled(-1, a));
  OK(kr_operator_set_values(op, &negated.values));
  OK(kr_solver_solve(solver, &b, &x, NULL));
  cr_assert(attempt_of(solver, -1).is_single);
  CLOSE(&x, 300, scaled(-1, 300, first), 1e-6);
}

/* It is singular in single precision, and x = (1 - 2^30, 2^30) solves it. */
DEVICE_TEST(precision, double_takes_over_where_single_cannot_and_the_solver_remembers) {
  const matrix *a = dense(2, NUMBERS(1, 1, 1, 1 + 0x1p-30));
  const task t = {a,
                  NUMBERS(1, 2),
                  KR_F64,
                  .rtol = 1e-6,
                  .may_move = true,
                  .options = "precision=mixed precond=none"};
  const result r = solve(context, t);
  CLOSE(&r.x, 2, NUMBERS(1 - 0x1p30, 0x1p30), 1e-5);
  cr_assert(r.report.attempts == 2 && attempt_of(r.solver, 0).is_single && !r.last.is_single);
  cr_assert(strstr(r.last.reason, "single precision"), "%s", r.last.reason);

  const kr_array b = array_of(context, KR_F64, 2, t.b);
  kr_report again;
  OK(kr_solver_solve(r.solver, &b, &r.x, &again));
  cr_assert(again.attempts == 1 && !attempt_of(r.solver, 0).is_single);
}

REAL_DEVICE_TEST(precision, entries_out_of_the_range_of_single_are_solved_in_double) {
  const double factors[] = {1e-100, 1e100};
  for (int k = 0; k < 2; k++) {
    const matrix *a = matrix_scaled(factors[k], grid_laplacian(2, 30, false, 0));
    for (const char *const *kind = kinds; *kind; kind++) {
      const task t = {a, random_numbers(KR_F64, 900), KR_F64, .may_move = true,
                      .options = text_of("precision=mixed precond=%s", *kind)};
      cr_assert(!solve(context, t).last.is_single, "%s", *kind);
    }
  }
}

DEVICE_TEST(precision, only_double_can_call_a_system_inconsistent) {
  const task t = {dense(3, NUMBERS(1, 0, 0, 0, 1, 1, 0, 1, 1)), NUMBERS(1, 1, 0), KR_F64,
                  .may_move = true, .options = "precision=mixed precond=none"};
  cr_assert(!fall_short(context, t, KR_INCONSISTENT, "none in single precision").last.is_single);
}

DEVICE_TEST(precision, the_limit_on_iterations_counts_through_cycles) {
  const task t = {second_difference(500, false), random_numbers(KR_F64, 500), KR_F64,
                  .options = "precision=mixed precond=none max_iterations=40"};
  cr_assert(fall_short(context, t, KR_MAX_ITERATIONS, "after 40 iterations").last.is_single);
}

CPU_TEST(precision, what_it_cannot_round_is_refused) {
  const task plain = {matrix_t(), NUMBERS(6, 10, 8), KR_F64, .options = "precision=mixed"};
  task t = plain;
  t.op = callback(context, KR_F64, t.a);
  FAILS(attempt(context, t).status, KR_UNSUPPORTED, "does not work with a callback");
  t = plain;
  t.preconditioner = stored(context, KR_F64, t.a);
  FAILS(attempt(context, t).status, KR_UNSUPPORTED, "given as an operator");
  t = plain;
  t.options = "precision=mixed pinv=true";
  FAILS(attempt(context, t).status, KR_UNSUPPORTED, "does not work with pinv");
  t = plain;
  t.dtype = KR_F32;
  REFUSED(attempt(context, t).status, "but A is float32");
  t.options = "precision=single";
  solve(context, t);
  t.dtype = KR_F64;
  REFUSED(attempt(context, t).status, "but A is float64");
  t.options = "precision=double";
  solve(context, t);

  kr_solver *solver =
      solver_for(stored(context, KR_F64, second_difference(3, true)), "precision=mixed");
  const kr_array ones = array_of(context, KR_F64, 3, NUMBERS(1, 1, 1));
  OK(kr_solver_set_null_space(solver, &ones));
  FAILS(kr_solver_solve(solver, &ones, &ones, NULL), KR_UNSUPPORTED, "null space");
}
