#include "linalg/operator/operator.h"
#include "tests/support/solving.h"

/* The operator that a constructor makes, kept until the test ends. */
#define MADE(constructor, ...)            \
  __extension__({                         \
    kr_operator *made_ = NULL;            \
    OK(constructor(__VA_ARGS__, &made_)); \
    keep_operator(made_);                 \
  })

#define OPERATORS(...) ((kr_operator *[]){__VA_ARGS__})
#define COMPLEX(re, im) ((kr_complex){re, im})

static matrix *random_matrix(kr_dtype dtype, int64_t rows, int64_t cols) {
  matrix *a = matrix_new(rows, cols);
  for (int64_t k = 0; k < 3 * rows && cols > 0; k++) {
    add(a, k / 3, random_below(cols), random_number(dtype));
  }
  return a;
}

static matrix *add_at(matrix *sum, number factor, const matrix *a, int64_t row, int64_t col) {
  for (int64_t k = 0; k < a->count; k++) {
    add(sum, row + a->row[k], col + a->col[k], factor * a->value[k]);
  }
  return sum;
}

static matrix *times(const matrix *a, const matrix *b) {
  matrix *result = matrix_new(a->rows, b->cols);
  for (int64_t i = 0; i < a->count; i++) {
    for (int64_t j = 0; j < b->count; j++) {
      if (a->col[i] == b->row[j]) {
        add(result, a->row[i], b->col[j], a->value[i] * b->value[j]);
      }
    }
  }
  return result;
}

static matrix *identity(int64_t n) {
  return diagonal(n, spectrum_of(n, 1, 0, false));
}

/* On a vector and on a block of three, both ways, and on complex vectors. */
static void assert_is(kr_context *context, kr_operator *op, const matrix *a) {
  kr_operator_info info;
  OK(kr_operator_describe(op, &info));
  cr_assert(info.rows == a->rows && info.cols == a->cols);
  for (int k = 0; k < 6; k++) {
    const matrix *m = k % 2 ? adjoint_of(a) : a;
    const kr_dtype dtype = k < 4 ? info.dtype : is_single(info.dtype) ? KR_C64 : KR_C128;
    const int64_t width = k / 2 == 1 ? 3 : 1;
    const kr_array x =
        block_of(context, dtype, m->cols, width, random_numbers(dtype, m->cols * width));
    const kr_array y = block_of(context, dtype, m->rows, width, NULL);
    OK((k % 2 ? kr_operator_apply_adjoint : kr_operator_apply)(op, &x, &y));
    const double error =
        distance(m->rows, column_of(&y, width - 1), product(m, 0, column_of(&x, width - 1)));
    cr_assert_leq(error, by_precision(dtype, 1e-14, 1e-5), "dtype %d, way %d: %g", dtype, k, error);
  }
  OK(kr_operator_check(op, NULL));
}

static kr_symmetry symmetry_of(const kr_operator *op) {
  kr_operator_info info;
  OK(kr_operator_describe(op, &info));
  return info.symmetry;
}

DEVICE_TEST(algebra, identities_diagonals_multiples_shifts_and_sums_are_their_matrices) {
  enum { N = 37 };
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = random_matrix(dtype, N, N);
    const matrix *b = random_matrix(KR_F32, N, N);
    const number *d = random_numbers(dtype, N);
    const kr_array values = array_of(NULL, dtype, N, d);
    kr_operator *a_op = stored(context, dtype, a);
    kr_operator *b_op = general_callback(context, is_single(dtype) ? KR_F32 : KR_F64, b);
    kr_operator *d_op = MADE(kr_operator_diagonal, context, &values);
    assert_is(context, MADE(kr_operator_identity, context, dtype, N), identity(N));
    assert_is(context, d_op, diagonal(N, d));
    assert_is(context, MADE(kr_operator_scale, COMPLEX(2, -3), a_op),
              add_at(matrix_new(N, N), 2 - 3 * I, a, 0, 0));
    assert_is(context, MADE(kr_operator_shift, a_op, COMPLEX(0.5, 0)),
              add_at(matrix_scaled(1, a), -0.5, identity(N), 0, 0));
    const kr_complex factors[] = {{1, 0}, {-2, 0}, {0.25, 0}};
    assert_is(context, MADE(kr_operator_sum, 3, factors, OPERATORS(b_op, a_op, d_op)),
              add_at(add_at(matrix_scaled(1, b), -2, a, 0, 0), 0.25, diagonal(N, d), 0, 0));
  }
}

