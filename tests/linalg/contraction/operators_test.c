/* Operators from dense arrays, and the products of sparse matrices with dense ones. */
#include "kernels/runtime/context.h"
#include "tests/linalg/dense_reference.h"
#include "tests/support/matrices.h"

/* The result of a constructor whose last argument is OPERATOR. */
#define BUILT(call)          \
  __extension__({            \
    kr_operator *op_ = NULL; \
    OK(call);                \
    keep_operator(op_);      \
  })
#define OPERATOR &op_

#define NOT_BUILT(call, words)              \
  do {                                      \
    kr_operator *op_ = (kr_operator *)&op_; \
    REFUSED(call, words);                   \
    cr_assert_null(op_);                    \
  } while (0)

/* The operator is that matrix: plain, transposed and adjoint, on a vector and on a block. */
static void assert_is(kr_context *context, kr_operator *op, const wide *elements,
                      double tolerance) {
  static const char *const subscripts[] = {"ij,jc->ic", "ji,jc->ic", "*ji,jc->ic"};
  kr_status (*const calls[])(kr_operator *, const kr_array *, const kr_array *) = {
      kr_operator_apply, kr_operator_apply_transpose, kr_operator_apply_adjoint};
  kr_operator_info info;
  OK(kr_operator_describe(op, &info));
  const kr_array a = tensor(NULL, info.dtype, SHAPE(info.rows, info.cols), elements);
  for (int k = 0; k < 6; k++) {
    const int64_t width = k < 3 ? 1 : 2 + random_below(20);
    const kr_dtype dtype = random_below(4) ? info.dtype : kr_complex_type(info.dtype);
    const kr_array x = operand(context, dtype, SHAPE(k % 3 ? info.rows : info.cols, width));
    const kr_array y = operand(context, dtype, SHAPE(k % 3 ? info.cols : info.rows, width));
    OK(calls[k % 3](op, (kr_array[]){view(x, k < 3 ? ":, 0" : ":")},
                    (kr_array[]){view(y, k < 3 ? ":, 0" : ":")}));
    assert_close(subscripts[k % 3], elements_of(y), kr_element_count(&y),
                 plain_einsum(subscripts[k % 3], ARRAYS(a, x)), tolerance);
  }
}

static kr_array eye(int64_t n) {
  return MADE(kr_array_eye(NULL, KR_F64, n, n, 0, KR_C_ORDER, RESULT));
}

DEVICE_TEST(dense_operator, a_matrix_and_a_batch_of_blocks_take_new_values) {
  FOR_EACH_DTYPE(dtype) {
    kr_array a = operand(NULL, dtype, SHAPE(5, 7));
    kr_operator *op = BUILT(kr_operator_dense(context, &a, KR_GENERAL, OPERATOR));
    assert_is(context, op, elements_of(a), 0);
    a = operand(context, dtype, SHAPE(4, 2, 3));
    REFUSED(kr_operator_set_values(op, &a),
            "the values have shape (4, 2, 3), but it was made from shape (5, 7)");
    op = BUILT(kr_operator_dense_blocks(context, &a, KR_GENERAL, OPERATOR));
    a = operand(NULL, dtype, SHAPE(4, 2, 3));
    OK(kr_operator_set_values(op, &a));
    assert_is(context, op, plain_einsum("pij,pq->piqj", ARRAYS(a, eye(4))), 0);
  }
  const kr_array empty = operand(context, KR_F64, SHAPE(3, 0));
  assert_is(context, BUILT(kr_operator_dense(context, &empty, KR_GENERAL, OPERATOR)), NULL, 0);
}

DEVICE_TEST(dense_operator, symmetry_is_judged_by_the_values) {
  const kr_array b = VECTOR(context, KR_C128, 1, I);
  const kr_array x = VECTOR(context, KR_C128, 0, 0);
  const kr_array h = tensor(NULL, KR_C128, SHAPE(2, 2), WIDE(2, I, -I, 3));
  OK(kr_solve(BUILT(kr_operator_dense(context, &h, KR_GENERAL, OPERATOR)), &b, &x, NULL, NULL));
  assert_elements("x", x, 2, WIDE(0.8, 0.6 * I), 1e-12);
  const kr_array blocks =
      tensor(NULL, KR_F64, SHAPE(2, 2, 2), WIDE(1, 2, 2 + 0x1p-51, 1, 1, 5, 6, 1));
  REFUSED(
      kr_operator_check_symmetry(
          BUILT(kr_operator_dense_blocks(context, &blocks, KR_SYMMETRIC, OPERATOR)), KR_SYMMETRIC),
      "A(3,4) = 5 but A(4,3) = 6");
}

