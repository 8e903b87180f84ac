/* tests/numpy/random_expressions.py compares random ones with NumPy, on the real devices. */
#include "linalg/sparse/csr_transfer.h"
#include "tests/support/arrays.h"
#include "tests/support/models.h"
#include "tests/support/solving.h"

static kr_operator *expression_operator(kr_context *context, kr_dtype dtype, int ndim,
                                        const int64_t *shape, kr_symmetry symmetry,
                                        const char *text, kr_array a) {
  kr_operator *op = NULL;
  OK(kr_operator_expression(context, dtype, ndim, shape, symmetry, text, 1, letters, &a, &op));
  return keep_operator(op);
}

DEVICE_TEST(expression_operator, it_is_solved_and_can_precondition) {
  FOR_EACH_DTYPE(dtype) {
    const kr_array d = VECTOR(NULL, KR_F32, 2, -4, 8);
    kr_operator *op =
        expression_operator(context, dtype, SHAPE(3), KR_HERMITIAN, "a * x + sum(x)", d);
    kr_operator *m = expression_operator(context, dtype, SHAPE(3), KR_HERMITIAN, "x / abs(a)", d);
    OK(EVAL_INTO(&d, "0", d)); /* they have their own copies */
    const matrix *a = dense(3, NUMBERS(3, 1, 1, 1, -3, 1, 1, 1, 9));
    const result r =
        solve(context, (task){a, NUMBERS(8, -2, 30), dtype, .op = op, .preconditioner = m});
    CLOSE(&r.x, 3, NUMBERS(1, 2, 3), 1e-4);
  }
}

DEVICE_TEST(expression_operator, x_has_a_shape_and_the_result_may_have_another) {
  kr_operator *op = expression_operator(context, KR_F64, SHAPE(2, 3), KR_GENERAL,
                                        "a * (x[:, 1:] - x[:, :-1])", scalar(KR_F64, 2));
  const kr_array x = VECTOR(context, KR_C128, 1, 2, 4, I, 3 * I, 9 * I);
  const kr_array y = tensor(context, KR_C128, SHAPE(4), NULL);
  OK(kr_operator_apply(op, &x, &y));
  HOLDS(y, 2, 4, 4 * I, 12 * I);

  const kr_array a = scalar(KR_F64, 1);
  REFUSED(
      kr_operator_expression(context, KR_F64, SHAPE(3), KR_SYMMETRIC, "x[1:]", 0, NULL, NULL, &op),
      "shape (3) to shape (2)");
  REFUSED(
      kr_operator_expression(context, KR_F64, SHAPE(3), KR_GENERAL, "1j * x", 0, NULL, NULL, &op),
      "gives complex128");
  REFUSED(kr_operator_expression(context, KR_F64, SHAPE(3), KR_GENERAL, "a", 1, letters, &a, &op),
          "does not use x");
  REFUSED(kr_operator_expression(context, KR_F64, SHAPE(3), KR_GENERAL, "x", NAMES("x"), &a, &op),
          "vector's name");
  cr_assert_null(op);
}

CPU_TEST(expression_operator, what_is_not_linear_is_refused_at_its_term) {
  const char *const cases[][2] = {
      {"a * x + a", "column 9: the expression is not linear in x: this term does not depend"},
      {"x + x * roll(x, 1)", "column 7: the expression is not linear in x: both factors"},
      {"2 * sin(x)", "column 5: the expression is not linear in x: this function"},
      {"a / x", "column 3: the expression is not linear in x: the divisor"},
      {"x ** 2", "column 3: the expression is not linear in x: this power"},
      {"where(x, x, 0)", "column 1: the expression is not linear in x: the condition"},
      {"where(a, x, 1)", "column 13: the expression is not linear in x: this term"},
      {"x - max(x)", "column 5: the expression is not linear in x: of the reductions"},
      {"pad(x, 1, constant_values=1)", "this term does not depend on x"},
      {"a * conj(x)", "column 5: the expression is not linear in x: this conjugates"},
      {"x + conj(x)", "column 3: the expression is not linear in x: this joins"},
      {"real(x)", "one part of a complex"},
      {"int32(x)", "this cast rounds"},
  };
  const kr_array a = VECTOR(context, KR_F64, 1, 2, 3);
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    kr_operator *op = NULL;
    REFUSED(kr_operator_expression(context, KR_C128, SHAPE(3), KR_GENERAL, cases[k][0], 1, letters,
                                   &a, &op),
            cases[k][1]);
  }
}

