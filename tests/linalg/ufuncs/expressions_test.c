#include <stdio.h>

#include "tests/support/arrays.h"

DEVICE_TEST(expressions, operators_have_pythons_precedence) {
  const kr_array a = VECTOR(context, KR_I64, 2, -7);
  HOLDS(EVAL("-a ** 2 + 3 * a // 2 % 5", a), -1, -45);
  HOLDS(EVAL("2 ** 3 ** 2 - a - 1", a), 509, 518);
  HOLDS(EVAL("1 + a << 2 & 28 | 1 ^ 3", a), 14, 10);
  HOLDS(EVAL("(a > 0) & (a < 5) | ~(a == a)", a), 1, 0);
  HOLDS(EVAL(" a\n*\t2 ** -1 ", a), 1, -3.5);
}

DEVICE_TEST(expressions, numbers_take_the_arrays_precision_and_scalars_keep_their_own) {
  const kr_array a = VECTOR(context, KR_F32, 1);
  HOLDS(EVAL("(a + 1e-8) - a", a), 0);
  HAS_TYPE(EVAL("a * sqrt(2) * pi", a), KR_F32, 1);
  HAS_TYPE(EVAL("a * 1j", a), KR_C64, 1);
  HAS_TYPE(EVAL("a * b", a, scalar(KR_F64, 2)), KR_F64, 1);
  HOLDS(EVAL("a * b + c", a, scalar(KR_F32, 3), scalar(KR_I8, -1)), 2);
  HOLDS(EVAL("a * 2 ** 70", a), 0x1p70);

  const kr_array bytes = VECTOR(context, KR_U8, 250, 3);
  HOLDS(EVAL("a + 10", bytes), 4, 13);
  HOLDS(EVAL("a > -1", bytes), 1, 1);
  HOLDS(EVAL("a == 259", bytes), 0, 0);
  NOT_MADE(EVAL_NEW("a + 300", bytes), "300 is out of range for uint8; a is uint8 (2)");
  NOT_MADE(EVAL_NEW("a ** -1", VECTOR(context, KR_I32, 2)), "no negative power");
}

DEVICE_TEST(expressions, signed_and_unsigned_integers_compare_exactly) {
  const kr_array a = VECTOR(context, KR_I64, -1, 0x1p63L - 1, 5);
  const kr_array b = VECTOR(context, KR_U64, 0x1p64L - 1, 0x1p63L, 5);
  HOLDS(EVAL("a < b", a, b), 1, 1, 0);
  HOLDS(EVAL("b == a", a, b), 0, 0, 1);
  HOLDS(EVAL("b == 18446744073709551615", a, b), 1, 0, 0);
}

CPU_TEST(expressions, integers_in_the_text_never_wrap) {
  const kr_array one = VECTOR(context, KR_F64, 1);
  HOLDS(EVAL("a * (1 << 63) + (1 << 64)", one), 0x3p63);
  HOLDS(EVAL("a * (18446744073709551615 % 10 + -7 // 2 + (True + True) + (-1) ** 1001)", one), 2);
  HOLDS(EVAL("a * 2 ** 200 / (1 << 199) * 2 ** -2", one), 0.5);
  const kr_array near_the_top = VECTOR(context, KR_I64, 0x1p63L - 2);
  HOLDS(EVAL("a == 2 ** 63 - 1", near_the_top), 0);
  HOLDS(EVAL("a % (2 ** 63 - 25) + -2 ** 63", near_the_top), 23 - 0x1p63L);
  HOLDS(EVAL("uint64(a) + 2 ** 63 & 2 ** 64 - 1 ^ 0xF0", near_the_top), 0x1p64L - 2 - 0xf0);
  HOLDS(EVAL("clip(a, -1, 300)", VECTOR(context, KR_U8, 0, 255)), 0, 255);
}

DEVICE_TEST(expressions, small_powers_are_right) {
  const kr_array a = VECTOR(context, KR_F64, -3, 4);
  for (int n = -2; n <= 9; n++) {
    char text[32];
    snprintf(text, sizeof text, "a ** %d", n);
    assert_elements(text, EVAL(text, a), 2, WIDE(powl(-3, n), powl(4, n)), 1e-15);
  }
  HOLDS(EVAL("a ** 0.5", a), NAN, 2);
}

DEVICE_TEST(expressions, the_worked_product_is_right) {
  const kr_array a = tensor(context, KR_I64, SHAPE(2, 3, 4), NULL);
  const kr_array b = tensor(context, KR_I64, SHAPE(2, 3), NULL);
  const kr_array result = EVAL("prod(a * b[..., None], axis=1)", a, b);
  HAS_TYPE(result, KR_I64, 2, 4);
  HOLDS(result, 270, 720, 1386, 2304, 556920, 665280, 786600, 921600);
}