DEVICE_TEST(algebra, products_and_adjoints_are_their_matrices) {
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = random_matrix(dtype, 9, 31);
    const matrix *b = random_matrix(KR_F32, 31, 5);
    const matrix *c = random_matrix(dtype, 12, 5);
    kr_operator *a_op = stored(context, dtype, a);
    kr_operator *b_op = stored(context, is_single(dtype) ? KR_F32 : KR_F64, b);
    kr_operator *c_op = general_callback(context, dtype, c);
    kr_operator *c_h = MADE(kr_operator_adjoint, c_op);
    assert_is(context, c_h, adjoint_of(c));
    assert_is(context, MADE(kr_operator_adjoint, c_h), c);
    assert_is(context, MADE(kr_operator_product, 4, OPERATORS(a_op, b_op, c_h, c_op)),
              times(times(a, b), times(adjoint_of(c), c)));
  }
}

DEVICE_TEST(algebra, a_stencils_stored_adjoint_takes_blocks) {
  const kr_stencil stencil = {.ndim = 1,
                              .shape = {3},
                              .count = 2,
                              .offsets = (const int32_t[]){0, 1},
                              .coefficients = array_of(NULL, KR_C128, 2, NUMBERS(2, I))};
  kr_operator *op = MADE(kr_operator_stencil, context, &stencil);
  const matrix *a = dense(3, NUMBERS(2, I, 0, 0, 2, I, 0, 0, 2));
  assert_is(context, op, a);
  assert_is(context, MADE(kr_operator_adjoint, op), adjoint_of(a));
}

CPU_TEST(algebra, nesting_has_a_limit_that_the_stack_can_bear) {
  kr_operator *op = stored(context, KR_F64, matrix_t());
  for (int depth = 0; depth < 128; depth++) {
    op = MADE(kr_operator_scale, COMPLEX(-1, 0), op);
  }
  assert_is(context, op, matrix_t());
  kr_operator *deeper = NULL;
  FAILS(kr_operator_adjoint(op, &deeper), KR_UNSUPPORTED, "nested 128 deep");
}

static kr_status copy_vector(kr_operator *op, const kr_array *x, const kr_array *y) {
  (void)op;
  return kr_array_copy(x, y);
}

static kr_status count_check(kr_operator *op) {
  ++*(int *)op->data;
  return KR_OK;
}

static void destroy_nothing(kr_operator *op) {
  (void)op;
}

CPU_TEST(algebra, an_application_checks_a_leafs_adjoint_twice_at_most_at_any_depth) {
  static const kr_operator_type counting = {
      "a counter", .apply = copy_vector, .destroy = destroy_nothing, .check_adjoint = count_check};
  const kr_operator_info info = {.rows = 1, .cols = 1, .dtype = KR_F64};
  kr_operator *leaf = MADE(kr_operator_create, &counting, context, &info, sizeof(int));
  leaf->apply_adjoint = copy_vector;
  int *checks = leaf->data;
  const kr_array x = array_of(context, KR_F64, 1, NUMBERS(3));
  const kr_array y = array_of(context, KR_F64, 1, NUMBERS(0));

  kr_operator *op = leaf;
  for (int depth = 0; depth < 100; depth++) {
    op = depth % 3 ? MADE(kr_operator_scale, COMPLEX(1, 0), op) : MADE(kr_operator_adjoint, op);
    for (int way = 0; way < 2; way++) {
      *checks = 0;
      OK((way ? kr_operator_apply_adjoint : kr_operator_apply)(op, &x, &y));
      cr_assert_leq(*checks, 2, "depth %d: %d checks", depth, *checks);
      cr_assert(values_of(&y)[0] == 3);
    }
  }
}

CPU_TEST(algebra, a_nested_adjoint_notices_that_a_leaf_has_lost_its_own) {
  kr_operator *leaf = general_callback(context, KR_F64, matrix_t());
  kr_operator *inner = MADE(kr_operator_scale, COMPLEX(-1, 0), leaf);
  kr_operator *outer = MADE(kr_operator_scale, COMPLEX(-1, 0), inner);
  kr_operator *adjoint = MADE(kr_operator_adjoint, outer);
  assert_is(context, adjoint, matrix_t());

  OK(kr_operator_set_adjoint(leaf, NULL));
  const kr_array x = array_of(context, KR_F64, 3, NUMBERS(1, 2, 3));
  const kr_array y = array_of(context, KR_F64, 3, NUMBERS(0, 0, 0));
  FAILS(kr_operator_apply_adjoint(outer, &x, &y), KR_UNSUPPORTED,
        "kr_operator_apply_adjoint: a callback has no adjoint");
  FAILS(kr_operator_apply(adjoint, &x, &y), KR_UNSUPPORTED, "a callback has no adjoint");

  OK(kr_operator_set_symmetry(inner, KR_SYMMETRIC));
  assert_is(context, adjoint, matrix_t());
}