DEVICE_TEST(dense_operator, kronecker_products_and_sums_are_their_matrices) {
  FOR_EACH_ROUTE(context) {
    FOR_EACH_DTYPE(dtype) {
      const kr_array f[] = {operand(NULL, dtype, SHAPE(2, 3)), operand(context, dtype, SHAPE(4, 1)),
                            operand(NULL, dtype, SHAPE(3, 5))};
      assert_is(context, BUILT(kr_operator_kron(context, 3, f, KR_GENERAL, OPERATOR)),
                plain_einsum("ia,jb,kc->ijkabc", 3, f), 0);

      const kr_array t[] = {operand(NULL, dtype, SHAPE(3, 3)), operand(NULL, dtype, SHAPE(1, 1)),
                            operand(NULL, dtype, SHAPE(4, 4))};
      wide *sum = scratch(144, sizeof *sum);
      for (int k = 0; k < 3; k++) {
        kr_array factors[] = {eye(3), eye(1), eye(4)};
        factors[k] = t[k];
        sum = blend(ONE, plain_einsum("ia,jb,kc->ijkabc", 3, factors), ONE,
                    tensor(NULL, dtype, SHAPE(144), sum));
      }
      assert_is(context, BUILT(kr_operator_kron_sum(context, 3, t, KR_GENERAL, OPERATOR)), sum, 0);
    }
  }
}

DEVICE_TEST(dense_operator, an_einsum_has_an_adjoint_even_if_it_sums_or_takes_a_diagonal_of_x) {
  FOR_EACH_DTYPE(dtype) {
    const kr_array p = operand(context, dtype, SHAPE(2, 3, 4));
    const kr_array q = operand(NULL, dtype, SHAPE(2, 5, 3));
    assert_is(context,
              BUILT(kr_operator_einsum(context, "wia,wjb,ab->ij", ARRAYS(p, q), SHAPE(4, 3),
                                       KR_GENERAL, OPERATOR)),
              plain_einsum("wia,wjb->ijab", ARRAYS(p, q)), 0);
    const kr_array ones = VECTOR(NULL, KR_F64, 1, 1);
    assert_is(context,
              BUILT(kr_operator_einsum(context, "wia,aas->iw", ARRAYS(p), SHAPE(4, 4, 2),
                                       KR_GENERAL, OPERATOR)),
              plain_einsum("wia,ab,s->iwabs", ARRAYS(p, eye(4), ones)), 0);
  }
}

DEVICE_TEST(dense_operator, a_convolution_has_an_adjoint_in_each_mode_and_by_each_route) {
  for (int trial = 0; trial < (context->backend->dense.transform ? 16 : 8); trial++) {
    const kr_dtype dtype = trial / 4 % 2 ? KR_C128 : KR_F32;
    const kr_convolution_mode mode = trial % 4;
    kr_array w = operand(context, dtype, SHAPE(2, 4));
    kr_operator *op =
        BUILT(kr_operator_convolution(context, &w, mode, trial < 8 ? KR_ROUTE_DIRECT : KR_ROUTE_FFT,
                                      SHAPE(2, 3, 5), KR_GENERAL, OPERATOR));
    w = operand(NULL, dtype, SHAPE(2, 4));
    OK(kr_operator_set_values(op, &w));
    const kr_array units = tensor(NULL, dtype, SHAPE(30, 2, 3, 5), elements_of(eye(30)));
    const kr_array columns = MADE(kr_convolve_new(&units, &w, mode, KR_ROUTE_DIRECT, RESULT));
    assert_is(context, op, plain_einsum("cbij->bijc", ARRAYS(columns)), 50 * epsilon_of(dtype));
  }
}

