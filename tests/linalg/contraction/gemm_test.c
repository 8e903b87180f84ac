#include <sys/mman.h>

#include "kernels/ops/gemm.h"
#include "tests/linalg/dense_reference.h"

#define N KR_NO_TRANSPOSE

static kr_complex any_factor(kr_dtype dtype) {
  const double values[] = {0, 1, 1, -2};
  return (kr_complex){values[random_below(4)], is_complex(dtype) && random_below(2) ? 3 : 0};
}

/* A batch of op(X) with those sides. */
static kr_array factor_for(kr_context *context, kr_dtype dtype, kr_transpose op, int64_t batch,
                           int64_t rows, int64_t cols) {
  return operand(context, dtype, SHAPE(batch, op == N ? rows : cols, op == N ? cols : rows));
}

static void check_gemm(kr_context *context, kr_dtype dtype, int64_t batch, int64_t m, int64_t n,
                       int64_t k) {
  static const char *const a_terms[] = {"bik", "bki", "*bki"};
  static const char *const b_terms[] = {"bkj", "bjk", "*bjk"};
  const kr_transpose op_a = random_below(3);
  const kr_transpose op_b = random_below(3);
  const int64_t shared = random_below(4);
  const kr_array a = factor_for(context, dtype, op_a, shared == 0 ? 1 : batch, m, k);
  const kr_array b = factor_for(context, dtype, op_b, shared == 1 ? 1 : batch, k, n);
  const bool sums = random_below(4) == 0;
  const kr_array c =
      sums ? operand(context, dtype, SHAPE(m, n)) : operand(context, dtype, SHAPE(batch, m, n));
  const kr_complex alpha = any_factor(dtype);
  const kr_complex beta = any_factor(dtype);
  char subscripts[32];
  sprintf(subscripts, "%s,%s->%s", a_terms[op_a], b_terms[op_b], sums ? "ij" : "bij");
  const wide *expected = blend(alpha, plain_einsum(subscripts, ARRAYS(a, b)), beta, c);
  if (kr_equals(beta, 0)) {
    OK(kr_array_assign((kr_array[]){scalar(dtype, NAN)}, &c));
  }
  OK((sums ? kr_gemm_sum : kr_gemm)(alpha, op_a, &a, op_b, &b, beta, &c));
  char what[96];
  sprintf(what, "%s of %ld x (%ld, %ld, %ld)", subscripts, batch, m, n, k);
  assert_elements(what, c, kr_element_count(&c), expected, 0);
}

KERNEL_TEST(gemm, every_op_layout_and_route_agrees_with_a_plain_loop) {
  FOR_EACH_ROUTE(context) {
    FOR_EACH_DTYPE(dtype) {
      for (int trial = 0; trial < 60; trial++) {
        check_gemm(context, dtype, 1 + random_below(3), random_below(8), random_below(8),
                   random_below(6));
      }
    }
  }
}

KERNEL_TEST(gemm, every_width_of_tile_is_right) {
  force_route(context, KR_BY_KERNEL);
  FOR_EACH_DTYPE(dtype) {
    for (int64_t n = 1; n <= 70; n++) {
      check_gemm(context, dtype, 2, 1 + random_below(9), n, 3);
      check_gemm(context, dtype, n, 1 + random_below(2), 2, 2);
    }
  }
}

/* A GPU does not give these products to its plain contraction kernel. */
DEVICE_TEST(gemm, sizes_that_fill_no_block_evenly_are_right) {
  const int64_t sizes[][4] = {
      {70001, 2, 2, 2}, {20011, 3, 3, 3}, {1031, 8, 8, 8},  {251, 13, 11, 17}, {3, 67, 59, 53},
      {1, 9001, 7, 9},  {1, 5, 3, 40009}, {601, 1, 1, 911}, {2, 1, 613, 517},  {1, 811, 701, 1}};
  FOR_EACH_ROUTE(context) {
    for (int k = 0; k < 10; k++) {
      check_gemm(context, KR_F32 + (k + route + 1) % 4, sizes[k][0], sizes[k][1], sizes[k][2],
                 sizes[k][3]);
    }
  }
}

