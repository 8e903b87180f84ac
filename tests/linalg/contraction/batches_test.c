/* Chains, pointer arrays and prepared products. */
#include "tests/linalg/dense_reference.h"

#define N KR_NO_TRANSPOSE

DEVICE_TEST(chain, each_factor_has_its_own_op) {
  FOR_EACH_ROUTE(context) {
    FOR_EACH_DTYPE(dtype) {
      const kr_array f[] = {
          operand(context, dtype, SHAPE(4)), operand(context, dtype, SHAPE(5, 3, 4)),
          operand(context, dtype, SHAPE(2, 1, 6, 3)), operand(context, dtype, SHAPE(6, 2))};
      const kr_transpose ops[] = {KR_ADJOINT, KR_TRANSPOSE, KR_ADJOINT, N};
      const kr_array out = MADE(kr_matmul_chain_new(4, ops, f, RESULT));
      HAS_TYPE(out, dtype, 2, 5, 2);
      EQUALS(out, plain_einsum("*i,qji,*pqkj,kl->pql", 4, f));
    }
  }
  const kr_array a = tensor(context, KR_C64, SHAPE(1, 2), WIDE(I, 2));
  HOLDS(MADE(kr_matmul_chain_new(1, (kr_transpose[]){KR_ADJOINT}, &a, RESULT)), -I, 2);
  NOT_MADE(kr_matmul_chain_new(2, NULL, (kr_array[]){a, a}, RESULT),
           "factor 0 has shape (1, 2) and factor 1 has shape (1, 2)");
}

/* The textbook's recurrence. */
static double fewest_multiplications(int count, const int64_t *sides) {
  double costs[32][32] = {{0}};
  for (int length = 1; length < count; length++) {
    for (int i = 0, j = length; j < count; i++, j++) {
      costs[i][j] = INFINITY;
      for (int k = i; k < j; k++) {
        costs[i][j] = fmin(costs[i][j], costs[i][k] + costs[k + 1][j] +
                                            (double)(sides[i] * sides[k + 1] * sides[j + 1]));
      }
    }
  }
  return costs[0][count - 1];
}

CPU_TEST(chain, its_order_has_the_fewest_multiplications) {
  for (int count = 2; count < 30; count++) {
    int64_t sides[32] = {2 + random_below(30)};
    kr_array factors[32];
    for (int k = 0; k < count; k++) {
      sides[k + 1] = 2 + random_below(30);
      factors[k] = tensor(context, KR_F64, SHAPE(sides[k], sides[k + 1]), NULL);
    }
    const kr_array out = tensor(context, KR_F64, SHAPE(sides[0], sides[count]), NULL);
    const kr_prepared_info info =
        info_of(PREPARE(kr_matmul_chain_prepare(count, NULL, factors, &out, PREPARED)));
    cr_assert_eq(info.multiply_adds, fewest_multiplications(count, sides));
  }
}

CPU_TEST(chain, factors_that_a_batch_shares_are_multiplied_once) {
  const kr_array shared = tensor(context, KR_F64, SHAPE(4, 4), NULL);
  const kr_array batch = tensor(context, KR_F64, SHAPE(100, 4, 4), NULL);
  const kr_array out = tensor(context, KR_F64, SHAPE(100, 4, 4), NULL);
  const kr_prepared_info info = info_of(PREPARE(
      kr_matmul_chain_prepare(3, NULL, (kr_array[]){batch, shared, shared}, &out, PREPARED)));
  cr_assert_eq(info.multiply_adds, 101 * 64);
  cr_assert_eq(info.contractions, 2);
  cr_assert_arr_eq(info.order, ((int32_t[]){1, 2, 0, 3}), 4 * sizeof(int32_t));
}

DEVICE_TEST(chain, a_hundred_factors_reuse_their_workspace) {
  kr_array factors[101];
  factors[0] = tensor(context, KR_I64, SHAPE(2, 2), WIDE(1, 1, 1, 0));
  for (int k = 1; k < 101; k++) {
    factors[k] = k < 90 ? factors[0] : tensor(context, KR_I64, SHAPE(2, 2), WIDE(1, 0, 0, 1));
  }
  const kr_array out = tensor(context, KR_I64, SHAPE(2, 2), NULL);
  kr_prepared *power = PREPARE(kr_matmul_chain_prepare(100, NULL, factors, &out, PREPARED));
  OK(kr_prepared_run(power));
  HOLDS(view(out, "0, 1"), 2880067194370816120); /* Fibonacci's 90th number */
  cr_assert_leq(info_of(power).workspace_bytes, 2048);
  REFUSED(kr_matmul_chain(101, NULL, factors, &out), "1 to 100 are possible");
}