CPU_TEST(dense_operator, threads_can_share_one_on_the_null_context) {
  const kr_array f[] = {operand(NULL, KR_F64, SHAPE(20, 20)), operand(NULL, KR_F64, SHAPE(20, 20))};
  kr_operator *op = BUILT(kr_operator_kron(NULL, 2, f, KR_GENERAL, OPERATOR));
  const kr_array x = tensor(NULL, KR_F64, SHAPE(200, 20, 20), whole_numbers(KR_F64, 80000));
  const kr_array y = tensor(NULL, KR_F64, SHAPE(200, 20, 20), NULL);
  int failures = 0;
#pragma omp parallel for num_threads(4) reduction(+ : failures)
  for (int64_t k = 0; k < 200; k++) {
    const kr_array from = kr_array_vector(NULL, (double *)x.data + 400 * k, KR_F64, 400);
    const kr_array to = kr_array_vector(NULL, (double *)y.data + 400 * k, KR_F64, 400);
    failures += kr_operator_apply(op, &from, &to) != KR_OK;
  }
  cr_assert_eq(failures, 0);
  const kr_array half =
      tensor(NULL, KR_F64, 3, x.shape, plain_einsum("ia,kab->kib", ARRAYS(f[0], x)));
  EQUALS(y, plain_einsum("jb,kib->kij", ARRAYS(f[1], half)));
}

CPU_TEST(dense_operator, mistakes_are_named) {
  const kr_array a = tensor(NULL, KR_F64, SHAPE(2, 3), NULL);
  const kr_array b = tensor(NULL, KR_F32, SHAPE(2, 2), NULL);
  NOT_BUILT(kr_operator_dense(context, &a, KR_SYMMETRIC, OPERATOR), "only a square operator");
  NOT_BUILT(kr_operator_dense_blocks(context, &a, KR_GENERAL, OPERATOR), "must have 3 axes");
  NOT_BUILT(kr_operator_kron(context, ARRAYS(a, b), KR_GENERAL, OPERATOR),
            "factor 0 is float64 and factor 1 is float32");
  NOT_BUILT(kr_operator_kron_sum(context, ARRAYS(a), KR_GENERAL, OPERATOR),
            "term 0 has shape (2, 3), which is not square");
  NOT_BUILT(kr_operator_einsum(context, "ij,j", ARRAYS(a), SHAPE(4), KR_GENERAL, OPERATOR),
            "but 4 long in operand 1");
  NOT_BUILT(kr_operator_einsum(context, "ij", ARRAYS(a), SHAPE(3), KR_GENERAL, OPERATOR),
            "with x as the last operand");
  NOT_BUILT(kr_operator_dense(context, (kr_array[]){tensor(NULL, KR_I8, SHAPE(1, 1), NULL)},
                              KR_GENERAL, OPERATOR),
            "the dtype is int8");
  NOT_BUILT(kr_operator_convolution(context, &a, KR_CONVOLVE_FULL, 0, SHAPE(5, 5), KR_SYMMETRIC,
                                    OPERATOR),
            "42x25");
}

static wide *formed(const matrix *a) {
  wide *elements = scratch(a->rows * a->cols, sizeof *elements);
  for (int64_t k = 0; k < a->count; k++) {
    elements[a->row[k] * a->cols + a->col[k]] += a->value[k];
  }
  return elements;
}

KERNEL_TEST(sparse_product, every_op_takes_one_vector_or_many_and_follows_new_values) {
  FOR_EACH_DTYPE(dtype) {
    for (int64_t long_row = 0; long_row <= 300; long_row += 300) {
      matrix *a = matrix_new(45, 310);
      for (int64_t k = 0; k < 150 + long_row; k++) {
        add(a, k < long_row ? 7 : random_below(45), k < long_row ? k : random_below(310),
            (number)*whole_numbers(dtype, 1));
      }
      kr_operator *op = stored(context, dtype, a);
      assert_is(context, op, formed(a), 0);
      a = matrix_scaled(-2, a);
      OK(kr_operator_set_values(op, (kr_array[]){array_of(NULL, dtype, a->count, a->value)}));
      assert_is(context, op, formed(a), 0);
    }
  }
}

DEVICE_TEST(sparse_product, a_matrix_that_stops_being_hermitian_gets_an_adjoint) {
  kr_operator *op = stored(context, KR_C64, dense(2, NUMBERS(2, I, -I, 3)));
  assert_is(context, op, WIDE(2, I, -I, 3), 0);
  OK(kr_operator_set_values(op, (kr_array[]){VECTOR(NULL, KR_C64, 2, I, I, 3)}));
  assert_is(context, op, WIDE(2, I, I, 3), 0);
}
