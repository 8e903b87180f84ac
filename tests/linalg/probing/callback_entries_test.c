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
  REFUSED(kr_operator_set_grid(op, SHAPE(7, 7), (int64_t[]){1, 1}), "the grid has shape (7, 7)");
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
