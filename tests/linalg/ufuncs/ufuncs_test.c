#include "tests/support/arrays.h"
#include "tests/support/solving.h"

static void destroy_ufunc(void *ufunc) {
  kr_ufunc_destroy(ufunc);
}

static kr_ufunc *builtin(const char *name) {
  kr_ufunc *ufunc = NULL;
  OK(kr_ufunc_builtin(name, &ufunc));
  return keep(ufunc, destroy_ufunc);
}

static kr_ufunc *binary(const char *expression) {
  kr_ufunc *ufunc = NULL;
  OK(kr_ufunc_from_expression(expression, 2, letters, &ufunc));
  return keep(ufunc, destroy_ufunc);
}

#define AXIS(axis) (&(kr_over){.count = 1, .axes = {axis}})

DEVICE_TEST(ufuncs, a_compiled_expression_serves_any_shapes_and_dtypes) {
  const kr_ufunc *f = binary("a * a - b");
  HOLDS(MADE(kr_ufunc_call_new(f, ARRAYS(VECTOR(context, KR_I8, 3, 12), scalar(KR_I8, 1)), RESULT)),
        8, -113);
  HOLDS(MADE(kr_ufunc_call_new(f, ARRAYS(VECTOR(context, KR_C64, I), VECTOR(context, KR_F64, 1, 2)),
                               RESULT)),
        -2, -3);
  NOT_MADE(kr_ufunc_call_new(f, ARRAYS(scalar(KR_I8, 1)), RESULT), "takes 2 operands, not 1");
  kr_ufunc *none = NULL;
  REFUSED(kr_ufunc_builtin("sine", &none), "no ufunc is named 'sine'");
}

DEVICE_TEST(ufuncs, outer_pairs_every_element) {
  const kr_array a = tensor(context, KR_I32, SHAPE(2, 1), NULL);
  const kr_array b = VECTOR(context, KR_F32, 10, 20, 30);
  const kr_array table = MADE(kr_ufunc_outer_new(builtin("subtract"), &a, &b, RESULT));
  HAS_TYPE(table, KR_F64, 2, 1, 3);
  HOLDS(table, -9, -19, -29, -8, -18, -28);
  NOT_MADE(kr_ufunc_outer_new(builtin("sin"), &a, &b, RESULT), "2 operands");
}

DEVICE_TEST(ufuncs, reduce_and_accumulate_go_from_left_to_right) {
  const kr_array a = tensor(context, KR_I32, SHAPE(2, 3), NULL);
  HOLDS(MADE(kr_ufunc_reduce_new(builtin("subtract"), &a, AXIS(1), RESULT)), -4, -7);
  HOLDS(MADE(kr_ufunc_accumulate_new(builtin("divide"), &a, 0, RESULT)), 1, 2, 3, 0.25, (double)0.4,
        0.5);
  HOLDS(MADE(kr_ufunc_reduce_new(binary("10 * a + b"), &a, AXIS(-1), RESULT)), 123, 456);
  HOLDS(MADE(kr_ufunc_accumulate_new(binary("b"), &a, 1, RESULT)), 1, 2, 3, 4, 5, 6);
  HOLDS(MADE(kr_ufunc_accumulate_new(binary("a"), &a, 1, RESULT)), 1, 1, 1, 4, 4, 4);
  NOT_MADE(kr_ufunc_reduce_new(builtin("subtract"), &a, NULL, RESULT), "only one axis");
  NOT_MADE(kr_ufunc_reduce_new(builtin("less"), &a, AXIS(0), RESULT),
           "cannot take its own results");
  NOT_MADE(kr_ufunc_reduce_new(binary("a + sum(b)"), &a, AXIS(0), RESULT),
           "no subscript or reduction");
  NOT_MADE(kr_ufunc_reduce_new(builtin("power"), (kr_array[]){view(a, ":0")}, AXIS(0), RESULT),
           "no identity");
}

DEVICE_TEST(ufuncs, an_expression_gets_its_elements_unrounded) {
  const kr_array a = VECTOR(context, KR_I64, 0, 300, 256, 1000);
  const kr_array counts =
      MADE(kr_ufunc_accumulate_new(binary("int8(a + (b > 200))"), &a, 0, RESULT));
  HAS_TYPE(counts, KR_I8, 4);
  HOLDS(counts, 0, 1, 2, 3);
  HOLDS(MADE(kr_ufunc_reduce_new(binary("a / 2 + (b & 7)"), &a, NULL, RESULT)), 1);
}

