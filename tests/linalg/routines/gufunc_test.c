#include "tests/support/arrays.h"

static double *at(const kr_array *matrix, int64_t i, int64_t j) {
  return (double *)((char *)matrix->data + i * matrix->strides[0] + j * matrix->strides[1]);
}

/* The product, and the sum of its elements. It clears the product before it reads the factors. */
static kr_status product(void *user, const kr_array *x) {
  const int64_t m = x[2].shape[0];
  const int64_t p = x[2].shape[1];
  double total = 0;
  for (int64_t k = 0; k < m * p; k++) {
    double *sum = at(&x[2], k / p, k % p);
    *sum = 0;
    for (int64_t j = 0; j < x[0].shape[1]; j++) {
      *sum += *at(&x[0], k / p, j) * *at(&x[1], j, k % p);
    }
    total += *sum;
  }
  *(double *)x[3].data = total;
  return KR_OK;
}

static const char *const product_source =
    "__device__ void product(kr_view<const double, 2> a, kr_view<const double, 2> b,\n"
    "                        kr_view<double, 2> c, kr_view<double, 0> total) {\n"
    "  total() = 0;\n"
    "  for (int i = 0; i < c.shape[0]; i++) for (int k = 0; k < c.shape[1]; k++) {\n"
    "    c(i, k) = 0;\n"
    "    for (int j = 0; j < a.shape[1]; j++) c(i, k) += a(i, j) * b(j, k);\n"
    "    total() += c(i, k);\n"
    "  }\n"
    "}";

static const kr_dtype doubles[] = {KR_F64, KR_F64, KR_F64, KR_F64};

static void destroy_gufunc(void *gufunc) {
  kr_gufunc_destroy(gufunc);
}

static kr_gufunc *make_product(kr_context *context, const char *signature) {
  kr_gufunc *gufunc = NULL;
  OK(strcmp(kr_context_device(context), "cpu") == 0
         ? kr_gufunc_from_function(signature, doubles, product, NULL, &gufunc)
         : kr_gufunc_from_cuda(context, signature, doubles, product_source, "product", &gufunc));
  return keep(gufunc, destroy_gufunc);
}

REAL_DEVICE_TEST(gufunc, it_broadcasts_over_the_leading_axes) {
  const kr_gufunc *f = make_product(context, "(m,n),(n,p)->(m,p),()");
  const kr_array a = scattered(context, KR_I32, SHAPE(70, 1, 2, 3), NULL);
  const kr_array b = scattered(context, KR_F64, SHAPE(1000, 3, 2), NULL);
  kr_array out[2];
  kr_buffer *owners[2];
  OK(kr_gufunc_call_new(f, ARRAYS(a, b), 2, out, owners));
  keep_buffer(owners[0]);
  keep_buffer(owners[1]);
  HAS_TYPE(out[0], KR_F64, 70, 1000, 2, 2);
  HAS_TYPE(out[1], KR_F64, 70, 1000);
  HOLDS(view(out[0], "0, 0"), 22, 28, 49, 64);
  const kr_array expected = EVAL("sum(a[..., None] * b[:, None], axis=-2)", a, b);
  assert_elements("the products", out[0], 280000, elements_of(expected), 0);
  assert_elements("the totals", out[1], 70000, elements_of(EVAL("sum(a, axis=(2, 3))", expected)),
                  0);
}

REAL_DEVICE_TEST(gufunc, inputs_are_read_first_and_a_scalar_on_the_host_can_be_an_output) {
  const kr_gufunc *f = make_product(context, "(2, 2), (2, 2) -> (2, 2), ()");
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 2), NULL);
  const kr_array total = scalar(KR_F64, 0);
  OK(kr_gufunc_call(f, ARRAYS(a, a), ARRAYS(a, total)));
  HOLDS(a, 7, 10, 15, 22);
  HOLDS(total, 54);
}

REAL_DEVICE_TEST(gufunc, an_empty_inner_axis_is_passed_on) {
  const kr_gufunc *f = make_product(context, "(m,n),(n,p)->(m,p),()");
  const kr_array c = tensor(context, KR_F64, SHAPE(2, 1, 1), NULL);
  OK(kr_gufunc_call(f,
                    ARRAYS(tensor(context, KR_F64, SHAPE(2, 1, 0), NULL),
                           tensor(context, KR_F64, SHAPE(0, 1), NULL)),
                    ARRAYS(c, VECTOR(context, KR_F64, 7, 7))));
  HOLDS(c, 0, 0);
}

CPU_TEST(gufunc, mismatches_are_named) {
  const kr_gufunc *f = make_product(context, "(m,n),(n,p)->(m,p),()");
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 3), NULL);
  const kr_array s = tensor(context, KR_F64, SHAPE(4, 2, 2), NULL);
  const kr_array total = scalar(KR_F64, 0);
  REFUSED(kr_gufunc_call(f, ARRAYS(a, a), ARRAYS(a, total)),
          "axis 'n' has length 3, but input 1 gives it 2; input 0 has shape (2, 3)");
  REFUSED(kr_gufunc_call(f, ARRAYS(view(a, "0"), a), ARRAYS(a, total)),
          "input 0 needs at least 2 axes");
  REFUSED(kr_gufunc_call(f, ARRAYS(s, view(s, "1:")), ARRAYS(s, total)), "do not broadcast");
  REFUSED(kr_gufunc_call(f, ARRAYS(s, s), ARRAYS(s, total)),
          "output 1 has shape (), but its result has shape (4)");
  REFUSED(kr_gufunc_call(f, ARRAYS(EVAL("1j * a", s), s), ARRAYS(s, total)),
          "input 0 is complex128 (4, 2, 2)");
  REFUSED(kr_gufunc_call(f, ARRAYS(s), ARRAYS(s, total)),
          "has 2 inputs and 2 outputs, not 1 and 2");

  kr_gufunc *bad = NULL;
  REFUSED(kr_gufunc_from_function("(m,n)(n)->(m)", doubles, product, NULL, &bad),
          "column 6: expected '->'");
  REFUSED(kr_gufunc_from_cuda(context, "()->()", doubles, "", "f", &bad),
          "needs a CUDA context, not cpu");
  cr_assert_null(bad);
}
