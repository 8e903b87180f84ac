#include "tests/support/models.h"
#include "tests/support/solving.h"

static task for_saddle(const matrix *a, kr_dtype dtype) {
  return (task){a, product(a, 0, random_numbers(dtype, a->rows)), dtype,
                .options = "precond=saddle"};
}

/* The rows from `first` to `end`, and the first `cols` columns. */
static matrix *block_in(const matrix *a, int64_t first, int64_t end, int64_t cols) {
  matrix *block = matrix_new(end - first, cols);
  for (int64_t k = 0; k < a->count; k++) {
    if (a->row[k] >= first && a->row[k] < end && a->col[k] < cols) {
      add(block, a->row[k] - first, a->col[k], a->value[k]);
    }
  }
  return block;
}

DEVICE_TEST(saddle, its_iterations_on_a_flow_stay_flat_in_any_order_and_sign) {
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = in_dtype(dtype, flow(8));
    const int64_t small = solve(context, for_saddle(a, dtype)).report.iterations;
    a = matrix_scaled(-1, in_dtype(dtype, flow(24)));
    const int64_t *order = random_order(a->rows);
    const result r = solve(context, for_saddle(permuted(a, order, order), dtype));
    cr_assert_str_eq(r.report.method, "minres");
    cr_assert_leq(r.report.iterations, 2 * small, "dtype %d: %d, %d", dtype, (int)small,
                  (int)r.report.iterations);
  }
}

DEVICE_TEST(saddle, its_iterations_with_convection_grow_slowly_in_any_order_and_sign) {
  for (kr_dtype dtype = KR_F64; dtype <= KR_C128; dtype += KR_C128 - KR_F64) {
    const int64_t small = solve(context, for_saddle(oseen(8, 30), dtype)).report.iterations;
    const matrix *plain = matrix_scaled(-1e3, oseen(32, 30));
    const int64_t *order = random_order(plain->rows);
    const matrix *a = permuted(plain, order, order);
    const number *x = random_numbers(dtype, a->rows);
    const result r =
        solve(context, (task){a, product(a, 0, x), dtype, .options = "precond=saddle"});
    cr_assert_str_eq(r.report.method, "gmres");
    cr_assert_leq(distance(a->rows, values_of(&r.x), x), 1e-5);
    cr_assert_leq(r.report.iterations, 3 * small, "%d, %d", (int)small, (int)r.report.iterations);
  }
}

/* With F diagonal the commutator is exact, and L is small enough to be inverted. */
DEVICE_TEST(saddle, exact_triangular_blocks_leave_two_iterations) {
  for (int sign = -1; sign <= 1; sign += 2) {
    matrix *a = matrix_new(90, 90);
    for (int i = 0; i < 60; i++) {
      add(a, i, i, sign * (1 + (double)random_below(100)));
      add(a, 60 + i / 2, i, 2);
      add(a, i, 60 + i / 2, 3);
      add(a, 60 + (i / 2 + 1) % 30, i, random_number(KR_C128));
      add(a, 60 + i / 2, 60 + i / 2, -0.01 * sign);
    }
    task t = for_saddle(a, KR_C128);
    t.options = "precond=saddle drop_tolerance=0 convergence=residual";
    cr_assert_eq(solve(context, t).report.iterations, 2);
  }
}

/* With F diagonal the Schur complement is exact, and small enough to be inverted. */
DEVICE_TEST(saddle, exact_blocks_leave_three_iterations) {
  matrix *a = matrix_new(90, 90);
  for (int i = 0; i < 60; i++) {
    add(a, i, i, 1 + (double)random_below(100));
    add_hermitian(a, 60 + i / 2, i, 2);
    add_hermitian(a, 60 + (i / 2 + 1) % 30, i, random_number(KR_C128));
  }
  task t = for_saddle(a, KR_C128);
  t.options = "precond=saddle drop_tolerance=0";
  cr_assert_eq(solve(context, t).report.iterations, 3);
  t.options = "precond=saddle schur=diagonal";
  cr_assert_gt(solve(context, t).report.iterations, 6);
}