/* A particle on a torus: the phase of each hop is in a[0] for the first axis, and in a[1] for the
 * last. */
static const char hopping[] =
    "(4.5 + real(a[0])) * x - a[0] * roll(x, -1, axis=0) - roll(conj(a[0]) * x, 1, axis=0)"
    " - a[1] * roll(x, -1, axis=1) - conj(roll(a[1], 1, axis=1)) * roll(x, 1, axis=1)";

static matrix *hopping_matrix(int64_t rows, int64_t cols, const number *phases) {
  const int64_t n = rows * cols;
  matrix *a = matrix_new(n, n);
  for (int64_t k = 0; k < n; k++) {
    add(a, k, k, 4.5 + creal(phases[k]));
    add_hermitian(a, k, (k + cols) % n, -phases[k]);
    add_hermitian(a, k, k - k % cols + (k + 1) % cols, -phases[n + k]);
  }
  return a;
}

static kr_array grid_of(kr_dtype dtype, int ndim, const int64_t *shape, const number *values) {
  const kr_array array = tensor(NULL, dtype, ndim, shape, NULL);
  fill(&array, values);
  return array;
}

static matrix *entries_of(kr_operator *op) {
  kr_budget budget = {0};
  KR_SCOPED_ARENA(arena, &budget);
  kr_host_csr csr;
  cr_assert(op->has_entries);
  OK(kr_csr_of(&arena, op, 2, &csr));
  cr_assert_eq(kr_csr_nnz(&csr), op->info.nonzeros);
  matrix *a = matrix_new(csr.rows, csr.cols);
  for (int32_t row = 0; row < csr.rows; row++) {
    for (int32_t k = csr.row_ptr[row]; k < csr.row_ptr[row + 1]; k++) {
      cr_assert(k == csr.row_ptr[row] || csr.col_idx[k - 1] < csr.col_idx[k]);
      add(a, row, csr.col_idx[k], kr_value_at(&csr, k));
    }
  }
  return a;
}

/* The lengths of the lines lie on either side of those of a pack, of the sums and of a block. */
KERNEL_TEST(expression_operator, a_hopping_hamiltonian_has_its_product_entries_and_symmetry) {
  const int64_t lengths[] = {3, 11, 37, 140, 300};
  FOR_EACH_DTYPE(dtype) {
    for (int k = 0; k < 5; k++) {
      const int64_t n = 5 * lengths[k];
      const number *phases = random_numbers(dtype, 2 * n);
      const matrix *a = hopping_matrix(5, lengths[k], phases);
      kr_operator *op =
          expression_operator(context, dtype, SHAPE(5, lengths[k]), KR_GENERAL, hopping,
                              grid_of(dtype, SHAPE(2, 5, lengths[k]), phases));
      kr_operator_info info;
      OK(kr_operator_describe(op, &info));
      cr_assert(info.symmetry == (is_complex(dtype) ? KR_HERMITIAN : KR_SYMMETRIC) &&
                info.nonzeros == 5 * n);
      assert_applies(context, op, a);
      assert_applies_adjoint(context, op, a);
      assert_applies(context, op, entries_of(op));
    }
  }
}

