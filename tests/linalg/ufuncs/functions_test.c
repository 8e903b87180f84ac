/* Every function on every dtype that it computes in, and every cast. tests/numpy/ checks which
   dtype that is for any operands. */
#include <stdio.h>

#include "kernels/ops/operations.h"
#include "tests/linalg/ufuncs/reference.h"

static bool is_named(const reference *f, const char *name) {
  return strcmp(f->name, name) == 0;
}

/* 8 units in the last place, of the result or of what its last step cancelled or magnified. */
static bool is_right(const reference *f, kr_dtype dtype, const wide *x, wide actual,
                     wide expected) {
  if (is_near(actual, expected, 0)) {
    return true;
  }
  if (is_complex(dtype) && !isfinite(cabsl(expected))) {
    return !isfinite(cabsl(actual));
  }
  long double scale = cabsl(expected);
  if (is_complex(dtype) && is_named(f, "power")) {
    scale *= x[0] == 0 ? 0 : 1 + cabsl(x[1]) + cabsl(x[1] * clogl(x[0]));
  } else if (is_complex(dtype) && is_named(f, "exp2")) {
    scale *= 1 + cabsl(x[0]);
  } else if (strncmp(f->name, "logaddexp", 9) == 0) {
    scale += 1;
  }
  const long double tiniest = dtype == KR_F16 ? 0x1p-14 : by_precision(dtype, DBL_MIN, FLT_MIN);
  const double units = dtype == KR_F16 ? 1 : 8;
  return isfinite(scale) &&
         cabsl(actual - expected) <= units * epsilon_of(dtype) * fmaxl(scale, tiniest);
}

/* Of that shape, or broadcast to it along one axis. */
static kr_array random_operand(kr_context *context, kr_dtype dtype, const int64_t shape[3],
                               bool is_strided) {
  int64_t own[3] = {shape[0], shape[1], shape[2]};
  if (is_strided && random_below(2)) {
    own[random_below(3)] = 1;
  }
  const wide *elements = random_elements(dtype, own[0] * own[1] * own[2], true);
  return (is_strided ? scattered : tensor)(context, dtype, 3, own, elements);
}

static wide *broadcast_elements(kr_array array, const int64_t shape[3]) {
  const wide *own = elements_of(array);
  wide *all = scratch(shape[0] * shape[1] * shape[2], sizeof *all);
  for (int64_t k = 0; k < shape[0] * shape[1] * shape[2]; k++) {
    const int64_t i = k / shape[2] / shape[1] % array.shape[0];
    const int64_t j = k / shape[2] % shape[1] % array.shape[1];
    all[k] = own[(i * array.shape[1] + j) * array.shape[2] + k % shape[2] % array.shape[2]];
  }
  return all;
}

static void check_function(kr_context *context, const reference *f, kr_dtype dtype,
                           bool is_strided) {
  const int64_t shape[3] = {3, 2 + random_below(3), is_strided ? 3 + random_below(60) : 47};
  kr_array operands[3];
  const wide *inputs[3];
  const int arity = f->arity;
  for (int k = 0; k < arity; k++) {
    operands[k] = random_operand(context, dtype, shape, is_strided);
    inputs[k] = broadcast_elements(operands[k], shape);
  }
  kr_ufunc *ufunc = NULL;
  OK(kr_ufunc_builtin(f->name, &ufunc));
  const kr_array probe[3] = {scalar(dtype, 1), scalar(dtype, 1), scalar(dtype, 1)};
  const kr_dtype result = MADE(kr_ufunc_call_new(ufunc, f->arity, probe, RESULT)).dtype;
  const kr_array out = (is_strided ? scattered : tensor)(context, result, 3, shape, NULL);
  OK(kr_ufunc_call(ufunc, f->arity, operands, &out));
  kr_ufunc_destroy(ufunc);

  const wide *actual = elements_of(out);
  for (int64_t i = 0; i < kr_element_count(&out); i++) {
    wide x[3] = {0};
    for (int k = 0; k < arity; k++) {
      x[k] = inputs[k][i];
    }
    const wide expected = round_to(result, refer(f, dtype, x));
    if (!is_right(f, dtype, x, actual[i], expected)) {
      cr_expect_fail(
          "%s(%.20Lg%+.20Lgi, %.20Lg%+.20Lgi) in %s is %.20Lg%+.20Lgi, not %.20Lg%+.20Lgi", f->name,
          creall(x[0]), cimagl(x[0]), creall(x[1]), cimagl(x[1]), kr_dtype_name(dtype),
          creall(actual[i]), cimagl(actual[i]), creall(expected), cimagl(expected));
      return;
    }
  }
}

static wide cast_of(wide x, kr_dtype from, kr_dtype to) {
  if (kr_is_inexact(from) && kr_is_integer(to)) {
    const long double end = ldexpl(1, 8 * (int)kr_dtype_size(to) - kr_is_signed(to));
    return isnan(creall(x)) ? 0
                            : fmaxl(fminl(truncl(creall(x)), end - 1), kr_is_signed(to) ? -end : 0);
  }
  return round_to(to, x);
}

