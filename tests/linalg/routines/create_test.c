#include "tests/support/arrays.h"

DEVICE_TEST(create, constants_come_in_every_dtype_and_either_order) {
  const kr_array one = scalar(KR_F64, 1);
  FOR_EVERY_DTYPE(dtype) {
    HOLDS(MADE(kr_array_zeros(context, dtype, SHAPE(1, 3), KR_C_ORDER, RESULT)), 0, 0, 0);
    HOLDS(MADE(kr_array_full(context, dtype, SHAPE(2), KR_C_ORDER, &one, RESULT)), 1, 1);
    const kr_array eye = MADE(kr_array_eye(context, dtype, 2, 3, 1, KR_FORTRAN_ORDER, RESULT));
    HOLDS(eye, 0, 1, 0, 0, 0, 1);
    cr_assert(eye.strides[0] == kr_dtype_size(dtype) && eye.strides[1] == 2 * eye.strides[0]);
  }
  NOT_MADE(kr_array_zeros(context, KR_F64, SHAPE(1LL << 32, 1LL << 32), KR_C_ORDER, RESULT),
           "overflows");

  const kr_array row = tensor(context, KR_F32, SHAPE(3), NULL);
  OK(kr_array_assign((kr_array[]){tensor(NULL, KR_I8, SHAPE(1, 1, 3), WIDE(7, 8, 9))}, &row));
  HOLDS(row, 7, 8, 9);
  cr_assert(kr_array_size(&row) == 3 && kr_array_size(NULL) == -1 &&
            kr_dtype_bytes(row.dtype) == 4);

  int16_t by_columns[] = {1, 2, 3, 4, 5, 6};
  kr_array wrapped;
  OK(kr_array_wrap_fortran(NULL, by_columns, KR_I16, SHAPE(2, 3), &wrapped));
  HOLDS(MADE(kr_array_convert(&wrapped, context, KR_C64, KR_C_ORDER, RESULT)), 1, 3, 5, 2, 4, 6);
}

DEVICE_TEST(create, ranges_have_numpys_ends) {
  HOLDS(MADE(kr_array_arange(context, KR_I8, 5, -2, -3, RESULT)), 5, 2, -1);
  HOLDS(MADE(kr_array_arange(context, KR_F32, 0, 1, 0.25, RESULT)), 0, 0.25, 0.5, 0.75);
  HAS_TYPE(MADE(kr_array_arange(context, KR_F64, 1, 0, 1, RESULT)), KR_F64, 0);
  HOLDS(view(MADE(kr_array_linspace(context, KR_F64, 0.1, 0.3, 50, RESULT)), "::49"), 0.1, 0.3);
  HOLDS(MADE(kr_array_linspace(context, KR_I32, -2, 1, 3, RESULT)), -2, -1, 1);
  HOLDS(MADE(kr_array_linspace(context, KR_F64, 3, 4, 1, RESULT)), 3);
  const kr_grid_axis axes[] = {{.stop = 4, .step = 2}, {.start = 1, .stop = 2, .count = 3}};
  const kr_array grid = MADE(kr_array_mgrid(context, KR_F64, 2, axes, RESULT));
  HAS_TYPE(grid, KR_F64, 2, 2, 3);
  HOLDS(grid, 0, 0, 0, 2, 2, 2, 1, 1.5, 2, 1, 1.5, 2);

  NOT_MADE(kr_array_arange(context, KR_F64, 0, 1, 0, RESULT), "the step is 0");
  NOT_MADE(kr_array_arange(context, KR_F64, 0, 1e300, 1, RESULT), "overflows");
  NOT_MADE(kr_array_arange(context, KR_U8, 0, 257, 1, RESULT), "do not all fit uint8");
}

DEVICE_TEST(create, arrays_join_along_any_axis) {
  const kr_array a = tensor(context, KR_I8, SHAPE(2, 2), NULL);
  const kr_array b = scattered(context, KR_F32, SHAPE(2, 1), WIDE(8, 9));
  const kr_array joined = MADE(kr_concatenate_new(ARRAYS(a, view(a, ":, :0"), b), -1, RESULT));
  HAS_TYPE(joined, KR_F32, 2, 3);
  HOLDS(joined, 1, 2, 8, 3, 4, 9);
  HOLDS(MADE(kr_stack_new(ARRAYS(a, view(a, "::-1")), 2, RESULT)), 1, 3, 2, 4, 3, 1, 4, 2);
  HOLDS(MADE(kr_stack_new(ARRAYS(scalar(KR_I8, 7), view(a, "1, 1")), 0, RESULT)), 7, 4);
  OK(kr_stack(ARRAYS(view(a, "1"), view(a, "0")), 0, &a));
  HOLDS(a, 3, 4, 1, 2);
  NOT_MADE(kr_concatenate_new(ARRAYS(a, b), 0, RESULT),
           "array 0 has shape (2, 2) and array 1 has shape (2, 1)");
  NOT_MADE(kr_stack_new(ARRAYS(a, view(a, "0")), 0, RESULT), "they must agree");
}

