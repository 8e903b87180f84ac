/* A factorisation is right if its factors have their properties, and a plain loop multiplies them
 * back. */
#include "tests/linalg/dense_reference.h"

/* A GPU has routines for one matrix, for a batch, and for a batch of small ones. */
static const int64_t sizes[][3] = {{1, 1, 1},   {1, 7, 4}, {5, 4, 7}, {3, 32, 9}, {4, 37, 35},
                                   {1, 35, 70}, {2, 1, 3}, {2, 0, 3}, {0, 2, 2}};

typedef const int64_t (*size_pointer)[3];
#define FOR_EACH_SIZE(size) \
  for (size_pointer size = sizes; (size) < sizes + sizeof sizes / sizeof *sizes; (size)++)

static double tolerance_for(kr_dtype dtype) {
  return 300 * epsilon_of(dtype);
}

static void assert_product(const char *subscripts, int count, const kr_array *factors,
                           kr_array expected) {
  assert_close(subscripts, plain_einsum(subscripts, count, factors), kr_element_count(&expected),
               elements_of(expected), tolerance_for(expected.dtype));
}

static kr_array identities(kr_dtype dtype, int64_t count, int64_t n) {
  kr_array eye = MADE(kr_array_eye(NULL, dtype, n, n, 0, KR_C_ORDER, RESULT));
  OK(kr_array_broadcast(&eye, SHAPE(count, n, n), &eye));
  return eye;
}

static void assert_orthonormal_columns(kr_array q) {
  assert_product("*bki,bkj->bij", ARRAYS(q, q), identities(q.dtype, q.shape[0], q.shape[2]));
}

/* With `lower`, what lies above the diagonal is 0, and otherwise what lies below it. */
static void assert_triangular(kr_array a, bool lower) {
  const wide *elements = elements_of(a);
  for (int64_t k = 0; k < kr_element_count(&a); k++) {
    const int64_t depth = k / a.shape[2] % a.shape[1] - k % a.shape[2];
    cr_assert((lower ? depth >= 0 : depth <= 0) || elements[k] == 0);
  }
}

static void assert_sorted(kr_array values, int direction) {
  const wide *elements = elements_of(values);
  for (int64_t k = 0; k < kr_element_count(&values); k++) {
    cr_assert(k % values.shape[1] == 0 || direction * creall(elements[k] - elements[k - 1]) >= 0);
  }
}

/* G G^H + shift I, and the same with junk where only the lower triangle is read. */
static kr_array hermitian(kr_context *context, kr_dtype dtype, int64_t count, int64_t n,
                          double shift, kr_array *lower) {
  const kr_array g = random_operand(NULL, dtype, SHAPE(count, n, n));
  wide *elements = blend(ONE, plain_einsum("bik,*bjk->bij", ARRAYS(g, g)), (kr_complex){shift, 0},
                         identities(dtype, count, n));
  const kr_array whole = any_layout(context, dtype, SHAPE(count, n, n), elements);
  for (int64_t k = 0; k < count * n * n; k++) {
    elements[k] += k / n % n < k % n ? NAN : k / n % n == k % n ? I : 0;
  }
  *lower = any_layout(context, dtype, SHAPE(count, n, n), elements);
  return whole;
}

DEVICE_TEST(factor, lu_solves_each_member) {
  FOR_EACH_DTYPE(dtype) {
    FOR_EACH_SIZE(size) {
      const kr_array a = random_operand(context, dtype, SHAPE((*size)[0], (*size)[1], (*size)[1]));
      const kr_array known = random_operand(NULL, dtype, SHAPE((*size)[0], (*size)[1], (*size)[2]));
      const kr_array b = any_layout(context, dtype, 3, known.shape,
                                    plain_einsum("bik,bkj->bij", ARRAYS(a, known)));
      assert_product("bik,bkj->bij", ARRAYS(a, MADE(kr_lu_solve_new(&a, &b, RESULT))), b);
    }
  }
}