DEVICE_TEST(saddle, it_takes_the_blocks_of_a_block_matrix_stored_or_not) {
  task t = for_saddle(flow(8), KR_F64);
  const int64_t found = solve(context, t).report.iterations;
  const matrix *f = block_in(t.a, 0, 128, 128);
  kr_operator *b = stored(context, KR_F64, block_in(t.a, 128, 192, 128));
  kr_operator *adjoint = NULL;
  OK(kr_operator_adjoint(b, &adjoint));
  keep_operator(adjoint);
  for (int is_stored = 0; is_stored < 2; is_stored++) {
    kr_operator *first = is_stored ? stored(context, KR_F64, f) : callback(context, KR_F64, f);
    OK(kr_operator_block_matrix(2, 2, (kr_operator *[]){first, adjoint, b, NULL}, &t.op));
    keep_operator(t.op);
    const int64_t iterations = solve(context, t).report.iterations;
    cr_assert(is_stored ? llabs(iterations - found) <= 1 : iterations <= found + 10, "%d, %d",
              (int)found, (int)iterations);
  }
}

DEVICE_TEST(saddle, any_operators_serve_as_its_blocks_on_interleaved_fields) {
  const matrix *plain = flow(8);
  int64_t places[192];
  int64_t fields[192];
  for (int k = 0; k < 192; k++) {
    places[k] = k < 128 ? k / 2 * 3 + k % 2 : (k - 128) * 3 + 2;
    fields[places[k]] = k >= 128;
  }
  kr_operator *identity = NULL;
  OK(kr_operator_identity(context, KR_F64, 64, &identity));
  kr_operator *f = stored(context, KR_F64, block_in(plain, 0, 128, 128));
  const kr_array labels = indices_of(context, KR_I32, 192, fields);
  kr_hints hints = {.fields = &labels,
                    .first_inverse = wrapped(context, preconditioner_for(f, "precond=ldl", NULL)),
                    .schur_inverse = keep_operator(identity)};

  task t = for_saddle(permuted(plain, places, places), KR_F64);
  t.op = callback(context, KR_F64, t.a);
  t.hints = &hints;
  const result r = solve(context, t);
  cr_assert(r.report.iterations <= 35 && strcmp(r.report.method, "minres") == 0, "%s",
            r.report.message);

  OK(kr_operator_inner_solve(solver_for(f, "rtol=1e-3"), &hints.first_inverse));
  keep_operator(hints.first_inverse);
  cr_assert_str_eq(solve(context, t).report.method, "fgmres");
}

DEVICE_TEST(saddle, a_block_diagonal_acts_on_each_field) {
  kr_operator *blocks[] = {stored(context, KR_F64, dense(2, NUMBERS(1, 2, 3, 4))),
                           stored(context, KR_C128, dense(1, NUMBERS(I)))};
  kr_array fields = indices_of(context, KR_I64, 3, (const int64_t[]){0, 1, 0});
  kr_operator *op = NULL;
  OK(kr_operator_block_diagonal(2, blocks, &fields, &op));
  assert_applies(context, keep_operator(op), dense(3, NUMBERS(1, 0, 2, 0, I, 0, 3, 0, 4)));
  assert_applies_adjoint(context, op, dense(3, NUMBERS(1, 0, 2, 0, I, 0, 3, 0, 4)));
  OK(kr_operator_block_diagonal(2, blocks, NULL, &op));
  assert_applies(context, keep_operator(op), dense(3, NUMBERS(1, 2, 0, 3, 4, 0, 0, 0, I)));

  fields = indices_of(context, KR_I64, 3, (const int64_t[]){0, 1, 1});
  REFUSED(kr_operator_block_diagonal(2, blocks, &fields, &op), "field 0 has 1 unknowns");
  fields = indices_of(context, KR_I64, 3, (const int64_t[]){0, 2, 0});
  REFUSED(kr_operator_block_diagonal(2, blocks, &fields, &op), "is 2; it must be from 0 to 1");
}