DEVICE_TEST(gemm, an_empty_sum_leaves_beta_c) {
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 3, 0), NULL);
  const kr_array b = tensor(context, KR_F64, SHAPE(2, 0, 4), NULL);
  const kr_array c = MADE(kr_array_full(context, KR_F64, SHAPE(2, 3, 4), KR_C_ORDER,
                                        (kr_array[]){scalar(KR_F64, 7)}, RESULT));
  OK(kr_gemm(ONE, N, &a, N, &b, (kr_complex){2, 0}, &c));
  HOLDS(EVAL("all(a == 14)", c), 1);
  OK(kr_gemm(ONE, N, &a, N, &b, ZERO, &c));
  HOLDS(EVAL("all(a == 0)", c), 1);
}

DEVICE_TEST(gemm, an_alpha_of_0_reads_neither_factor) {
  const kr_array a = tensor(context, KR_F32, SHAPE(1, 1), WIDE(NAN));
  const kr_array c = tensor(context, KR_F32, SHAPE(1, 1), WIDE(3));
  OK(kr_gemm(ZERO, N, &a, N, &a, (kr_complex){2, 0}, &c));
  HOLDS(c, 6);
}

DEVICE_TEST(gemm, vectors_are_promoted_as_in_numpy) {
  const kr_array a = tensor(context, KR_C64, SHAPE(2, 2, 3), NULL);
  const kr_array x = VECTOR(context, KR_C64, 1, I, 0);
  const kr_array ax = MADE(kr_matmul_new(&a, &x, RESULT));
  HAS_TYPE(ax, KR_C64, 2, 2);
  HOLDS(ax, 1 + 2 * I, 4 + 5 * I, 7 + 8 * I, 10 + 11 * I);
  OK(kr_gemm(ONE, KR_ADJOINT, &x, KR_TRANSPOSE, &a, ONE, &ax));
  HOLDS(ax, 2, 8, 14, 20);
  const kr_array xx = scalar(KR_C64, 5);
  OK(kr_gemm(ONE, KR_ADJOINT, &x, N, &x, ONE, &xx));
  HOLDS(xx, 7);
}

DEVICE_TEST(gemm, batches_broadcast_on_several_axes) {
  const kr_array a = operand(context, KR_F64, SHAPE(4, 1, 3, 2, 5));
  const kr_array b = operand(context, KR_F64, SHAPE(6, 3, 5, 2));
  FOR_EACH_ROUTE(context) {
    const kr_array c = MADE(kr_matmul_new(&a, &b, RESULT));
    HAS_TYPE(c, KR_F64, 4, 6, 3, 2, 2);
    EQUALS(c, plain_einsum("pqrik,qrkj->pqrij", ARRAYS(a, b)));
    const kr_array some = operand(context, KR_F64, SHAPE(6, 1, 2, 2));
    OK(kr_gemm_sum(ONE, N, &a, N, &b, ZERO, &some));
    EQUALS(some, plain_einsum("pqrik,qrkj->qij", ARRAYS(a, b)));
  }
  const kr_array one = tensor(context, KR_F64, SHAPE(1, 1), WIDE(3));
  const kr_array repeated = tensor(context, KR_F64, SHAPE(2, 1, 1), NULL);
  OK(kr_gemm(ONE, N, &one, N, &one, ONE, &repeated));
  HOLDS(repeated, 10, 11);
}

DEVICE_TEST(gemm, integers_never_pass_through_floats) {
  const kr_array a = tensor(context, KR_U16, SHAPE(1, 1), WIDE(4099));
  HOLDS(MADE(kr_matmul_new(&a, &a, RESULT)), 24585);
  const kr_array b = VECTOR(context, KR_I64, 0x1p31L + 1, 1);
  HOLDS(MADE(kr_matmul_new(&b, &b, RESULT)), 0x1p62L + 0x1p32L + 2);
}

DEVICE_TEST(gemm, an_output_may_overlap_its_operands) {
  FOR_EACH_ROUTE(context) {
    const kr_array a = operand(context, KR_C128, SHAPE(3, 20, 20));
    const wide *expected = blend(ONE, plain_einsum("bik,*bjk->bij", ARRAYS(a, a)), ONE, a);
    OK(kr_gemm(ONE, N, &a, KR_ADJOINT, &a, ONE, &a));
    EQUALS(a, expected);
  }
}

