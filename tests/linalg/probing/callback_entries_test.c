#include "linalg/operator/operator.h"
#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

/* Random coefficients on a grid of 5 x 6 x 7, which reach one point along each axis. */
static matrix *random_stencil(kr_dtype dtype, bool has_corners, bool wraps) {
  const int64_t shape[] = {5, 6, 7};
  matrix *a = matrix_new(210, 210);
  for (int64_t k = 0; k < 27 * a->rows; k++) {
    const int64_t row = k / 27;
    const int64_t from[] = {row / 42, row / 7 % 6, row % 7};
    const int64_t steps[] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 % 3 - 1};
    int64_t col = 0;
    int moves = 0;
    bool is_inside = true;
    for (int axis = 0; axis < 3; axis++) {
      const int64_t to = from[axis] + steps[axis];
      col = col * shape[axis] + (to + shape[axis]) % shape[axis];
      moves += steps[axis] != 0;
      is_inside &= to >= 0 && to < shape[axis];
    }
    if ((has_corners || moves <= 1) && (wraps || is_inside)) {
      add(a, row, col, 2 + random_number(dtype));
    }
  }
  return a;
}

DEVICE_TEST(callback_entries, a_grid_gives_those_of_any_stencil_within_its_reach) {
  FOR_EACH_DTYPE(dtype) {
    for (int form = 0; form < 4; form++) {
      host_callback user = {random_stencil(dtype, form / 2, form % 2), dtype};
      kr_operator *op = callback_with(context, &user, KR_GENERAL);
      OK(kr_operator_set_grid(op, SHAPE(5, 6, 7), (int64_t[]){1, 1, 1}));
      cr_assert(op->info.nonzeros == user.a->count && (form > 0 || user.calls <= 2L * 7), "%d",
                (int)user.calls);
      assert_applies(context, op->sparse_entries, user.a);
    }
  }
}

DEVICE_TEST(callback_entries, a_pattern_gives_them_in_a_few_products) {
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = random_stencil(dtype, false, true);
    host_callback user = {permuted(a, random_order(a->rows), random_order(a->rows)), dtype};
    kr_operator *op = callback_with(context, &user, KR_GENERAL);
    kr_sparse pattern = sparse_of(dtype, user.a);
    pattern.values = (kr_array){0};
    OK(kr_operator_set_pattern(op, &pattern));
    cr_assert_leq(user.calls, 3L * 7);
    assert_applies(context, op->sparse_entries, user.a);
  }
}

CPU_TEST(callback_entries, an_entry_beyond_what_was_given_is_found_and_changes_nothing) {
  matrix *a = second_difference(50, false);
  const kr_sparse pattern = sparse_of(KR_F64, a);
  add(a, 30, 10, 1e-7);
  host_callback user = {a, KR_F64};
  kr_operator *op = callback_with(context, &user, KR_GENERAL);
  REFUSED(kr_operator_set_pattern(op, &pattern),
          "row 31 (counting from 1) has entries outside the pattern");
  REFUSED(kr_operator_set_grid(op, SHAPE(50), (int64_t[]){3}),
          "row 31 (counting from 1) has entries outside");
  REFUSED(kr_operator_set_grid(op, SHAPE(7, 7), (int64_t[]){1, 1}), "the grid has 49 points");
  REFUSED(kr_operator_set_grid(op, SHAPE(50), (int64_t[]){-1}), "cannot be negative");
  REFUSED(kr_operator_set_grid(stored(context, KR_F64, a), SHAPE(50), (int64_t[]){1}),
          "not a callback");
  user.fail_at = user.calls + 2;
  FAILS(kr_operator_set_grid(op, SHAPE(50), (int64_t[]){49}), KR_CALLBACK_ERROR, "no cells");
  cr_assert(!op->has_entries && op->info.nonzeros == -1);
  OK(kr_operator_set_grid(op, SHAPE(50), (int64_t[]){49}));
  assert_applies(context, op->sparse_entries, a);
}