DEVICE_TEST(factor, lu_pivots_broadcasts_and_works_in_place) {
  const kr_array swaps = tensor(context, KR_F64, SHAPE(2, 2, 2), WIDE(0, 1, 1, 0, 0, 2, 4, 0));
  const kr_array x =
      MADE(kr_lu_solve_new(&swaps, (kr_array[]){VECTOR(context, KR_F64, 2, 4)}, RESULT));
  HAS_TYPE(x, KR_F64, 2, 2);
  HOLDS(x, 4, 2, 1, 1);
  const kr_array b = tensor(context, KR_F64, SHAPE(3, 2, 1), NULL);
  OK(kr_lu_solve((kr_array[]){view(swaps, "0")}, &b, &b));
  HOLDS(b, 2, 1, 4, 3, 6, 5);
  HOLDS(MADE(kr_lu_solve_new(&swaps, (kr_array[]){view(b, ":2, None")}, RESULT)), 1, 2, 0.25, 1, 3,
        4, 0.75, 2);
}

DEVICE_TEST(factor, cholesky_reads_only_the_lower_triangle) {
  FOR_EACH_DTYPE(dtype) {
    FOR_EACH_SIZE(size) {
      kr_array l;
      const kr_array a = hermitian(context, dtype, (*size)[0], (*size)[1], 1, &l);
      OK(kr_cholesky(&l, &l));
      assert_triangular(l, true);
      assert_product("bik,*bjk->bij", ARRAYS(l, l), a);
    }
  }
}

DEVICE_TEST(factor, qr_has_both_sizes) {
  FOR_EACH_DTYPE(dtype) {
    FOR_EACH_SIZE(size) {
      const kr_array a = random_operand(context, dtype, 3, *size);
      for (kr_factor_size form = KR_ECONOMY; form <= KR_COMPLETE; form++) {
        kr_array q;
        const kr_array r = MADE(kr_qr_new(&a, form, &q, RESULT));
        HAS_TYPE(q, dtype, a.shape[0], a.shape[1],
                 form == KR_COMPLETE ? a.shape[1] : kr_min(a.shape[1], a.shape[2]));
        assert_orthonormal_columns(q);
        assert_triangular(r, false);
        assert_product("bik,bkj->bij", ARRAYS(q, r), a);
        const kr_array alone = operand(context, dtype, 3, r.shape);
        OK(kr_qr(&a, form, NULL, &alone));
        assert_product("bij->bij", ARRAYS(alone), r);
      }
    }
  }
}

DEVICE_TEST(factor, eigh_gives_ascending_values_and_their_vectors) {
  FOR_EACH_DTYPE(dtype) {
    FOR_EACH_SIZE(size) {
      kr_array lower;
      kr_array w;
      const kr_array a = hermitian(context, dtype, (*size)[0], (*size)[1], -2, &lower);
      const kr_array v = MADE(kr_eigh_new(&lower, &w, RESULT));
      assert_sorted(w, 1);
      assert_orthonormal_columns(v);
      assert_product("bik,bk,*bjk->bij", ARRAYS(v, w, v), a);
      const kr_array alone = operand(context, kr_real_type(dtype), 2, w.shape);
      OK(kr_eigh(&lower, &alone, NULL));
      assert_product("bi->bi", ARRAYS(alone), w);
    }
  }
}

static void check_svd(kr_array a) {
  for (kr_factor_size form = KR_ECONOMY; form <= KR_COMPLETE; form++) {
    kr_array u;
    kr_array s;
    kr_array vh = MADE(kr_svd_new(&a, form, &u, &s, RESULT));
    const int64_t k = kr_min(a.shape[1], a.shape[2]);
    HAS_TYPE(u, a.dtype, a.shape[0], a.shape[1], form == KR_COMPLETE ? a.shape[1] : k);
    HAS_TYPE(vh, a.dtype, a.shape[0], form == KR_COMPLETE ? a.shape[2] : k, a.shape[2]);
    assert_sorted(s, -1);
    assert_orthonormal_columns(u);
    assert_product("bik,*bjk->bij", ARRAYS(vh, vh), identities(a.dtype, a.shape[0], vh.shape[1]));
    u.shape[2] = vh.shape[1] = k;
    assert_product("bik,bk,bkj->bij", ARRAYS(u, s, vh), a);
    const kr_array alone = operand(a.context, s.dtype, 2, s.shape);
    OK(kr_svd(&a, form, NULL, &alone, NULL));
    assert_product("bi->bi", ARRAYS(alone), s);
  }
}

