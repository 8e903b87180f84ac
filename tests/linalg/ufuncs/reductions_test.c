#include <stdio.h>

#include "tests/support/arrays.h"

#define OVER(...) (&(kr_over){.count = COUNT_OF(int, __VA_ARGS__), .axes = {__VA_ARGS__}})
#define REDUCE(reduction, array, over) \
  MADE(kr_reduce_new(reduction, (kr_array[]){array}, over, RESULT))

/* Reference results for one lane, from a plain loop. */
typedef struct tally {
  wide sum, product, extreme;
  long double squares;
  int64_t count, trues, seen, where;
} tally;

static bool is_beyond(kr_reduction reduction, wide x, wide extreme) {
  const long double order =
      creall(x) != creall(extreme) ? creall(x - extreme) : cimagl(x - extreme);
  return reduction == KR_MIN || reduction == KR_ARGMIN ? order < 0 : order > 0;
}

static void take(tally *t, kr_reduction reduction, wide x, bool counts) {
  if (counts) {
    if (t->count == 0 || is_beyond(reduction, x, t->extreme)) {
      t->extreme = x;
      t->where = t->seen;
    }
    t->product = t->count++ == 0 ? x : t->product * x;
    t->sum += x;
    t->squares += creall(x * conjl(x));
    t->trues += x != 0;
  }
  t->seen++;
}

static wide conclude(const tally *t, kr_reduction reduction) {
  const wide results[] = {
      [KR_SUM] = t->sum,       [KR_PROD] = t->product,          [KR_NORM] = sqrtl(t->squares),
      [KR_ANY] = t->trues > 0, [KR_ALL] = t->trues == t->count, [KR_MEAN] = t->sum / t->count,
      [KR_MIN] = t->extreme,   [KR_MAX] = t->extreme,           [KR_ARGMIN] = t->where,
      [KR_ARGMAX] = t->where};
  return results[reduction];
}

/* Small whole numbers, whose sums and products are exact in any order. */
static wide *random_terms(kr_reduction reduction, kr_dtype dtype, int64_t n) {
  wide *terms = scratch(n, sizeof *terms);
  for (int64_t k = 0; k < n; k++) {
    const bool is_rare = random_below(n / 4 + 2) == 0;
    const wide unit = is_complex(dtype) && random_below(2) ? I : 1;
    const int sign = kr_is_unsigned(dtype) || random_below(2) ? 1 : -1;
    int64_t size = random_below(is_rare ? 100 : 4);
    if (reduction == KR_PROD || reduction == KR_ANY || reduction == KR_ALL) {
      size = reduction == KR_PROD ? 1 + is_rare : (reduction == KR_ANY) == is_rare;
    }
    terms[k] = round_to(dtype, unit * sign * size);
  }
  return terms;
}

/* `axes` is a bit set of the three axes. */
static void check(kr_context *context, kr_reduction reduction, kr_dtype dtype, const int64_t *shape,
                  int axes, bool is_strided, bool is_masked) {
  const int64_t n = shape[0] * shape[1] * shape[2];
  const wide *terms = random_terms(reduction, dtype, n);
  wide *flags = random_elements(KR_BOOL, n, false);
  kr_over over = {.keepdims = true};
  int64_t kept[3];
  for (int axis = 0; axis < 3; axis++) {
    kept[axis] = axes >> axis & 1 ? 1 : shape[axis];
    if (axes >> axis & 1) {
      over.axes[over.count++] = axis - 3 * (int)random_below(2);
    }
  }
  const int64_t lanes = kept[0] * kept[1] * kept[2];
  tally *tallies = scratch(lanes, sizeof *tallies);
  for (int64_t k = 0; k < n; k++) {
    const int64_t i = k / shape[2] / shape[1] % kept[0];
    const int64_t j = k / shape[2] % shape[1] % kept[1];
    tally *t = &tallies[(i * kept[1] + j) * kept[2] + k % shape[2] % kept[2]];
    flags[k] = flags[k] || !is_masked || t->seen == n / lanes / 2;
    take(t, reduction, terms[k], flags[k]);
  }

  const kr_array array = (is_strided ? scattered : tensor)(context, dtype, 3, shape, terms);
  over.mask = is_masked ? (kr_array[]){scattered(context, KR_BOOL, 3, shape, flags)} : NULL;
  const kr_array result = REDUCE(reduction, array, &over);
  assert_type("the result", result, result.dtype, 3, kept);
  wide *expected = scratch(lanes, sizeof *expected);
  for (int64_t lane = 0; lane < lanes; lane++) {
    expected[lane] = round_to(result.dtype, conclude(&tallies[lane], reduction));
  }
  char what[80];
  snprintf(what, sizeof what, "reduction %d of %s (%ld, %ld, %ld) over %d", reduction,
           kr_dtype_name(dtype), shape[0], shape[1], shape[2], axes);
  const bool is_rounded = reduction == KR_MEAN || reduction == KR_NORM;
  assert_elements(what, result, lanes, expected, is_rounded * epsilon_of(result.dtype));
}