DEVICE_TEST(gemm, blocks_of_one_matrix_need_no_temporary) {
  const kr_array m = tensor(context, KR_F64, SHAPE(9, 9), whole_numbers(KR_F64, 81));
  const kr_array blocks[] = {view(m, "4:, :4"), view(m, ":4, 4:"), view(m, "4:, 4:")};
  const wide *expected = blend(ONE, plain_einsum("ik,kj->ij", 2, blocks), ONE, blocks[2]);
  kr_prepared *update =
      PREPARE(kr_gemm_prepare(ONE, N, &blocks[0], N, &blocks[1], ONE, &blocks[2], PREPARED));
  cr_assert_eq(info_of(update).workspace_bytes, 0);
  OK(kr_prepared_run(update));
  EQUALS(blocks[2], expected);
}

DEVICE_TEST(gemm, only_strides_that_blas_cannot_take_are_copied) {
  const kr_array whole =
      MADE(kr_array_empty(context, KR_C64, SHAPE(2, 300, 300), KR_C_ORDER, RESULT));
  const kr_array c =
      MADE(kr_array_empty(context, KR_C64, SHAPE(2, 128, 128), KR_FORTRAN_ORDER, RESULT));
  const kr_array d =
      view(MADE(kr_array_empty(context, KR_C64, SHAPE(2, 130, 130), KR_C_ORDER, RESULT)),
           "::-1, 2:, :128");
  const kr_array slice = view(whole, ":, 1:257:2, 7:135");
  const kr_array strided = view(whole, ":, 1:257:2, 7:263:2");
  force_route(context, KR_BY_GEMM);
  for (kr_transpose op = N; op <= KR_ADJOINT; op++) {
    const kr_prepared_info info =
        info_of(PREPARE(kr_gemm_prepare(ONE, op, &slice, op, &slice, ONE, &d, PREPARED)));
    cr_assert(info.gemms == 1 && info.copies == 0 && info.workspace_bytes == 0);
  }
  cr_assert_eq(
      info_of(PREPARE(kr_gemm_prepare(ONE, N, &slice, N, &strided, ONE, &d, PREPARED))).copies, 1);
  cr_assert_eq(
      info_of(PREPARE(kr_gemm_prepare(ONE, N, &slice, N, &slice, ONE, &c, PREPARED))).copies, 1);
}

Test(gemm, sizes_beyond_32_bits_never_reach_blas) {
  kr_contraction c = {.dtype = KR_F32};
  kr_gemm_call call;
  c.axes[KR_SUMS] = (kr_axes){1, {{INT32_MAX, {4, 4, 0}}}};
  cr_assert(kr_as_gemm(&c, &call) && call.k == INT32_MAX);
  c.axes[KR_SUMS].at[0].extent = (1LL << 32) + 5;
  cr_assert_not(kr_as_gemm(&c, &call));
}