DEVICE_TEST(expressions, reductions_nest_and_take_options) {
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 3), NULL);
  HOLDS(EVAL("a - mean(a, axis=1, keepdims=True)", a), -1, 0, 1, -1, 0, 1);
  HOLDS(EVAL("sqrt(sum(max(a, 0) ** 2) + 4)", a), 9);
  HOLDS(EVAL("sum(a, axis=(0, -1), where=a > mean(a))", a), 15);
  HOLDS(EVAL("cumsum(2 * a)", a), 2, 6, 12, 20, 30, 42);
  HOLDS(EVAL("cumprod(a, axis=0)", a), 1, 2, 3, 4, 10, 18);
}

DEVICE_TEST(expressions, a_scalar_on_the_host_can_take_a_result) {
  double total = 0;
  const kr_array out = kr_array_scalar(&total, KR_F64);
  OK(EVAL_INTO(&out, "sum(a * a)", tensor(context, KR_F32, SHAPE(3), NULL)));
  cr_assert_eq(total, 14);
}

DEVICE_TEST(expressions, overlapping_operands_are_read_first) {
  enum { N = 600 };
  const kr_array a = tensor(context, KR_F64, SHAPE(N, N), NULL);
  kr_array transposed;
  OK(kr_array_transpose(&a, NULL, &transposed));
  OK(EVAL_INTO(&a, "a + b", a, transposed));
  wide *expected = scratch((size_t)N * N, sizeof *expected);
  for (int k = 0; k < N * N; k++) {
    const int mirror = k % N * N + k / N;
    expected[k] = k + mirror + 2;
  }
  assert_elements("a + a.T", a, (int64_t)N * N, expected, 0);

  const kr_array v = tensor(context, KR_I32, SHAPE(5), NULL);
  const kr_array tail = view(v, "1:");
  OK(EVAL_INTO(&tail, "a[1:] + a[:-1]", v));
  HOLDS(v, 1, 3, 5, 7, 9);
  OK(EVAL_INTO(&v, "a - a[1]", v));
  HOLDS(v, -2, 0, 2, 4, 6);
  OK(EVAL_INTO(&v, "cumsum(a[::-1])", v));
  HOLDS(v, 6, 10, 12, 12, 10);
}

KERNEL_TEST(expressions, every_element_is_written_whatever_the_extents) {
  const int64_t shapes[][3] = {{7, 131, 67}, {1, 1, 70001}, {3001, 5, 3}, {9, 8, 512}};
  for (int s = 0; s < 4; s++) {
    const int64_t *shape = shapes[s];
    const int64_t n = shape[0] * shape[1] * shape[2];
    const kr_array out = tensor(context, KR_F32, 3, shape, NULL);
    const kr_array column = tensor(context, KR_I16, SHAPE(shape[1], 1), NULL);
    OK(EVAL_INTO(&out, "a * b - c", out, column, tensor(context, KR_F32, SHAPE(shape[2]), NULL)));
    wide *expected = scratch(n, sizeof *expected);
    for (int64_t k = 0; k < n; k++) {
      const int64_t exact = (k + 1) * (k / shape[2] % shape[1] + 1) - (k % shape[2] + 1);
      expected[k] = exact;
    }
    assert_elements("a * b - c", out, n, expected, 0);
  }
}

DEVICE_TEST(expressions, sixteen_axes_work) {
  int64_t shape[KR_MAX_NDIM];
  for (int axis = 0; axis < KR_MAX_NDIM; axis++) {
    shape[axis] = 2;
  }
  const kr_array a = scattered(context, KR_I32, KR_MAX_NDIM, shape, NULL);
  const kr_array b = scattered(context, KR_I32, KR_MAX_NDIM, shape, NULL);
  assert_elements("2a - b", EVAL("2 * a - b", a, b), 65536, elements_of(a), 0);
  HOLDS(EVAL("sum(a + b)", a, b), 65536.0 * 65537);
}

DEVICE_TEST(expressions, the_longest_and_the_widest_run) {
  char text[4096] = "a[0]";
  for (int k = 1; k < KR_MAX_OPERANDS; k++) {
    sprintf(text + strlen(text), " + %d * a[%d]", k + 1, k);
  }
  const kr_array a = tensor(context, KR_C128, SHAPE(70, 1), NULL);
  HOLDS(EVAL(text, a), 63.0 * 64 * 127 / 6);

  const kr_array out = scalar(KR_C128, 0);
  sprintf(text + strlen(text), " + a[63]");
  FAILS(EVAL_INTO(&out, text, a), KR_UNSUPPORTED, "at most 63 operands");
}