static void check_reduction(kr_context *context, kr_reduction reduction) {
  FOR_EVERY_DTYPE(dtype) {
    const int64_t shape[] = {1 + random_below(5), 1 + random_below(20), 1 + random_below(70)};
    check(context, reduction, dtype, shape, 1 + (int)random_below(7), true, random_below(3) == 0);
    check(context, reduction, dtype, (int64_t[]){1, 3, 1013}, 7, false, false);
  }
  /* Large enough to run in parallel over lanes and over steps, with either being contiguous. */
  const int64_t shapes[][3] = {
      {1, 1, 70001}, {3, 7001, 3}, {300, 1, 256}, {2, 130, 301}, {9001, 2, 2}};
  for (int s = 0; s < 5; s++) {
    for (int axes = 1 + s % 2; axes < 8; axes += 2) {
      check(context, reduction, s % 2 ? KR_F32 : KR_I64, shapes[s], axes, s == 3,
            s == 1 && axes == 2);
    }
  }
}

#define TEST_REDUCTION(name, reduction)      \
  KERNEL_TEST(reductions, name##_is_right) { \
    check_reduction(context, reduction);     \
  }
TEST_REDUCTION(sum, KR_SUM)
TEST_REDUCTION(prod, KR_PROD)
TEST_REDUCTION(norm, KR_NORM)
TEST_REDUCTION(any, KR_ANY)
TEST_REDUCTION(all, KR_ALL)
TEST_REDUCTION(mean, KR_MEAN)
TEST_REDUCTION(min, KR_MIN)
TEST_REDUCTION(max, KR_MAX)
TEST_REDUCTION(argmin, KR_ARGMIN)
TEST_REDUCTION(argmax, KR_ARGMAX)

KERNEL_TEST(reductions, the_first_nan_is_the_extreme) {
  HOLDS(REDUCE(KR_ARGMIN, VECTOR(context, KR_F64, 4, NAN, -1, NAN), NULL), 1);
  HOLDS(REDUCE(KR_ARGMAX, VECTOR(context, KR_F64, -INFINITY, -INFINITY), NULL), 0);
  const kr_array a = tensor(context, KR_F32, SHAPE(50000), NULL);
  const kr_array nans = view(a, "20011::9001");
  OK(EVAL_INTO(&nans, "nan", a));
  HOLDS(EVAL("argmax(a) + argmin(a)", a), 2 * 20011);
  HOLDS(EVAL("isnan(min(a)) & isnan(max(a)) & isnan(norm(a))", a), 1);
}

DEVICE_TEST(reductions, nothing_reduces_to_the_identity_or_an_error) {
  const kr_array a = tensor(context, KR_F64, SHAPE(2, 0), NULL);
  HOLDS(REDUCE(KR_SUM, a, OVER(1)), 0, 0);
  HOLDS(REDUCE(KR_PROD, a, NULL), 1);
  HOLDS(REDUCE(KR_ALL, a, NULL), 1);
  HOLDS(REDUCE(KR_MEAN, a, NULL), NAN);
  NOT_MADE(kr_reduce_new(KR_MIN, &a, NULL, RESULT), "empty axis");
  NOT_MADE(kr_reduce_new(KR_SUM, &a, OVER(0, -2), RESULT), "axis 0 is named twice");
  NOT_MADE(kr_reduce_new(KR_SUM, &a, &(kr_over){.axes = {1}}, RESULT), "has a count of 0");

  const kr_array b = VECTOR(context, KR_F64, 1, INFINITY);
  HOLDS(EVAL("argmin(a, where=a < 0)", b), -1);
  HOLDS(EVAL("argmin(a, where=a > 1)", b), 1);
  HOLDS(EVAL("max(a, where=a < 0)", b), -INFINITY);
  NOT_MADE(EVAL_NEW("sum(a, where=a)", b), "a mask must be bool");
}

DEVICE_TEST(reductions, sums_are_accurate) {
  const kr_array one = scalar(KR_F16, 1);
  const kr_array ones =
      MADE(kr_array_full(context, KR_F16, SHAPE(4096, 2), KR_C_ORDER, &one, RESULT));
  HOLDS(REDUCE(KR_SUM, ones, OVER(0)), 4096, 4096);
  HOLDS(view(EVAL("cumsum(a, axis=0)", ones), "-1"), 4096, 4096);

  /* Added in order, a million tenths are off by 1e-11. */
  const kr_array tenth = scalar(KR_F64, 0.1);
  const kr_array a =
      MADE(kr_array_full(context, KR_F64, SHAPE(100000, 20), KR_C_ORDER, &tenth, RESULT));
  assert_elements("all", REDUCE(KR_SUM, a, NULL), 1, WIDE(2000000 * (wide)0.1), 2e-15);
  assert_elements("a column", view(REDUCE(KR_SUM, a, OVER(0)), "7"), 1, WIDE(100000 * (wide)0.1),
                  2e-15);
  HOLDS(EVAL("sum(float32(a))", a), round_to(KR_F32, 2000000 * (wide)0.1F));
}