CPU_TEST(gemm, a_leading_dimension_beyond_32_bits_is_not_truncated) {
  const int64_t stride = ((1LL << 32) + 2) * 4;
  float *far = mmap(NULL, stride + 8, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (far == MAP_FAILED) {
    cr_skip_test("there is no room for 16 GiB of addresses");
  }
  kr_array a;
  OK(kr_array_wrap(context, far, KR_F32, SHAPE(2, 2), (int64_t[]){stride, 4}, &a));
  OK(kr_array_copy((kr_array[]){tensor(NULL, KR_F32, SHAPE(2, 2), NULL)}, &a));
  FOR_EACH_ROUTE(context) {
    HOLDS(MADE(kr_matmul_new(&a, &a, RESULT)), 7, 10, 15, 22);
  }
  munmap(far, stride + 8);
}

CPU_TEST(gemm, krait_s_own_kernel_gives_the_same_bits_with_any_threads) {
  const kr_array a = random_operand(context, KR_F32, SHAPE(30000, 3, 3));
  const kr_array sums[] = {operand(context, KR_F32, SHAPE(3, 3)),
                           operand(context, KR_F32, SHAPE(3, 3))};
  for (int k = 0; k < 2; k++) {
    OK(kr_context_set_threads(context, 1 + 4 * k));
    OK(kr_gemm_sum(ONE, N, &a, N, &a, ZERO, &sums[k]));
  }
  EQUALS(sums[0], elements_of(sums[1]));
  assert_close("the sum", elements_of(sums[0]), 9, plain_einsum("bik,bkj->ij", ARRAYS(a, a)), 1e-6);
}

DEVICE_TEST(gemm, mismatches_name_both_sides_and_change_nothing) {
  const kr_array a = tensor(context, KR_F64, SHAPE(3, 4), NULL);
  const kr_array b = tensor(context, KR_F64, SHAPE(5, 2), NULL);
  const kr_array c = tensor(context, KR_F64, SHAPE(1, 3), NULL);
  const kr_array singles = tensor(context, KR_F32, SHAPE(3, 4), NULL);
  const kr_array stack = tensor(context, KR_F64, SHAPE(2, 1, 4), NULL);
  REFUSED(kr_gemm(ONE, N, &a, N, &b, ZERO, &c),
          "kr_gemm: A has shape (3, 4) and B has shape (5, 2); the inner");
  REFUSED(kr_gemm(ONE, N, &a, KR_TRANSPOSE, &a, ZERO, &c),
          "op(A) op(B) has shape (3, 3) and C has shape (1, 3)");
  REFUSED(kr_gemm(ONE, N, &stack, KR_TRANSPOSE, &a, ZERO, &c),
          "has shape (2, 1, 3) and C has shape (1, 3)");
  REFUSED(kr_gemm(ONE, N, &a, KR_TRANSPOSE, &singles, ZERO, &c), "B is float32 and C is float64");
  REFUSED(kr_gemm((kr_complex){0, 1}, N, &a, KR_TRANSPOSE, &a, ZERO, &c), "alpha is complex");
  REFUSED(kr_gemm(ONE, (kr_transpose)'T', &a, N, &a, ZERO, &c), "84 is not a kr_transpose");
  REFUSED(kr_gemm(ONE, N, NULL, N, &a, ZERO, &c), "A is null");
  REFUSED(kr_matmul(&stack, (kr_array[]){tensor(context, KR_F64, SHAPE(3, 4, 3), NULL)}, &c),
          "the batch (2) of A");
  REFUSED(kr_matmul((kr_array[]){scalar(KR_F64, 1)}, &a, &c), "too few axes");
  kr_array repeated;
  OK(kr_array_broadcast(&c, SHAPE(3, 3), &repeated));
  REFUSED(kr_gemm(ONE, N, &a, KR_TRANSPOSE, &a, ZERO, &repeated), "its elements overlap");
  HOLDS(c, 1, 2, 3);
}

ACCELERATOR_TEST(gemm, operands_on_two_devices_are_refused) {
  const kr_array here = tensor(context, KR_F64, SHAPE(2, 2), NULL);
  const kr_array there = tensor(NULL, KR_F64, SHAPE(2, 2), NULL);
  REFUSED(kr_gemm(ONE, N, &here, N, &here, ZERO, &there), "and C is on cpu");
  REFUSED(kr_einsum("ij,jk", ARRAYS(there, here), &there),
          "operand 0 is on cpu and operand 1 is on");
  HOLDS(there, 1, 2, 3, 4);
}

DEVICE_TEST(dot, it_conjugates_only_if_asked_and_takes_any_strides) {
  const kr_array reversed = view(VECTOR(context, KR_F64, 1, 2, 3), "::-1");
  const kr_array out = scalar(KR_F64, 0);
  FOR_EACH_ROUTE(context) {
    OK(kr_dot(KR_TRANSPOSE, (kr_array[]){VECTOR(context, KR_F64, 1, 10, 100)}, &reversed, &out));
    HOLDS(out, 123);
    FOR_EACH_DTYPE(dtype) {
      const kr_array x = operand(context, dtype, SHAPE(3, 1, 700));
      const kr_array y = operand(context, dtype, SHAPE(3, 2, 700));
      const kr_array plain = MADE(kr_dot_new(KR_TRANSPOSE, &x, &y, RESULT));
      const kr_array conjugated = MADE(kr_dot_new(KR_ADJOINT, &x, &y, RESULT));
      const kr_array row = view(y, "1, 1");
      const kr_array one = MADE(kr_dot_new(KR_ADJOINT, &row, &row, RESULT));
      EQUALS(plain, plain_einsum("pqk,pqk->pq", ARRAYS(x, y)));
      EQUALS(conjugated, plain_einsum("*pqk,pqk->pq", ARRAYS(x, y)));
      EQUALS(one, plain_einsum("*k,k->", ARRAYS(row, row)));
    }
  }
  REFUSED(kr_dot(KR_TRANSPOSE, &reversed, (kr_array[]){VECTOR(context, KR_F64, 1)}, &out),
          "x has shape (3) and y has shape (1)");
  REFUSED(kr_dot((kr_transpose)3, &reversed, &reversed, &out), "3 is not a kr_transpose");
}

DEVICE_TEST(geam, every_op_agrees_with_a_plain_loop) {
  static const char *const terms[] = {"bij->bij", "bji->bij", "*bji->bij"};
  for (int trial = 0; trial < 18; trial++) {
    const kr_dtype dtype = KR_F32 + trial % 4;
    const kr_transpose op_a = trial % 3;
    const kr_transpose op_b = trial / 3 % 3;
    const kr_array a = factor_for(context, dtype, op_a, 3, 4, 5);
    const kr_array b = factor_for(context, dtype, op_b, 3, 4, 5);
    const kr_array c =
        any_layout(context, dtype, SHAPE(3, 4, 5), plain_einsum(terms[op_b], ARRAYS(b)));
    const kr_complex alpha = any_factor(dtype);
    const kr_complex beta = any_factor(dtype);
    const wide *expected = blend(alpha, plain_einsum(terms[op_a], ARRAYS(a)), beta, c);
    OK(kr_array_assign((kr_array[]){scalar(dtype, NAN)}, &c));
    OK(kr_geam(alpha, op_a, &a, beta, op_b, &b, &c));
    EQUALS(c, expected);
  }
}

DEVICE_TEST(geam, it_transposes_with_no_b_and_broadcasts_only_batches) {
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 5), NULL);
  const kr_array c = tensor(context, KR_F64, SHAPE(5, 2), NULL);
  OK(kr_geam(ONE, KR_TRANSPOSE, &a, ZERO, N, NULL, &c));
  HOLDS(c, 1, 6, 2, 7, 3, 8, 4, 9, 5, 10);
  const kr_array stack = tensor(context, KR_F64, SHAPE(2, 1, 2), NULL);
  OK(kr_geam(ONE, N, &stack, ONE, N, (kr_array[]){VECTOR(context, KR_F64, 10, 20)}, &stack));
  HOLDS(stack, 11, 22, 13, 24);
  REFUSED(kr_geam(ONE, N, &a, ZERO, N, NULL, &c), "op(A) has shape (2, 5) and C has shape (5, 2)");
  REFUSED(kr_geam(ONE, N, (kr_array[]){view(c, ":1")}, ZERO, N, NULL, &c),
          "op(A) has shape (1, 2)");
  REFUSED(kr_geam(ONE, N, &c, ONE, N, NULL, &c), "B is null");
}

DEVICE_TEST(geam, a_matrix_can_be_added_to_its_transpose_in_place) {
  const kr_array a = operand(context, KR_F32, SHAPE(600, 600));
  const wide *expected = blend(ONE, plain_einsum("ji->ij", ARRAYS(a)), ONE, a);
  cr_assert_eq(
      info_of(PREPARE(kr_geam_prepare(ONE, N, &a, ONE, N, &a, &a, PREPARED))).workspace_bytes, 0);
  OK(kr_prepared_run(PREPARE(kr_geam_prepare(ONE, N, &a, ONE, KR_TRANSPOSE, &a, &a, PREPARED))));
  EQUALS(a, expected);
}