DEVICE_TEST(factor, svd_has_both_sizes) {
  FOR_EACH_DTYPE(dtype) {
    FOR_EACH_SIZE(size) {
      check_svd(random_operand(context, dtype, 3, *size));
    }
  }
}

static kr_array of_rank(kr_context *context, kr_dtype dtype, const int64_t *shape, int64_t rank,
                        long double scale) {
  wide *elements =
      plain_einsum("bik,bkj->bij", ARRAYS(operand(NULL, dtype, SHAPE(shape[0], shape[1], rank)),
                                          operand(NULL, dtype, SHAPE(shape[0], rank, shape[2]))));
  for (int64_t k = 0; k < shape[0] * shape[1] * shape[2]; k++) {
    elements[k] *= scale;
  }
  return any_layout(context, dtype, 3, shape, elements);
}

DEVICE_TEST(factor, low_rank_and_extreme_scales_do_no_harm) {
  FOR_EACH_DTYPE(dtype) {
    for (int k = 0; k < 8; k++) {
      const long double scale = ldexpl(1, (k % 2 ? 1 : -1) * (is_single(dtype) ? 80 : 600));
      const int64_t count = k / 2 % 2 ? 3 : 1;
      const kr_array a =
          of_rank(context, dtype, (int64_t[]){count, 9, 6}, k < 4 ? 2 * (k % 2) : 6, scale);
      check_svd(a);
      kr_array q;
      const kr_array r = MADE(kr_qr_new(&a, KR_ECONOMY, &q, RESULT));
      assert_orthonormal_columns(q);
      assert_product("bik,bkj->bij", ARRAYS(q, r), a);
      kr_array w;
      const kr_array h = MADE(
          kr_array_convert((kr_array[]){view(a, ":, :6")}, context, dtype, KR_C_ORDER, RESULT));
      OK(kr_geam(ONE, KR_NO_TRANSPOSE, &h, ONE, KR_ADJOINT, &h, &h));
      const kr_array v = MADE(kr_eigh_new(&h, &w, RESULT));
      assert_product("bik,bk,*bjk->bij", ARRAYS(v, w, v), h);

      kr_array lower;
      const kr_array p = hermitian(context, dtype, count, 5, 1, &lower);
      OK(kr_geam((kr_complex){(double)scale, 0}, KR_NO_TRANSPOSE, &p, ZERO, KR_NO_TRANSPOSE, NULL,
                 &p));
      const kr_array l = MADE(kr_cholesky_new(&p, RESULT));
      assert_product("bik,*bjk->bij", ARRAYS(l, l), p);
      assert_product("bij->bij", ARRAYS(MADE(kr_lu_solve_new(&p, &p, RESULT))),
                     identities(dtype, count, 5));
    }
  }
}

/* Penrose's four conditions determine the pseudoinverse. */
DEVICE_TEST(factor, pinv_and_lstsq_take_any_rank) {
  FOR_EACH_DTYPE(dtype) {
    for (int k = 0; k < 4; k++) {
      const int64_t shape[] = {k < 2 ? 1 : 3, k % 2 ? 9 : 12, k % 2 ? 12 : 9};
      const kr_array a = of_rank(context, dtype, shape, 3, 1);
      const kr_array p = MADE(kr_pinv_new(&a, KR_DEFAULT_RCOND, RESULT));
      assert_product("bik,bkl,blj->bij", ARRAYS(a, p, a), a);
      assert_product("bik,bkl,blj->bij", ARRAYS(p, a, p), p);
      assert_product("*bjk,*bki->bij", ARRAYS(a, p), MADE(kr_matmul_new(&a, &p, RESULT)));
      assert_product("*bjk,*bki->bij", ARRAYS(p, a), MADE(kr_matmul_new(&p, &a, RESULT)));

      kr_array x;
      const kr_array b = random_operand(context, dtype, SHAPE(shape[1], 2));
      const kr_array rank = MADE(kr_lstsq_new(&a, &b, KR_DEFAULT_RCOND, &x, RESULT));
      assert_product("bik,kj->bij", ARRAYS(p, b), x);
      assert_elements("the rank", rank, shape[0], WIDE(3, 3, 3), 0);
    }
  }
}