/* Random123's known answer for a zero key and counter is 6627e8d5 e169c58d bc57ac4c 9b00dbd8. */
DEVICE_TEST(random, the_generator_is_philox) {
  const kr_array out = tensor(context, KR_F64, SHAPE(1), NULL);
  const long double u = (0xe169c58d6627e8d5 >> 11) * 0x1p-53L;
  const long double v = (0x9b00dbd8bc57ac4c >> 11) * 0x1p-53L;
  OK(kr_random_uniform(&(kr_random){0}, 0, 1, &out));
  HOLDS(out, u);
  OK(kr_random_normal(&(kr_random){0}, 0, 1, &out));
  assert_elements("normal", out, 1, WIDE(sqrtl(-2 * logl(1 - u)) * sinl(M_PIl * (v - 0.5))), 1e-15);
}

KERNEL_TEST(random, a_stream_has_the_same_bits_on_any_device_in_any_pieces) {
  for (kr_dtype dtype = KR_F16; dtype <= KR_C128; dtype++) {
    for (int normal = 0; normal < 2; normal++) {
      kr_status (*draw)(kr_random *, double, double, const kr_array *) =
          normal ? kr_random_normal : kr_random_uniform;
      const kr_array on_host = tensor(NULL, dtype, SHAPE(30, 101), NULL);
      OK(draw(&(kr_random){.seed = 7}, 0.3, 1.7, &on_host));
      const kr_array here = scattered(context, dtype, SHAPE(30, 101), NULL);
      kr_random stream = {.seed = 7};
      OK(draw(&stream, 0.3, 1.7, (kr_array[]){view(here, ":11")}));
      OK(draw(&stream, 0.3, 1.7, (kr_array[]){view(here, "11:")}));
      assert_elements("the stream", here, 3030, elements_of(on_host), 0);
    }
  }
}

/* Each bound is about five standard errors. */
DEVICE_TEST(random, the_distributions_have_their_moments_and_ranges) {
  kr_random stream = {.seed = 1};
  const kr_array x = empty_array(context, KR_F64, 400000);
  OK(kr_random_normal(&stream, 2, 3, &x));
  assert_elements("mean", EVAL("mean(a)", x), 1, WIDE(2), 0.012);
  assert_elements("variance", EVAL("mean((a - 2) ** 2)", x), 1, WIDE(9), 0.012);
  assert_elements("within a deviation", EVAL("mean(abs(a - 2) < 3)", x), 1, WIDE(erf(M_SQRT1_2)),
                  0.006);

  const kr_array halves = empty_array(context, KR_F16, 100000);
  OK(kr_random_uniform(&stream, 0, 1, &halves));
  HOLDS(EVAL("max(a) - min(a)", halves), 1 - 0x1p-11);
  const kr_array dice = empty_array(context, KR_I8, 100000);
  OK(kr_random_uniform(&stream, 1, 7, &dice));
  HOLDS(EVAL("10 * min(a) + max(a)", dice), 16);
  assert_elements("sixes", EVAL("mean(a == 6)", dice), 1, WIDE(1.0 / 6), 0.036);
  REFUSED(kr_random_uniform(&stream, 0, 200, &dice), "do not all fit int8");
  REFUSED(kr_random_uniform(&stream, 0, 1e5, &halves), "does not fit float16");
  REFUSED(kr_random_normal(&stream, 0, 1, &dice), "not floating-point");
}

static const char *text_of(kr_array array) {
  size_t length = 0;
  OK(kr_array_format(&array, 0, NULL, &length));
  char *text = scratch(length + 1, 1);
  OK(kr_array_format(&array, length + 1, text, NULL));
  return text;
}

DEVICE_TEST(format, text_has_numpys_layout) {
  cr_assert_str_eq(text_of(tensor(context, KR_I8, SHAPE(2, 2, 2), WIDE(1, 2, 3, -4, 5, 6, 7, 8))),
                   "[[[ 1,  2],\n  [ 3, -4]],\n\n [[ 5,  6],\n  [ 7,  8]]]");
  cr_assert_str_eq(text_of(tensor(context, KR_U16, SHAPE(2000), NULL)),
                   "[   1,    2,    3, ..., 1998, 1999, 2000]");
  cr_assert_str_eq(text_of(VECTOR(context, KR_C64, 0.1 - 2 * I)), "[0.1-2i]");
  cr_assert_str_eq(text_of(VECTOR(context, KR_BOOL, 1, 0)), "[ True, False]");
  cr_assert_str_eq(text_of(VECTOR(context, KR_F16, 0.1, 1.001)), "[  0.1, 1.001]");
  cr_assert_str_eq(text_of(tensor(context, KR_F64, SHAPE(3, 0), NULL)), "[]");

  char cut[4];
  OK(kr_array_format((kr_array[]){VECTOR(context, KR_F64, 1.25)}, sizeof cut, cut, NULL));
  cr_assert_str_eq(cut, "[1.");
}