DEVICE_TEST(reductions, integers_are_totalled_as_reals_for_a_real_output) {
  const kr_array a = VECTOR(context, KR_I64, 0x1p62, 0x1p62, 0x1p62);
  const kr_array out = VECTOR(context, KR_F64, 0, 0, 0);
  OK(kr_accumulate(KR_SUM, &a, 0, &out));
  OK(kr_reduce(KR_PROD, &a, NULL, (kr_array[]){view(out, "0")}));
  HOLDS(out, 0x1p186, 0x2p62, 0x3p62);
}

DEVICE_TEST(reductions, more_than_2_to_the_32_elements_are_counted) {
  kr_array ones = VECTOR(context, KR_U8, 1);
  OK(kr_array_broadcast(&ones, SHAPE((1LL << 32) + 5), &ones));
  HOLDS(REDUCE(KR_SUM, ones, NULL), 4294967301);
}

KERNEL_TEST(reductions, a_norm_has_the_whole_range) {
  const double scales[] = {1e300, 1e-300, 1e150, 1e-310};
  for (int k = 0; k < 4; k++) {
    const kr_array a = EVAL("(a * 0 + (3 + 4j)) * b", tensor(context, KR_F64, SHAPE(10000), NULL),
                            scalar(KR_F64, scales[k]));
    assert_elements("norm", REDUCE(KR_NORM, a, NULL), 1, WIDE(500 * (wide)scales[k]), 1e-13);
  }
  HOLDS(REDUCE(KR_NORM, VECTOR(context, KR_F32, 0x3p100, 0x4p100), NULL), 0x5p100);
  HOLDS(REDUCE(KR_NORM, VECTOR(context, KR_F64, 1, INFINITY), NULL), INFINITY);
}

CPU_TEST(reductions, the_number_of_threads_changes_no_bit) {
  const kr_array a =
      tensor(context, KR_F64, SHAPE(3, 700, 129), random_elements(KR_F64, 3L * 700 * 129, false));
  const char *texts[] = {"sum(sin(a))",          "sum(a, axis=1)",    "norm(a, axis=(1, 2))",
                         "mean(a, axis=(0, 1))", "cumsum(a, axis=1)", "exp(-a * a)"};
  for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) {
    OK(kr_context_set_threads(context, 1));
    const kr_array alone = EVAL(texts[k], a);
    OK(kr_context_set_threads(context, 5));
    assert_elements(texts[k], EVAL(texts[k], a), kr_element_count(&alone), elements_of(alone), 0);
  }
}

KERNEL_TEST(reductions, running_sums_are_right_along_any_axis) {
  const int64_t shapes[][2] = {{1, 300007}, {5, 4099}, {1500, 20}, {300, 1100}, {3, 2}};
  for (int s = 0; s < 5; s++) {
    const int64_t *shape = shapes[s];
    const int64_t n = shape[0] * shape[1];
    const kr_dtype dtype = s % 2 ? KR_C64 : KR_I16;
    const wide *terms = random_terms(KR_SUM, dtype, n);
    const kr_array a = (s == 1 ? scattered : tensor)(context, dtype, 2, shape, terms);
    const int axes[] = {0, 1, KR_FLAT};
    for (int k = 0; k < 3; k++) {
      wide *expected = scratch(n, sizeof *expected);
      for (int64_t i = 0; i < n; i++) {
        const int64_t before = k == 0 ? i - shape[1] : (k == 1 && i % shape[1] == 0 ? -1 : i - 1);
        expected[i] = terms[i] + (before >= 0 ? expected[before] : 0);
      }
      assert_elements("cumsum", MADE(kr_accumulate_new(KR_SUM, &a, axes[k], RESULT)), n, expected,
                      0);
    }
  }
  const kr_array a = VECTOR(context, KR_I8, 100, 2, 101, 0, -1);
  HOLDS(MADE(kr_accumulate_new(KR_PROD, &a, 0, RESULT)), 100, 200, 20200, 0, 0);
  HOLDS(MADE(kr_accumulate_new(KR_MAX, &a, 0, RESULT)), 100, 100, 101, 101, 101);
  HOLDS(MADE(kr_accumulate_new(KR_ALL, &a, 0, RESULT)), 1, 1, 1, 0, 0);
  NOT_MADE(kr_accumulate_new(KR_MEAN, &a, 0, RESULT), "accumulate");
}

DEVICE_TEST(reductions, the_first_nonfinite_element_is_found) {
  const kr_array a = scattered(context, KR_C64, SHAPE(40, 30, 50), NULL);
  int64_t position = 0;
  int64_t index[3] = {0};
  OK(kr_find_nonfinite(&a, &position, index));
  cr_assert_eq(position, -1);

  const kr_array spots = view(a, "31:, 7::9, 44");
  OK(EVAL_INTO(&spots, "complex(1, inf)", a));
  OK(kr_find_nonfinite(&a, &position, index));
  cr_assert_eq(position, (31 * 30 + 7) * 50 + 44);
  cr_assert(index[0] == 31 && index[1] == 7 && index[2] == 44);
  OK(kr_find_nonfinite((kr_array[]){view(a, ":0")}, &position, NULL));
  cr_assert_eq(position, -1);
}