DEVICE_TEST(factor, rcond_sets_which_singular_values_count) {
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 2), WIDE(2, 0, 0, 0x1p-20));
  const kr_array b = VECTOR(context, KR_F64, 4, 3);
  const kr_array x = VECTOR(context, KR_F64, NAN, NAN);
  const kr_array rank = scalar(KR_I64, 0);
  OK(kr_lstsq(&a, &b, 1e-3, &x, &rank));
  HOLDS(x, 2, 0);
  HOLDS(rank, 1);
  OK(kr_lstsq(&a, &b, KR_DEFAULT_RCOND, &b, NULL));
  HOLDS(b, 2, 0x3p20);
  OK(kr_lstsq((kr_array[]){view(a, ":0")}, (kr_array[]){view(b, ":0")}, 0, &x, &rank));
  HOLDS(x, 0, 0);
  HOLDS(rank, 0);
}

DEVICE_TEST(factor, lstsq_works_at_both_ends_of_the_range) {
  const kr_array a = tensor(context, KR_F32, SHAPE(2, 2, 2),
                            WIDE(2e38, 2e38, 2e38, 2e38, 0x1p-140, 0, 0, 0x1p-140));
  const kr_array b = tensor(context, KR_F32, SHAPE(2, 2, 1), WIDE(2e38, 2e38, 0x1p-140, 0x1p-139));
  kr_array x;
  HOLDS(MADE(kr_lstsq_new(&a, &b, KR_DEFAULT_RCOND, &x, RESULT)), 1, 2);
  assert_elements("x", x, 4, WIDE(0.5, 0.5, 1, 2), 1e-6);
}

DEVICE_TEST(factor, a_failed_member_is_reported_by_its_index) {
  FOR_EACH_DTYPE(dtype) {
    for (int64_t n = 2; n < 200; n += 130) {
      kr_array a = MADE(kr_array_zeros(context, dtype, SHAPE(2, 3, n, n), KR_C_ORDER, RESULT));
      OK(kr_array_assign((kr_array[]){identities(dtype, 3, n)}, &a));
      const kr_array out = MADE(kr_array_convert(&a, context, dtype, KR_C_ORDER, RESULT));
      OK(kr_array_assign((kr_array[]){scalar(dtype, 0)}, (kr_array[]){view(a, "1, 1:, 1, 1")}));
      FAILS(kr_lu_solve(&a, &a, &out), KR_NOT_FACTORED,
            "member (1, 1) of the batch is singular, with no pivot for column 1");
      cr_assert_eq(kr_failed_member(), 4);
      const wide *before = elements_of(out);
      OK(kr_array_assign((kr_array[]){scalar(dtype, -1)}, (kr_array[]){view(a, "0, 2, 0, 0")}));
      FAILS(kr_cholesky(&a, &out), KR_NOT_FACTORED,
            "member (0, 2) of the batch is not positive definite");
      cr_assert_eq(kr_failed_member(), 2);
      OK(kr_array_assign((kr_array[]){scalar(dtype, NAN)}, (kr_array[]){view(a, "1, 0, 1, 0")}));
      FAILS(kr_pinv(&a, 0, &out), KR_NOT_FACTORED, "member (1, 0) of the batch holds a NaN");
      FAILS(kr_cholesky((kr_array[]){view(a, "1, 1")}, (kr_array[]){view(out, "0, 0")}),
            KR_NOT_FACTORED, "A is not positive definite, because its leading 2x2");
      EQUALS(out, before);
    }
  }
}