static kr_matrices select_from(kr_array stack, kr_array corners, int64_t rows, int64_t cols) {
  kr_matrices matrices;
  kr_buffer *owner = NULL;
  OK(kr_matrices_select(&stack, &corners, rows, cols, &matrices, &owner));
  keep_buffer(owner);
  return matrices;
}

/* Member `first + k step` of a stack, from element (row, col) on. */
static kr_array corners_of(kr_context *context, int64_t count, int64_t first, int64_t step, int row,
                           int col) {
  wide *corners = scratch(3 * count, sizeof *corners);
  for (int64_t k = 0; k < count; k++) {
    corners[3 * k] = first + k * step;
    corners[3 * k + 1] = row;
    corners[3 * k + 2] = col;
  }
  return tensor(random_below(2) ? context : NULL, KR_I32, SHAPE(count, 3), corners);
}

static void check_pointers(kr_context *context, kr_dtype dtype, int64_t count, int64_t m, int64_t n,
                           int64_t k) {
  const bool shares_b = random_below(3) == 0;
  const kr_array as = operand(context, dtype, SHAPE(count, k + 1, m + 2));
  const kr_array bs = operand(context, dtype, SHAPE(2 * count, k + 1, n + 1));
  const kr_array cs = operand(context, dtype, SHAPE(count, m + 1, n + 1));
  const kr_matrices a = select_from(as, corners_of(context, count, count - 1, -1, 1, 2), k, m);
  const kr_matrices b =
      select_from(bs, corners_of(context, shares_b ? 1 : count, 1, 2, 0, 1), k, n);
  const kr_matrices c = select_from(cs, corners_of(context, count, 0, 1, 1, 0), m, n);

  const kr_array written = view(cs, ":, 1:, :-1");
  const kr_array border = view(cs, ":, :, -1");
  const wide *untouched = elements_of(border);
  const kr_complex alpha = {(double)random_below(4), 0};
  const kr_complex beta = {(double)random_below(3), 0};
  const wide *product = plain_einsum(
      "*bki,bkj->bij",
      ARRAYS(view(as, "::-1, 1:, 2:"), view(bs, shares_b ? "1:2, :-1, 1:" : "1::2, :-1, 1:")));
  const wide *expected = blend(alpha, product, beta, written);
  if (beta.re == 0) {
    OK(kr_array_assign((kr_array[]){scalar(dtype, NAN)}, &written));
  }
  OK(kr_gemm_pointers(alpha, KR_ADJOINT, &a, N, &b, beta, &c));
  EQUALS(written, expected);
  EQUALS(border, untouched);
}

DEVICE_TEST(pointers, chosen_submatrices_are_multiplied_and_no_others) {
  FOR_EACH_ROUTE(context) {
    FOR_EACH_DTYPE(dtype) {
      for (int trial = 0; trial < 10; trial++) {
        check_pointers(context, dtype, 1 + random_below(4), 1 + random_below(8),
                       1 + random_below(8), random_below(9));
      }
    }
  }
}

DEVICE_TEST(pointers, long_batches_and_large_matrices_are_right) {
  FOR_EACH_ROUTE(context) {
    check_pointers(context, KR_F32, 70000, 2, 2, 2);
    check_pointers(context, KR_C128 - 1 - route, 3, 64, 60, 48);
  }
}

DEVICE_TEST(pointers, an_operand_may_repeat_along_any_of_its_axes) {
  const kr_array corner = corners_of(context, 1, 0, 0, 0, 0);
  FOR_EACH_ROUTE(context) {
    for (int axis = 0; axis < 4; axis++) {
      kr_array m[3];
      kr_matrices pointed[3];
      for (int k = 0; k < 3; k++) {
        m[k] = tensor(context, KR_F64, SHAPE(1, 20, 20), whole_numbers(KR_F64, 400));
        m[k].strides[1 + axis % 2] *= k != axis / 2;
        pointed[k] = select_from(m[k], corner, 20, 20);
      }
      OK(kr_gemm_pointers(ONE, N, &pointed[0], N, &pointed[1], ZERO, &pointed[2]));
      EQUALS(m[2], plain_einsum("bik,bkj->bij", 2, m));
    }
  }
}