static void check_casts(kr_context *context, kr_dtype from) {
  enum { N = 301 };
  const wide *elements = random_elements(from, N, true);
  const kr_array array = tensor(context, from, SHAPE(N), elements);
  FOR_EVERY_DTYPE(to) {
    wide expected[N];
    for (int k = 0; k < N; k++) {
      expected[k] = cast_of(elements[k], from, to);
    }
    assert_elements(kr_dtype_name(from),
                    MADE(kr_array_convert(&array, context, to, KR_C_ORDER, RESULT)), N, expected,
                    0);
  }
}

static void check_dtype(kr_context *context, kr_dtype dtype) {
  for (int k = 0; k < reference_count; k++) {
    if (takes(&references[k], dtype)) {
      check_function(context, &references[k], dtype, false);
      check_function(context, &references[k], dtype, true);
    }
  }
  check_casts(context, dtype);
}

#define TEST_DTYPE(dtype, suffix)                      \
  KERNEL_TEST(functions, all_are_right_for_##suffix) { \
    check_dtype(context, dtype);                       \
  }
KR_DTYPES(TEST_DTYPE)

Test(functions, each_has_a_reference) {
  cr_assert_eq(reference_count, KR_FUNCTION_COUNT);
}

KERNEL_TEST(functions, every_float16_survives_float32_and_float64_and_ties_go_to_even) {
  const kr_array bits = MADE(kr_array_arange(context, KR_U16, 0, 0x7c00, 1, RESULT));
  kr_array halves;
  OK(kr_array_reinterpret(&bits, KR_F16, &halves));
  const wide *exact = elements_of(halves);
  assert_elements("float32", EVAL("float32(a)", halves), 0x7c00, exact, 0);
  assert_elements("float64", EVAL("float16(float64(a))", halves), 0x7c00, exact, 0);

  wide *even = scratch(0x7c00, sizeof *even);
  for (int k = 0; k + 1 < 0x7c00; k++) {
    even[k] = exact[k + k % 2];
  }
  assert_elements("ties", EVAL("float16((float32(a[1:]) + a[:-1]) / 2)", halves), 0x7bff, even, 0);
  assert_elements("ties", EVAL("float16((float64(a[1:]) + a[:-1]) / 2)", halves), 0x7bff, even, 0);
}

/* One element at a time, as at the end of a loop, nothing is fused. */
KERNEL_TEST(functions, arithmetic_has_the_same_bits_in_any_place_on_any_device) {
  enum { N = 301 };
  const char *text = "(a * b + a) / b - a ** 3 * abs(b) + sqrt(abs(a))";
  FOR_EACH_DTYPE(dtype) {
    const wide *a = random_elements(dtype, N, false);
    const wide *b = random_elements(dtype, N, false);
    wide alone[N];
    for (int k = 0; k < N; k++) {
      alone[k] = *elements_of(EVAL(text, scalar(dtype, a[k]), scalar(dtype, b[k])));
    }
    assert_elements(
        text, EVAL(text, tensor(context, dtype, SHAPE(N), a), tensor(context, dtype, SHAPE(N), b)),
        N, alone, 0);
  }
}

/* A GPU reads 16 bytes in one load, from which its compiler can lose their signs. */
DEVICE_TEST(functions, contiguous_bytes_keep_their_signs_through_a_chain) {
  enum { N = 1024 };
  const wide *x = random_elements(KR_I8, N, true);
  const kr_array a = tensor(context, KR_I8, SHAPE(N), x);
  wide expected[N];
  for (int k = 0; k < N; k++) {
    expected[k] = x[k] == 0 ? 1 : x[k];
  }
  assert_elements("float32", EVAL("float32(a + (a == 0))", a), N, expected, 0);
  assert_elements("int8", EVAL("int8(float32(a + (a == 0)) * 3 / 3)", a), N, expected, 0);
}

DEVICE_TEST(functions, complex_ones_neither_overflow_nor_underflow_early) {
  const wide z[] = {1e308 + 1e308 * I, -1e308 - 3e307 * I, 1e-310 + 2e-310 * I, 1e-200 - 1e200 * I,
                    1 + 1e-300 * I};
  const kr_array a = tensor(context, KR_C128, SHAPE(5), z);
  for (int k = 0; k < reference_count; k++) {
    const reference *f = &references[k];
    if (f->on_complex && (strncmp(f->name, "arc", 3) == 0 || is_named(f, "sqrt") ||
                          is_named(f, "log") || is_named(f, "absolute"))) {
      wide expected[5];
      for (int i = 0; i < 5; i++) {
        expected[i] = f->on_complex(round_to(KR_C128, z[i]), 0, 0);
      }
      char text[32];
      snprintf(text, sizeof text, "%s(a)", f->name);
      assert_elements(text, EVAL(text, a), 5, expected, 1e-13);
    }
  }
  assert_elements("sign", EVAL("sign(1.5 * a[0])", a), 1, WIDE(M_SQRT1_2 + M_SQRT1_2 * I), 1e-15);
  assert_elements("quotient", EVAL("a / a", view(a, "1:")), 4, WIDE(1, 1, 1, 1), 1e-13);
  assert_elements("exp", EVAL("exp(a)", VECTOR(context, KR_C128, 710 + 0.75 * I)), 1,
                  WIDE(cexpl(710 + 0.75 * I)), 1e-15);
}