/* The members are 2 I, diag(1, 0), 4 I and zero. */
DEVICE_TEST(factor, a_solve_returns_the_sound_members_beside_singular_ones) {
  FOR_EACH_DTYPE(dtype) {
    const kr_array a = scattered(context, dtype, SHAPE(4, 2, 2),
                                 WIDE(2, 0, 0, 2, 1, 0, 0, 0, 4, 0, 0, 4, 0, 0, 0, 0));
    const kr_array x = scattered(context, dtype, SHAPE(4, 2), NULL);
    FAILS(kr_lu_solve(&a, (kr_array[]){VECTOR(context, dtype, 4, 8)}, &x), KR_NOT_FACTORED,
          "is singular");
    cr_assert_eq(kr_failed_member(), 1);
    HOLDS(x, 2, 4, NAN, NAN, 1, 2, NAN, NAN);
  }
}

DEVICE_TEST(factor, a_batch_of_70000_is_all_done) {
  kr_array lower;
  kr_array first;
  kr_array second;
  const kr_array a = hermitian(context, KR_F64, 70000, 2, 1, &lower);
  assert_product("bij->bij", ARRAYS(MADE(kr_lu_solve_new(&a, &a, RESULT))),
                 identities(KR_F64, 70000, 2));
  kr_array last = MADE(kr_cholesky_new(&a, RESULT));
  assert_product("bik,bjk->bij", ARRAYS(last, last), a);
  last = MADE(kr_qr_new(&a, KR_ECONOMY, &first, RESULT));
  assert_product("bik,bkj->bij", ARRAYS(first, last), a);
  last = MADE(kr_eigh_new(&a, &first, RESULT));
  assert_product("bik,bk,bjk->bij", ARRAYS(last, first, last), a);
  last = MADE(kr_svd_new(&a, KR_ECONOMY, &first, &second, RESULT));
  assert_product("bik,bk,bkj->bij", ARRAYS(first, second, last), a);
}

DEVICE_TEST(factor, mismatches_name_both_sides) {
  const kr_array a = tensor(context, KR_C64, SHAPE(2, 2), NULL);
  const kr_array wide_one = tensor(context, KR_C64, SHAPE(2, 3), NULL);
  NOT_MADE(kr_cholesky_new(&wide_one, RESULT), "A has shape (2, 3), which is not square");
  NOT_MADE(kr_lu_solve_new(&a, (kr_array[]){view(wide_one, "0")}, RESULT),
           "A has shape (2, 2) and B has shape (3)");
  NOT_MADE(kr_lu_solve_new(&a, (kr_array[]){VECTOR(context, KR_F32, 1, 2)}, RESULT),
           "A is complex64 and B is float32");
  NOT_MADE(kr_pinv_new((kr_array[]){tensor(context, KR_I32, SHAPE(2, 2), NULL)}, 0, RESULT),
           "A is int32");
  REFUSED(kr_eigh(&a, (kr_array[]){view(a, "0")}, NULL),
          "w is complex64 (2), but the result is float32 (2)");
  REFUSED(kr_qr(&wide_one, KR_ECONOMY, &a, &a),
          "R is complex64 (2, 2), but the result is complex64 (2, 3)");
  REFUSED(kr_qr(&a, (kr_factor_size)2, &a, &a), "not a kr_factor_size");
  REFUSED(kr_qr(&a, KR_ECONOMY, &a, &a), "R overlaps another output");
  REFUSED(kr_svd(&a, KR_ECONOMY, &a, NULL, &a), "s is null");
  HOLDS(a, 1, 2, 3, 4);

  kr_array huge = view(a, ":1, :1");
  OK(kr_array_broadcast(&huge, SHAPE(50000, 50000), &huge));
  FAILS(kr_eigh(&huge, (kr_array[]){empty_array(context, KR_F32, 50000)}, NULL), KR_UNSUPPORTED,
        "50000x50000 is too large for the 32-bit");
}