static const char *repeated(const char *before, int count, const char *middle, const char *after) {
  char *text = scratch(count * (strlen(before) + strlen(after)) + strlen(middle), 1);
  char *end = text;
  for (int k = 0; k < 2 * count + 1; k++) {
    end = stpcpy(end, k < count ? before : (k == count ? middle : after));
  }
  return text;
}

CPU_TEST(expressions, the_limits_are_those_stated) {
  const kr_array a = VECTOR(context, KR_F16, 1);
  HOLDS(EVAL(repeated("(", 64, "a", ")"), a), 1);
  HOLDS(EVAL(repeated("a+", 255, "a", ""), a), 256);
  HOLDS(EVAL(repeated("sum(", 16, "a", ")"), a), 1);
  HOLDS(EVAL(repeated(" ", 4095, "a", ""), a), 1);
  FAILS(EVAL_INTO(&a, repeated("(", 65, "a", ")"), a), KR_UNSUPPORTED, "64 levels");
  FAILS(EVAL_INTO(&a, repeated("-", 2000, "a", ""), a), KR_UNSUPPORTED, "64 levels");
  FAILS(EVAL_INTO(&a, repeated("a+", 256, "a", ""), a), KR_UNSUPPORTED, "512 names");
  FAILS(EVAL_INTO(&a, repeated("sum(", 17, "a", ")"), a), KR_UNSUPPORTED, "16 reductions");
  FAILS(EVAL_INTO(&a, repeated(" ", 4096, "a", ""), a), KR_UNSUPPORTED, "4096 bytes");
  FAILS(EVAL_INTO(&a, repeated("", 129, "a", "+1"), a), KR_UNSUPPORTED, "128 numbers");
}

/* A CPU cuts the larger grid into boxes. */
DEVICE_TEST(expressions, a_stencil_may_overwrite_its_operand) {
  for (int64_t side = 3; side <= 60; side *= 20) {
    const int64_t n = side * side;
    const kr_array a = tensor(context, KR_I32, SHAPE(side, side), NULL);
    wide *expected = scratch(n, sizeof *expected);
    for (int64_t k = 0; k < n; k++) {
      expected[k] =
          (k + n - side) % n + 1 + (k % side > 0 ? k : 0) + (k % side + 1 < side ? k + 2 : k + 1);
    }
    OK(EVAL_INTO(&a, "roll(a, 1, axis=0) + pad(a, 1)[1:-1, :-2] + pad(a, 1, 'edge')[1:-1, 2:]", a));
    assert_elements("a", a, n, expected, 0);
    HOLDS(EVAL("sum(diff(pad(a, 1, mode='wrap'), axis=0)[1:])", a), 0);
  }
}

CPU_TEST(expressions, a_syntax_error_points_at_its_column) {
  const char *cases[][2] = {
      {"sin(a +* a)", "column 8: expected a name, a number or '('\n  sin(a +* a)\n         ^"},
      {"", "column 1: expected a name"},
      {"(a", "column 3: expected ')'"},
      {"a)", "column 2: this ')' closes nothing"},
      {"a a", "column 3: expected an operator"},
      {"a + z", "column 5: no operand is named 'z'"},
      {"2 * sine(a)", "column 5: no function is named 'sine'"},
      {"hypot(a)", "column 1: hypot takes 2 arguments, not 1"},
      {"1.2.3", "column 1: this is not a number"},
      {"a + 2a", "column 5: this is not a number"},
      {"0 < a < 1", "column 7: comparisons do not chain"},
      {"a and a", "column 3: for 'and' and 'or' write & and |"},
      {"max(a, a)", "use minimum or maximum"},
      {"sum(a, axis=0, axis=0)", "column 16: this option is given twice"},
      {"norm(a, 1)", "always the 2-norm"},
      {"a.T", "column 2: operands have no attributes"},
      {"a[a]", "use kr_take or kr_extract"},
      {"a[1:x]", "column 5: expected an integer"},
      {"roll(a)", "column 1: roll needs its shift"},
      {"roll(a, 1, axis=1)", "column 1: axis 1 is out of range"},
      {"roll(a, axis=0, 1)", "column 17: roll takes no such argument"},
      {"roll(a, 2 - 1)", "column 11: a shift, width or axis takes no arithmetic"},
      {"stack((a, a[1:]))", "stack takes arrays of one shape"},
      {"roll(a, a)", "an int32 or int64 scalar"},
      {"1 + pad(a, 1, mode='reflect')",
       "column 20: expected the mode 'constant', 'edge' or 'wrap'"},
      {"pad(a, ((1, 1), (1,)))", "column 17: this tuple is not as long"},
      {"stack(a, a)", "column 7: expected a tuple"},
      {"pad(a, 1) + pad(a, 2)", "column 11: the shapes (3) and (5) do not broadcast"},
      {"(a + a)[1]", "column 9: index 1 is out of bounds"},
      {"a; asm(\"trap;\")", "column 2: expected an operator"},
  };
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    NOT_MADE(EVAL_NEW(cases[k][0], VECTOR(context, KR_F64, 1)), cases[k][1]);
  }
}