/* More terms meet each line than the product takes at once. */
KERNEL_TEST(expression_operator, a_wide_stencil_is_summed_in_batches) {
  enum { N = 90, WIDTH = 8 };
  const number *weights = random_numbers(KR_F64, (int64_t)WIDTH * N);
  const char *text = "a[0] * x";
  matrix *a = matrix_new(N, N);
  for (int k = 1; k < WIDTH; k++) {
    text = text_of("%s + a[%d] * roll(diff(pad(x, 2, 'wrap'), 4), %d)", text, k, 6 * k);
  }
  for (int row = 0; row < N; row++) {
    add(a, row, row, weights[row]);
    for (int k = 5; k < 5 * WIDTH; k++) {
      add(a, row, (row - 6 * (k / 5) + k % 5 - 2 + N) % N,
          weights[k / 5 * N + row] * NUMBERS(1, -4, 6, -4, 1)[k % 5]);
    }
  }
  kr_operator *op = expression_operator(context, KR_F64, SHAPE(N), KR_GENERAL, text,
                                        grid_of(KR_F64, SHAPE(WIDTH, N), weights));
  assert_applies(context, op, a);
  assert_applies_adjoint(context, op, a);
}

DEVICE_TEST(expression_operator, terms_with_reductions_have_an_adjoint_and_a_symmetry) {
  enum { N = 40 };
  const number *v = random_numbers(KR_C128, N);
  matrix *projector = matrix_new(N, N);
  matrix *totals = matrix_new(N, N);
  for (int k = 0; k < N * N; k++) {
    add(projector, k / N, k % N, (k / N == k % N) - v[k / N] * conj(v[k % N]));
    add(totals, k / N, k % N, (k % N <= k / N ? v[k % N] : 0) + 1.0 / N);
  }
  const kr_array a = array_of(NULL, KR_C128, N, v);
  kr_operator *op =
      expression_operator(context, KR_C128, SHAPE(N), KR_GENERAL, "x - a * sum(conj(a) * x)", a);
  assert_applies(context, op, projector);
  OK(kr_operator_check_symmetry(op, KR_HERMITIAN));
  REFUSED(kr_operator_check_symmetry(op, KR_SYMMETRIC), "it is not symmetric: A(1,");
  REFUSED(kr_operator_preconditioner(op, "precond=lu", NULL, &(kr_operator *){NULL}),
          "sums x along a long axis");
  op = expression_operator(context, KR_C128, SHAPE(N), KR_GENERAL, "cumsum(a * x) + mean(x)", a);
  assert_applies(context, op, totals);
  assert_applies_adjoint(context, op, totals);
}

DEVICE_TEST(expression_operator, a_small_asymmetry_in_small_rows_is_found_whatever_was_declared) {
  const kr_array a = VECTOR(NULL, KR_F64, 1e30, 1e30, 0, 1, 1);
  kr_operator *op = expression_operator(context, KR_F64, SHAPE(5), KR_SYMMETRIC,
                                        "a * x + pad(x[4:], (3, 1)) * 1e-9", a);
  REFUSED(kr_operator_check_symmetry(op, KR_SYMMETRIC), "A(4,5) = 1e-09 but A(5,4) = 0");
}

DEVICE_TEST(expression_operator, a_mask_hides_a_coefficient_that_is_not_finite) {
  kr_operator *op =
      expression_operator(context, KR_F64, SHAPE(3), KR_GENERAL,
                          "x + where(a > 0, roll(x, 1) / a, 0)", VECTOR(NULL, KR_F64, 2, 0, 4));
  const matrix *a = dense(3, NUMBERS(1, 0, 0.5, 0, 1, 0, 0, 0.25, 1));
  assert_applies(context, op, a);
  assert_applies_adjoint(context, op, a);
}