DEVICE_TEST(algebra, a_block_matrix_has_its_blocks_in_place) {
  FOR_EACH_DTYPE(dtype) {
    const matrix *blocks[] = {NULL,
                              random_matrix(dtype, 7, 3),
                              random_matrix(dtype, 7, 0),
                              random_matrix(dtype, 7, 11),
                              identity(5),
                              NULL,
                              NULL,
                              random_matrix(dtype, 5, 11)};
    const int64_t starts[] = {0, 5, 8, 8};
    kr_operator *parts[8] = {[4] = MADE(kr_operator_identity, context, dtype, 5)};
    matrix *whole = matrix_new(12, 19);
    for (int k = 0; k < 8; k++) {
      if (blocks[k]) {
        parts[k] = parts[k] ? parts[k] : stored(context, dtype, blocks[k]);
        add_at(whole, 1, blocks[k], k < 4 ? 0 : 7, starts[k % 4]);
      }
    }
    assert_is(context, MADE(kr_operator_block_matrix, 2, 4, parts), whole);
  }
}

DEVICE_TEST(algebra, an_embedding_is_the_real_matrix_in_either_layout_at_any_address) {
  for (int k = 0; k < 4; k++) {
    const kr_dtype dtype = k % 2 ? KR_C64 : KR_C128;
    const bool is_stacked = k >= 2;
    const matrix *a = random_matrix(dtype, 9, 6);
    matrix *real = matrix_new(18, 12);
    for (int64_t e = 0; e < 4 * a->count; e++) {
      const int64_t i = e % 2;
      const int64_t j = e / 2 % 2;
      const number z = a->value[e / 4];
      add(real, is_stacked ? a->row[e / 4] + 9 * i : 2 * a->row[e / 4] + i,
          is_stacked ? a->col[e / 4] + 6 * j : 2 * a->col[e / 4] + j,
          i == j ? creal(z)
          : i    ? cimag(z)
                 : -cimag(z));
    }
    kr_operator *op = MADE(kr_operator_real_embedding, stored(context, dtype, a),
                           is_stacked ? KR_STACKED : KR_INTERLEAVED);
    assert_is(context, op, real);

    kr_operator *one = MADE(kr_operator_identity, context, k % 2 ? KR_F32 : KR_F64, 1);
    assert_is(context, MADE(kr_operator_block_matrix, 2, 2, OPERATORS(one, NULL, NULL, op)),
              add_at(add_at(matrix_new(19, 13), 1, identity(1), 0, 0), 1, real, 1, 1));
  }
}