DEVICE_TEST(pointers, mistakes_are_named) {
  const kr_array stack = tensor(context, KR_F64, SHAPE(2, 3, 3), NULL);
  const kr_array corners = tensor(NULL, KR_I64, SHAPE(2, 3), WIDE(0, 0, 0, 1, 2, 0));
  kr_matrices out;
  kr_buffer *owner = NULL;
  REFUSED(kr_matrices_select(&stack, &corners, 2, 2, &out, &owner),
          "corner 1 is [1, 2, 0], from where 2x2");
  REFUSED(kr_matrices_select(&stack, (kr_array[]){view(corners, ":, :2")}, 1, 1, &out, &owner),
          "a column for each");
  cr_assert_null(owner);

  const kr_matrices rows = select_from(stack, corners, 1, 3);
  const kr_matrices one = select_from(stack, view(corners, ":1"), 1, 1);
  kr_matrices other = one;
  REFUSED(kr_gemm_pointers(ONE, N, &rows, N, &rows, ZERO, &rows),
          "A has shape (1, 3), B has shape (1, 3) and C");
  REFUSED(kr_gemm_pointers(ONE, N, &rows, KR_TRANSPOSE, &rows, ZERO, &one),
          "A has 2 matrices and C has 1");
  other.dtype = KR_F32;
  REFUSED(kr_gemm_pointers(ONE, N, &one, N, &other, ZERO, &one), "B is float32 and C is float64");
  other = rows;
  other.strides[1] = 0;
  REFUSED(kr_gemm_pointers(ONE, N, &one, N, &rows, ZERO, &other), "its elements overlap");
  HOLDS(view(stack, "0, 0"), 1, 2, 3);
}

DEVICE_TEST(prepared, it_reads_its_arrays_anew_and_can_be_bound_to_others) {
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 2), NULL);
  const kr_array b = tensor(context, KR_F64, SHAPE(2, 2), WIDE(0, 1, 1, 0));
  const kr_array c = tensor(context, KR_F64, SHAPE(2, 2), WIDE(0, 0, 0, 0));
  kr_prepared *p = PREPARE(kr_gemm_prepare(ONE, N, &a, N, &b, ONE, &c, PREPARED));
  HOLDS(c, 0, 0, 0, 0);
  OK(kr_prepared_run(p));
  OK(EVAL_INTO(&a, "10 * a", a));
  OK(kr_prepared_run(p));
  HOLDS(c, 22, 11, 44, 33);

  OK(kr_prepared_bind(p, ARRAYS(b, c), &a));
  REFUSED(kr_prepared_bind(p, ARRAYS(view(b, "::-1"), c), &a),
          "with strides (-16, 8), but it was prepared as float64 (2, 2) with strides (16, 8)");
  REFUSED(kr_prepared_bind(p, ARRAYS(b, a), &a), "operand 1 overlaps the result");
  REFUSED(kr_prepared_bind(p, ARRAYS(b), &a), "prepared with 2");
  OK(kr_prepared_run(p));
  HOLDS(a, 54, 53, 52, 51);

  p = (kr_prepared *)&p;
  REFUSED(kr_einsum_prepare("i", ARRAYS(a), &c, &p), "kr_einsum_prepare: ");
  cr_assert_null(p);
}

DEVICE_TEST(prepared, sums_and_pointer_arrays_can_be_prepared_too) {
  const kr_array stack = tensor(context, KR_F32, SHAPE(3, 1, 1), NULL);
  const kr_array sum = tensor(context, KR_F32, SHAPE(1, 1), NULL);
  OK(kr_prepared_run(PREPARE(kr_gemm_sum_prepare(ONE, N, &stack, N, &stack, ONE, &sum, PREPARED))));
  HOLDS(sum, 15);
  kr_matrices m[3];
  for (int k = 0; k < 3; k++) {
    m[k] = select_from(stack, corners_of(context, 1, k, 0, 0, 0), 1, 1);
  }
  kr_prepared *p =
      PREPARE(kr_gemm_pointers_prepare(ONE, N, &m[1], N, &m[2], ZERO, &m[0], PREPARED));
  OK(kr_prepared_run(p));
  OK(kr_prepared_bind(p, ARRAYS(m[0].pointers, m[0].pointers), &m[2].pointers));
  OK(kr_prepared_run(p));
  HOLDS(stack, 6, 2, 36);
}