/* Two fields on a line, in the first axis of x: [[L, c], [c, -L]] for the second difference L. */
DEVICE_TEST(expression_operator, fields_are_coupled_by_stack_or_by_a_short_sum) {
  enum { N = 20 };
  const matrix *l = second_difference(N, false);
  matrix *a = matrix_new(2L * N, 2L * N);
  for (int64_t k = 0; k < l->count; k++) {
    add(a, l->row[k], l->col[k], l->value[k]);
    add(a, N + l->row[k], N + l->col[k], -l->value[k]);
  }
  for (int k = 0; k < N; k++) {
    add_hermitian(a, k, N + k, 3);
  }
  const char *const texts[] = {
      "stack((3 * x[1] - diff(pad(x[0], 1), 2), 3 * x[0] + diff(pad(x[1], 1), 2)))",
      "sum(a[0, :, :, None] * x + a[1, :, :, None] * diff(x, 2, prepend=0, append=0), axis=1)"};
  for (int k = 0; k < 2; k++) {
    kr_operator *op =
        expression_operator(context, KR_F64, SHAPE(2, N), KR_GENERAL, texts[k],
                            tensor(NULL, KR_F64, SHAPE(2, 2, 2), WIDE(0, 3, 3, 0, -1, 0, 0, 1)));
    const number *x = random_numbers(KR_F64, a->rows);
    const result r =
        solve(context, (task){a, product(a, 0, x), KR_F64, op, .options = "precond=ldl"});
    CLOSE(&r.x, a->rows, x, 1e-12);
    cr_assert(r.last.precond.positive == N && r.last.precond.negative == N);
  }
}

/* Three fields at each site of a grid, which a block couples, and each of which hops along both
   axes. A CPU joins the axes, and must not let a hop pass from the end of one line to the next. */
KERNEL_TEST(expression_operator, fields_may_be_the_last_axis) {
  enum { ROWS = 4, COLS = 70, LINE = 3 * COLS, N = ROWS * LINE };
  FOR_EACH_DTYPE(dtype) {
    const number *blocks = random_numbers(dtype, 3L * N);
    matrix *a = matrix_new(N, N);
    for (int row = 0; row < N; row++) {
      for (int field = 0; field < 3; field++) {
        add(a, row, row - row % 3 + field, blocks[3 * row + field]);
      }
      add(a, row, (row + LINE) % N, 2);
      if (row % LINE >= 3) {
        add(a, row, row - 3, -1);
      }
    }
    kr_operator *op = expression_operator(context, dtype, SHAPE(ROWS, COLS, 3), KR_GENERAL,
                                          "sum(a * x[:, :, None], axis=3) + 2 * roll(x, -1, 0) - "
                                          "pad(x[:, :-1], ((0, 0), (1, 0), (0, 0)))",
                                          grid_of(dtype, SHAPE(ROWS, COLS, 3, 3), blocks));
    cr_assert(op->matrix->function || op->matrix->terms->padded);
    cr_assert_eq(op->info.nonzeros, a->count);
    assert_applies(context, op, a);
    assert_applies_adjoint(context, op, a);
  }
}

/* -div(k grad u) on a square, where k is given on the faces. */
static const char diffusion[] =
    "-diff(a[0, :, 1:] * diff(pad(x, 1)[:, 1:-1], axis=0), axis=0)"
    " - diff(a[1, 1:] * diff(x, prepend=0, append=0))";

static matrix *diffusion_matrix(int64_t side, const number *k) {
  matrix *a = matrix_new(side * side, side * side);
  for (int64_t row = 0; row < a->rows; row++) {
    const int64_t places[] = {row / side, row % side};
    for (int axis = 0; axis < 2; axis++) {
      const number *face =
          k + (axis * (side + 1) + places[0] + axis) * (side + 1) + places[1] + !axis;
      add(a, row, row, face[0] + face[axis ? 1 : side + 1]);
      if (places[axis] > 0) {
        add_hermitian(a, row, row - (axis ? 1 : side), -face[0]);
      }
    }
  }
  return a;
}

static number *conductivities(int64_t side, double spread) {
  number *k = random_numbers(KR_F64, 2 * (side + 1) * (side + 1));
  for (int64_t i = 0; i < 2 * (side + 1) * (side + 1); i++) {
    k[i] = pow(spread, creal(k[i]));
  }
  return k;
}