DEVICE_TEST(callback_entries, they_give_multigrid_and_are_renewed_by_a_second_call) {
  enum { SIDE = 50 };
  host_callback user = {sheet(SIDE, 1, 1, 0.5), KR_F64};
  kr_operator *op = callback_with(context, &user, KR_SYMMETRIC);
  OK(kr_operator_set_grid(op, SHAPE(SIDE, SIDE), (int64_t[]){1, 1}));
  kr_operator *m = preconditioner_for(op, "precond=ldl", NULL);
  user.a = sheet(SIDE, 1e-3, 1, 0.5);
  OK(kr_operator_set_grid(op, SHAPE(SIDE, SIDE), (int64_t[]){1, 1}));
  const number *x = random_numbers(KR_F64, user.a->rows);
  const result r = solve(context, (task){user.a, product(user.a, 0, x), KR_F64, op, m});
  cr_assert_leq(r.report.iterations, 2);
  const task t = {user.a, product(user.a, 0, x), KR_F64, op, .options = "precond=amg"};
  cr_assert_eq(solve(context, t).report.iterations,
               solve(context, (task){t.a, t.b, KR_F64, .options = t.options}).report.iterations);
  CLOSE(&r.x, user.a->rows, x, 1e-5);
}

DEVICE_TEST(callback_entries, eigensolves_and_refreshes_notice_that_the_callback_has_changed) {
  enum { N = 60 };
  number *levels = scratch(N, sizeof *levels);
  for (int k = 0; k < N; k++) {
    levels[k] = k + 2;
  }
  host_callback user = {diagonal(N, levels), KR_F64};
  kr_operator *op = callback_with(context, &user, KR_SYMMETRIC);
  OK(kr_operator_set_grid(op, SHAPE(N), (int64_t[]){0}));
  kr_operator *m = preconditioner_for(op, "precond=ldl", NULL);

  levels[N - 1] = 1;
  user.a = diagonal(N, levels);
  const kr_array lowest = empty_array(NULL, KR_F64, 2);
  OK(kr_eigs(op, NULL, "method=shift_invert", &lowest, NULL, NULL));
  CLOSE(&lowest, 2, NUMBERS(1, 2), 1e-8);

  levels[0] = 4;
  user.a = diagonal(N, levels);
  OK(kr_preconditioner_refresh(m));
  const kr_array b = array_of(context, KR_F64, N, levels);
  const kr_array x = empty_array(context, KR_F64, N);
  OK(kr_operator_apply(m, &b, &x));
  CLOSE(&x, N, spectrum_of(N, 1, 0, false), 1e-14);
}

DEVICE_TEST(callback_entries, a_solver_notices_that_its_callback_has_changed) {
  enum { PLAIN, WITH_GRID, WITH_PATTERN, AS_A_PART, FORMS };
  const matrix *before = sheet(12, 1, 1, 0.5);
  const int64_t n = before->rows;
  number *units = scratch((size_t)n, sizeof *units);
  for (int64_t row = 0; row < n; row++) {
    units[row] = row < n / 2 ? 1 : 1e-11;
  }
  const matrix *after = scaled_by(units, before, spectrum_of(n, 1, 0, false));
  const number *x = random_numbers(KR_F64, n);
  const kr_array found = empty_array(context, KR_F64, n);
  for (int form = PLAIN; form < FORMS; form++) {
    host_callback user = {before, KR_F64};
    kr_operator *op = callback_with(context, &user, KR_GENERAL);
    const kr_sparse pattern = sparse_of(KR_F64, before);
    OK(form == WITH_GRID ? kr_operator_set_grid(op, SHAPE(12, 12), (int64_t[]){1, 1})
       : form > PLAIN    ? kr_operator_set_pattern(op, &pattern)
                         : KR_OK);
    if (form == AS_A_PART) {
      OK(kr_operator_product(1, (kr_operator *[]){op}, &op));
      keep_operator(op);
    }
    kr_solver *solver = solver_for(op, form == PLAIN ? "" : "precond=lu");
    for (int k = 0; k < 3; k++) {
      user.a = k == 1 ? after : before;
      const kr_array b = array_of(context, KR_F64, n, product(user.a, 0, x));
      kr_report report;
      OK(kr_solver_solve(solver, &b, &found, &report));
      CLOSE(&found, n, x, 1e-6);
      cr_assert(form == PLAIN || report.iterations <= 2, "form %d, solve %d", form, k);
    }
  }
}

CPU_TEST(callback_entries, a_solve_refuses_a_callback_that_has_outgrown_its_grid) {
  matrix *a = second_difference(50, false);
  host_callback user = {a, KR_F64};
  kr_operator *op = callback_with(context, &user, KR_GENERAL);
  OK(kr_operator_set_grid(op, SHAPE(50), (int64_t[]){1}));
  add(a, 30, 10, 0.1);
  const kr_array b = array_of(context, KR_F64, 50, random_numbers(KR_F64, 50));
  const kr_array x = empty_array(context, KR_F64, 50);
  REFUSED(kr_solve(op, &b, &x, NULL, NULL), "the callback has changed: row 31");
}