CPU_TEST(algebra, symmetry_carries_through_only_where_it_follows) {
  kr_operator *h = stored(context, KR_C128, dense(2, NUMBERS(2, I, -I, 3)));
  kr_operator *s = stored(context, KR_C128, dense(2, NUMBERS(2, I, I, 3)));
  kr_operator *r = stored(context, KR_F64, dense(2, NUMBERS(2, 1, 1, 5)));
  kr_operator *b = stored(context, KR_C128, dense(2, NUMBERS(1, 2 * I, 3, 4)));
  kr_operator *b_h = MADE(kr_operator_adjoint, b);
  kr_operator *h_b = MADE(kr_operator_product, 2, OPERATORS(h, b));
  const struct {
    kr_operator *op;
    kr_symmetry symmetry;
  } cases[] = {
      {MADE(kr_operator_scale, COMPLEX(-2, 0), h), KR_HERMITIAN},
      {MADE(kr_operator_scale, COMPLEX(0, 1), h), KR_GENERAL},
      {MADE(kr_operator_shift, h, COMPLEX(1, 0)), KR_HERMITIAN},
      {MADE(kr_operator_shift, h, COMPLEX(1, 1)), KR_GENERAL},
      {MADE(kr_operator_shift, r, COMPLEX(1, 1)), KR_SYMMETRIC},
      {MADE(kr_operator_sum, 2, NULL, OPERATORS(h, r)), KR_HERMITIAN},
      {MADE(kr_operator_sum, 2, NULL, OPERATORS(s, r)), KR_SYMMETRIC},
      {MADE(kr_operator_sum, 2, NULL, OPERATORS(h, s)), KR_GENERAL},
      {MADE(kr_operator_sum, 2, NULL, OPERATORS(b, b_h)), KR_HERMITIAN},
      {MADE(kr_operator_sum, 3, NULL, OPERATORS(b, b, b_h)), KR_GENERAL},
      {MADE(kr_operator_sum, 2, ((kr_complex[]){{0, 1}, {0, -1}}), OPERATORS(b, b_h)),
       KR_HERMITIAN},
      {MADE(kr_operator_product, 2, OPERATORS(b_h, b)), KR_HERMITIAN},
      {MADE(kr_operator_product, 2, OPERATORS(b_h, h_b)), KR_HERMITIAN},
      {MADE(kr_operator_product, 3, OPERATORS(b_h, s, b)), KR_GENERAL},
      {MADE(kr_operator_product, 2, OPERATORS(h, r)), KR_GENERAL},
      {MADE(kr_operator_product, 2, OPERATORS(s, s)), KR_SYMMETRIC},
      {MADE(kr_operator_adjoint, s), KR_SYMMETRIC},
      {MADE(kr_operator_block_matrix, 2, 2, OPERATORS(h, b_h, b, NULL)), KR_HERMITIAN},
      {MADE(kr_operator_block_matrix, 2, 2, OPERATORS(h, b, b, NULL)), KR_GENERAL},
      {MADE(kr_operator_block_matrix, 2, 2, OPERATORS(h, NULL, r, h)), KR_GENERAL},
      {MADE(kr_operator_real_embedding, h, KR_STACKED), KR_SYMMETRIC},
      {MADE(kr_operator_real_embedding, s, KR_STACKED), KR_GENERAL},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    cr_assert_eq(symmetry_of(cases[k].op), cases[k].symmetry, "case %zu", k);
    OK(kr_operator_check(cases[k].op, NULL));
  }
  REFUSED(kr_operator_check_symmetry(h_b, KR_HERMITIAN), "kr_operator_set_symmetry");
  OK(kr_operator_set_symmetry(h_b, KR_HERMITIAN));
  REFUSED(kr_operator_check(h_b, NULL), "it is not Hermitian");
}

DEVICE_TEST(algebra, it_follows_its_parts_values_and_outlives_their_handles) {
  const kr_sparse entries = sparse_of(KR_F64, dense(2, NUMBERS(1, 2, 2, 4)));
  kr_operator *a = NULL;
  kr_operator *shifted = NULL;
  OK(kr_operator_sparse(context, &entries, &a));
  OK(kr_operator_shift(a, COMPLEX(1, 0), &shifted));
  kr_operator *square = MADE(kr_operator_product, 2, OPERATORS(shifted, shifted));
  kr_operator_destroy(shifted);
  cr_assert_eq(symmetry_of(square), KR_SYMMETRIC);

  const kr_array values = array_of(context, KR_F64, 4, NUMBERS(2, 2, 3, 5));
  OK(kr_operator_set_values(a, &values));
  kr_operator_destroy(a);
  cr_assert_eq(symmetry_of(square), KR_GENERAL);
  assert_is(context, square, dense(2, NUMBERS(7, 10, 15, 22)));
}

DEVICE_TEST(algebra, minres_solves_a_saddle_point_with_a_block_preconditioner) {
  enum { N = 30, M = 8 };
  FOR_EACH_DTYPE(dtype) {
    const matrix *a = diagonal(N, spectrum_of(N, 50, 0, false));
    const matrix *b = plant(dtype, GENERAL, M, N, spectrum_of(M, 2, 0, false)).a;
    const matrix *whole = add_at(add_at(add_at(matrix_new(N + M, N + M), 1, a, 0, 0), 1, b, N, 0),
                                 1, adjoint_of(b), 0, N);
    kr_operator *b_op = stored(context, dtype, b);
    const kr_array inverse = array_of(context, dtype, N, spectrum_of(N, 0.02, 0, false));
    kr_operator *m = MADE(kr_operator_block_matrix, 2, 2,
                          OPERATORS(MADE(kr_operator_diagonal, context, &inverse), NULL, NULL,
                                    MADE(kr_operator_identity, context, dtype, M)));
    kr_operator *op =
        MADE(kr_operator_block_matrix, 2, 2,
             OPERATORS(stored(context, dtype, a), MADE(kr_operator_adjoint, b_op), b_op, NULL));
    const result r = solve(context, (task){whole, random_numbers(dtype, N + M), dtype, op, m});
    cr_assert_str_eq(r.report.method, "minres");
    cr_assert_leq(r.report.iterations, 4L * M);
  }
}