DEVICE_TEST(ufuncs, a_recurrence_runs_along_long_and_many_lanes) {
  const kr_ufunc *f = binary("(3 * a + b) % 1009");
  const kr_array a = scattered(context, KR_I64, SHAPE(2100, 70), NULL);
  for (int axis = 0; axis < 2; axis++) {
    wide *expected = elements_of(a);
    for (int k = 0; k < 2100 * 70; k++) {
      if (axis == 0 ? k >= 70 : k % 70 > 0) {
        expected[k] = (int64_t)creall(3 * expected[k - (axis == 0 ? 70 : 1)] + expected[k]) % 1009;
      }
    }
    const kr_array all = MADE(kr_ufunc_accumulate_new(f, &a, axis, RESULT));
    assert_elements("accumulate", all, 2100L * 70, expected, 0);
    const kr_array last = view(all, axis == 0 ? "-1" : ":, -1");
    assert_elements("reduce", MADE(kr_ufunc_reduce_new(f, &a, AXIS(axis), RESULT)), last.shape[0],
                    elements_of(last), 0);
  }
}

DEVICE_TEST(ufuncs, those_with_an_identity_reduce_any_axes_under_a_mask) {
  const kr_array a = EVAL("6 * a", tensor(context, KR_I32, SHAPE(300, 200), NULL));
  HOLDS(MADE(kr_ufunc_reduce_new(builtin("gcd"), &a, NULL, RESULT)), 6);
  const kr_array mask = EVAL("a % 7 == 0", a);
  HOLDS(MADE(kr_ufunc_reduce_new(builtin("gcd"), &a, &(kr_over){.mask = &mask}, RESULT)), 42);
  HOLDS(MADE(kr_ufunc_reduce_new(builtin("bitwise_or"), &a, NULL, RESULT)), (1 << 19) - 2);
  HOLDS(MADE(kr_ufunc_reduce_new(builtin("logical_xor"), &mask, NULL, RESULT)), 60000 / 7 % 2);
  HOLDS(MADE(kr_ufunc_reduce_new(builtin("logaddexp"), (kr_array[]){view(a, ":0")}, NULL, RESULT)),
        -INFINITY);
  HOLDS(MADE(kr_ufunc_reduce_new(builtin("fmax"),
                                 (kr_array[]){VECTOR(context, KR_F16, NAN, 2, NAN)}, NULL, RESULT)),
        2);
}

/* out = scale a + b. It fails at a negative b. */
static kr_status axpy(void *scale, int64_t length, const void *const *inputs, void *out) {
  const double *a = inputs[0];
  const double *b = inputs[1];
  cr_assert(out != a && out != b);
  for (int64_t i = 0; i < length; i++) {
    if (b[i] < 0) {
      return kr_set_error(KR_CALLBACK_ERROR, "b is negative");
    }
    ((double *)out)[i] = *(double *)scale * a[i] + b[i];
  }
  return KR_OK;
}

DEVICE_TEST(ufuncs, a_c_function_runs_on_the_cpu_only) {
  kr_ufunc *f = NULL;
  double scale = 10;
  OK(kr_ufunc_from_function(2, (kr_dtype[]){KR_F64, KR_F64}, KR_F64, axpy, &scale, &f));
  keep(f, destroy_ufunc);
  const kr_array a = scattered(context, KR_F64, SHAPE(40000), NULL);
  if (strcmp(kr_context_device(context), "cpu") != 0) {
    FAILS(kr_ufunc_call(f, ARRAYS(a, a), &a), KR_UNSUPPORTED, "cannot run on");
    return;
  }
  HOLDS(MADE(kr_ufunc_reduce_new(f, (kr_array[]){view(a, ":4")}, NULL, RESULT)), 1234);
  OK(kr_ufunc_call(f, ARRAYS(a, scalar(KR_I16, 3)), &a));
  HOLDS(view(a, "::19999"), 13, 200003, 399993);
  FAILS(kr_ufunc_call(f, ARRAYS(a, scalar(KR_I16, -3)), &a), KR_CALLBACK_ERROR, "b is negative");
  REFUSED(kr_ufunc_call(f, ARRAYS(a, scalar(KR_C64, 3)), &a), "complex64 does not cast safely");
}