DEVICE_TEST(expression_operator,
            it_gets_the_stored_matrix_s_preconditioners_also_with_new_operands) {
  enum { SIDE = 60 };
  const number *k = conductivities(SIDE, 2);
  kr_operator *op = expression_operator(context, KR_F64, SHAPE(SIDE, SIDE), KR_GENERAL, diffusion,
                                        grid_of(KR_F64, SHAPE(2, SIDE + 1, SIDE + 1), k));
  kr_operator *m = preconditioner_for(op, "precond=ldl", NULL);
  k = conductivities(SIDE, 30);
  const kr_array values = grid_of(KR_F64, SHAPE(2, SIDE + 1, SIDE + 1), k);
  OK(kr_operator_set_operand(op, "a", &values));
  REFUSED(kr_operator_set_operand(op, "b", &values), "no operand is named 'b'");
  REFUSED(kr_operator_set_operand(op, "a", (kr_array[]){view(values, "0")}),
          "but a is float64 (2, 61, 61)");

  const matrix *a = diffusion_matrix(SIDE, k);
  const number *x = random_numbers(KR_F64, a->rows);
  task t = {a, product(a, 0, x), KR_F64, op, m};
  cr_assert_leq(solve(context, t).report.iterations, 2);
  for (const char **name = (const char *[]){"jacobi", "amg", "ic", "chebyshev", NULL}; *name;
       name++) {
    t = (task){a, t.b, KR_F64, .shift = -0.001, .options = text_of("precond=%s", *name)};
    const result stored_one = solve(context, t);
    t.op = op;
    const result r = solve(context, t);
    cr_assert_leq((double)r.report.iterations, 1.2 * (double)stored_one.report.iterations + 2, "%s",
                  *name);
    CLOSE(&r.x, a->rows, values_of(&stored_one.x), 1e-5);
  }
}

CPU_TEST(expression_operator, auto_preconditions_it_and_the_threads_change_no_bit) {
  enum { SIDE = 300 };
  const number *k = conductivities(SIDE, 100);
  const matrix *a = diffusion_matrix(SIDE, k);
  const number *x = random_numbers(KR_F64, a->rows);
  const task t = {a, product(a, 0, x), KR_F64,
                  expression_operator(context, KR_F64, SHAPE(SIDE, SIDE), KR_GENERAL, diffusion,
                                      grid_of(KR_F64, SHAPE(2, SIDE + 1, SIDE + 1), k)),
                  .may_move = true};
  OK(kr_context_set_threads(context, 1));
  const result alone = solve(context, t);
  cr_assert(strcmp(alone.report.precond, "amg") == 0 && alone.report.iterations <= 30, "%s",
            alone.report.message);
  CLOSE(&alone.x, a->rows, x, 1e-5);
  OK(kr_context_set_threads(context, 5));
  const result shared = solve(context, t);
  CLOSE(&shared.x, a->rows, values_of(&alone.x), 0);
}

DEVICE_TEST(expression_operator, least_squares_uses_its_adjoint) {
  kr_operator *op =
      expression_operator(context, KR_F64, SHAPE(3), KR_GENERAL, "a * diff(x)", scalar(KR_F64, 1));
  const kr_array b = VECTOR(context, KR_F64, 3, 3);
  const kr_array x = empty_array(context, KR_F64, 3);
  OK(kr_solve(op, &b, &x, NULL, NULL));
  CLOSE(&x, 3, NUMBERS(-3, 0, 3), 1e-8);
}

CPU_TEST(expression_operator, one_that_multiplies_out_to_too_many_terms_is_refused) {
  kr_operator *op = NULL;
  FAILS(kr_operator_expression(context, KR_F64, SHAPE(100), KR_GENERAL, "diff(x, 60)", 0, NULL,
                               NULL, &op),
        KR_UNSUPPORTED, "too many terms");
  REFUSED(kr_operator_set_operand(stored(context, KR_F64, matrix_t()), "a", NULL),
          "not an expression");
}