DEVICE_TEST(algebra, a_diagonal_is_an_exact_preconditioner_for_its_inverse) {
  const kr_array inverse = array_of(context, KR_F64, 3, NUMBERS(1, 0.5, 0.125));
  for (kr_dtype dtype = KR_F64; dtype <= KR_C128; dtype += 2) {
    const task t = {diagonal(3, NUMBERS(1, 2, 8)), random_numbers(dtype, 3), dtype,
                    .preconditioner = MADE(kr_operator_diagonal, context, &inverse)};
    cr_assert_eq(solve(context, t).report.iterations, 1);
  }
}

CPU_TEST(algebra, the_null_contexts_operators_serve_many_threads_at_once) {
  enum { N = 5000, CALLERS = 4 };
  const matrix *a = random_matrix(KR_F64, N, N);
  kr_operator *a_op = stored(NULL, KR_F64, a);
  kr_operator *op = MADE(kr_operator_product, 2, OPERATORS(a_op, a_op));
  kr_array x[CALLERS];
  kr_array y[CALLERS];
  for (int k = 0; k < CALLERS; k++) {
    x[k] = array_of(NULL, KR_F64, N, random_numbers(KR_F64, N));
    y[k] = empty_array(NULL, KR_F64, N);
  }
  int failures = 0;
#pragma omp parallel for num_threads(CALLERS) schedule(static, 1) reduction(+ : failures)
  for (int k = 0; k < 200 * CALLERS; k++) {
    failures += kr_operator_apply(op, &x[k % CALLERS], &y[k % CALLERS]) != KR_OK;
  }
  cr_assert_eq(failures, 0);
  for (int k = 0; k < CALLERS; k++) {
    CLOSE(&y[k], N, product(a, 0, product(a, 0, values_of(&x[k]))), 1e-14);
  }
}

CPU_TEST(algebra, parts_that_do_not_fit_are_refused) {
  kr_operator *square = stored(context, KR_F64, matrix_t());
  kr_operator *wide = stored(context, KR_F64, matrix_new(2, 3));
  kr_operator *single = stored(context, KR_F32, matrix_t());
  host_callback user = {matrix_t(), KR_F64};
  kr_operator *one_way = callback_with(context, &user, KR_GENERAL);
  kr_operator *out = NULL;
  REFUSED(kr_operator_sum(2, NULL, OPERATORS(square, wide), &out),
          "term 0 is 3x3 and term 1 is 2x3");
  REFUSED(kr_operator_sum(2, NULL, OPERATORS(square, single), &out), "one precision");
  REFUSED(kr_operator_sum(2, NULL, OPERATORS(square, NULL), &out), "term 1 is null");
  REFUSED(kr_operator_sum(0, NULL, OPERATORS(square), &out), "at least one");
  REFUSED(kr_operator_scale(COMPLEX(NAN, 0), square, &out), "not finite");
  REFUSED(kr_operator_scale(COMPLEX(1e60, 0), single, &out), "not finite in float32");
  REFUSED(kr_operator_shift(wide, COMPLEX(1, 0), &out), "only a square one");
  REFUSED(kr_operator_product(2, OPERATORS(square, wide), &out), "the inner sizes must agree");
  REFUSED(kr_operator_block_matrix(1, 2, OPERATORS(square, wide), &out),
          "in row 0, block 0 has 3 rows and block 1 has 2");
  REFUSED(kr_operator_block_matrix(2, 1, OPERATORS(square, NULL), &out), "row 1 are all null");
  REFUSED(kr_operator_real_embedding(square, KR_STACKED, &out), "only a complex one");
  REFUSED(kr_operator_identity(context, KR_I32, 3, &out), "int32");
  FAILS(kr_operator_adjoint(MADE(kr_operator_scale, COMPLEX(2, 0), one_way), &out), KR_UNSUPPORTED,
        "a callback has no adjoint");
  cr_assert_null(out);
}