CPU_TEST(expressions, random_text_is_refused_or_evaluated) {
  const char *words[] = {"a",      "b",     "(",       ")",     ")",       "+",       "-",
                         "**",     "<",     "&",       ",",     "1",       "2.5",     "1j",
                         "[",      "]",     ":",       "sum(",  "argmax(", "cumsum(", "where(",
                         "int8(",  "axis=", "where=",  "None",  " ",       "//",      "roll(a,",
                         "pad(b,", "diff(", "stack((", "'wrap'"};
  const kr_array operands[] = {tensor(context, KR_I8, SHAPE(2, 3), NULL),
                               VECTOR(context, KR_F16, 1, 0, -1)};
  int evaluated = 0;
  for (int trial = 0; trial < 100000; trial++) {
    char text[128] = "";
    char *end = text;
    for (int64_t k = random_below(8); k >= 0; k--) {
      end = stpcpy(end, words[random_below(sizeof words / sizeof *words)]);
    }
    kr_array out;
    kr_buffer *owner = NULL;
    const kr_status status = kr_eval_new(text, 2, letters, operands, &out, &owner);
    cr_assert(status == KR_OK ? owner != NULL : status == KR_INVALID_ARGUMENT, "%s", text);
    evaluated += status == KR_OK;
    kr_buffer_destroy(owner);
  }
  cr_assert_gt(evaluated, 1000);
}

DEVICE_TEST(expressions, a_refusal_names_the_operands_and_leaves_the_output_alone) {
  const kr_array a = tensor(context, KR_F64, SHAPE(3, 4), NULL);
  const kr_array b = tensor(context, KR_I32, SHAPE(3), NULL);
  REFUSED(EVAL_INTO(&b, "a + b", a, b),
          "do not broadcast together; a is float64 (3, 4), b is int32 (3)");
  REFUSED(EVAL_INTO(&b, "a[:, 0] & b", a, b),
          "bitwise_and does not take float64 and int32; a[:, 0] is float64 (3)");
  REFUSED(EVAL_INTO(&b, "int32(a)", a), "the result has shape (3, 4), but out has shape (3)");
  REFUSED(EVAL_INTO(&b, "b / 2", a, b), "the result is float64, but out is int32 (3)");
  REFUSED(EVAL_INTO(&b, "sum(b, axis=1)", a, b), "axis 1 is out of range for shape (3)");
  REFUSED(EVAL_INTO(&b, "b[3]", a, b), "b[3]: index 3 is out of bounds");
  HOLDS(b, 1, 2, 3);

  kr_array repeated_output;
  OK(kr_array_broadcast(&b, SHAPE(2, 3), &repeated_output));
  REFUSED(EVAL_INTO(&repeated_output, "b", a, b), "stride of 0");
  REFUSED(kr_eval("a", NAMES("a", "a"), (kr_array[]){a, a}, &a), "two operands are named 'a'");
  REFUSED(kr_eval("a", NAMES("a b"), &a, &a), "is not a name");

  kr_array huge;
  OK(kr_array_broadcast(&b, SHAPE(1LL << 40, 1, 3), &huge));
  NOT_MADE(EVAL_NEW("a + a[:, 0]", huge), "size overflows");
}

ACCELERATOR_TEST(expressions, operands_elsewhere_are_refused) {
  const kr_array a = VECTOR(context, KR_F64, 1);
  const kr_array on_host = VECTOR(NULL, KR_F64, 1);
  REFUSED(EVAL_INTO(&a, "a + b", a, on_host), "and b is on cpu; move one");
  REFUSED(EVAL_INTO(&on_host, "a", a), "and out is on cpu");
  REFUSED(EVAL_INTO(&a, "a + b", a, VECTOR(sibling_of(context), KR_F64, 1)), "different contexts");
}

DEVICE_TEST(expressions, empty_arrays_give_empty_results) {
  const kr_array a = tensor(context, KR_F32, SHAPE(2, 0, 3), NULL);
  HAS_TYPE(EVAL("sin(a) + b", a, VECTOR(context, KR_F64, 1, 2, 3)), KR_F64, 2, 0, 3);
  HAS_TYPE(EVAL("cumsum(a, axis=1)", a), KR_F32, 2, 0, 3);
  HAS_TYPE(EVAL("max(a, axis=0)", a), KR_F32, 0, 3);
}
