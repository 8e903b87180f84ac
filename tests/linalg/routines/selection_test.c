#include "tests/support/arrays.h"

DEVICE_TEST(masks, they_extract_and_place_in_c_order) {
  FOR_EVERY_DTYPE(dtype) {
    const int64_t rows = dtype == KR_F64 ? 4000 : 5;
    const wide *elements = random_elements(dtype, rows * 7 * 3, true);
    const wide *flags = random_elements(KR_BOOL, rows * 7, false);
    const wide *others = random_elements(dtype, rows * 7 * 3, true);
    wide *chosen = scratch(rows * 7 * 3, sizeof *chosen);
    wide *changed = scratch(rows * 7 * 3, sizeof *changed);
    int64_t count = 0;
    for (int64_t k = 0; k < rows * 7 * 3; k++) {
      chosen[count] = elements[k];
      changed[k] = flags[k / 3] ? others[count++] : elements[k];
    }
    const kr_array a = scattered(context, dtype, SHAPE(rows, 7, 3), elements);
    const kr_array mask = scattered(context, KR_BOOL, SHAPE(rows, 7), flags);
    const kr_array extracted = MADE(kr_extract_new(&a, &mask, RESULT));
    HAS_TYPE(extracted, dtype, count / 3, 3);
    assert_elements("extracted", extracted, count, chosen, 0);
    OK(kr_place((kr_array[]){scattered(context, dtype, SHAPE(count / 3, 3), others)}, &mask, &a));
    assert_elements("placed", a, rows * 7 * 3, changed, 0);
  }
}

DEVICE_TEST(masks, values_broadcast_and_may_overlap) {
  const kr_array a = tensor(context, KR_F32, SHAPE(3, 2), NULL);
  const kr_array rows = VECTOR(context, KR_BOOL, 0, 1, 1);
  OK(kr_place((kr_array[]){view(a, ":2")}, &rows, &a));
  HOLDS(a, 1, 2, 1, 2, 3, 4);
  OK(kr_place((kr_array[]){scalar(KR_F64, -1)}, (kr_array[]){EVAL("a == 2", a)}, &a));
  HOLDS(a, 1, -1, 1, -1, 3, 4);
  OK(kr_place((kr_array[]){VECTOR(context, KR_I8, 8, 9)}, &rows, &a));
  HOLDS(a, 1, -1, 8, 9, 8, 9);
  OK(kr_extract(&a, (kr_array[]){VECTOR(context, KR_BOOL, 1, 1, 0)}, (kr_array[]){view(a, "1:")}));
  HOLDS(a, 1, -1, 1, -1, 8, 9);
  HAS_TYPE(MADE(kr_extract_new(&a, (kr_array[]){EVAL("a > 9", a)}, RESULT)), KR_F32, 0);

  REFUSED(kr_place(&a, &rows, &a),
          "shape (3, 2), which does not broadcast to that of the selection, (2, 2)");
  REFUSED(kr_place((kr_array[]){scalar(KR_C64, I)}, &rows, &a), "the values are complex64");
  NOT_MADE(kr_extract_new(&a, (kr_array[]){view(rows, "1:")}, RESULT), "the mask has shape (2)");
  NOT_MADE(kr_extract_new(&a, &a, RESULT), "not bool");
}

DEVICE_TEST(masks, nonzero_gives_an_index_for_each_axis) {
  const kr_array a = scattered(context, KR_F64, SHAPE(2, 3), WIDE(0, NAN, -0.0, 5, 0, -1));
  const kr_array indices = MADE(kr_nonzero_new(&a, RESULT));
  HAS_TYPE(indices, KR_I64, 2, 3);
  HOLDS(indices, 0, 1, 1, 1, 0, 2);
  HAS_TYPE(MADE(kr_nonzero_new((kr_array[]){view(a, ":0")}, RESULT)), KR_I64, 2, 0);
}

DEVICE_TEST(indices, take_replaces_an_axis_by_those_of_the_indices) {
  const kr_array a = scattered(context, KR_I16, SHAPE(2, 3, 2), NULL);
  const kr_array i = tensor(context, KR_I8, SHAPE(2, 1), WIDE(-1, 0));
  const kr_array taken = MADE(kr_take_new(&a, &i, 1, KR_BOUNDS_CHECK, RESULT));
  HAS_TYPE(taken, KR_I16, 2, 2, 1, 2);
  HOLDS(taken, 5, 6, 1, 2, 11, 12, 7, 8);

  const kr_array far = VECTOR(context, KR_I64, 3, -13, 12);
  HOLDS(MADE(kr_take_new(&a, &far, KR_FLAT, KR_BOUNDS_WRAP, RESULT)), 4, 12, 1);
  HOLDS(MADE(kr_take_new(&a, &far, KR_FLAT, KR_BOUNDS_CLIP, RESULT)), 4, 1, 12);
  HOLDS(MADE(kr_take_new(&a, (kr_array[]){scalar(KR_U8, 7)}, KR_FLAT, KR_BOUNDS_CHECK, RESULT)), 8);
  NOT_MADE(kr_take_new(&a, &far, KR_FLAT, KR_BOUNDS_CHECK, RESULT),
           "index -13, at position 1 of the indices, is out of bounds for an axis of length 12");
  NOT_MADE(kr_take_new(&a, (kr_array[]){VECTOR(context, KR_U64, 0x1p64L - 1)}, 0, KR_BOUNDS_CHECK,
                       RESULT),
           "18446744073709551615");
  NOT_MADE(kr_take_new((kr_array[]){view(a, ":0")}, &i, 0, KR_BOUNDS_WRAP, RESULT), "length 0");
  NOT_MADE(kr_take_new(&a, (kr_array[]){scalar(KR_F64, 0)}, 0, KR_BOUNDS_CHECK, RESULT),
           "not integers");

  const kr_array v = VECTOR(context, KR_I32, 2, 0, 1);
  OK(kr_take(&v, &v, 0, KR_BOUNDS_CHECK, &v));
  HOLDS(v, 1, 2, 0);
}

static void check_scatter(kr_context *context, kr_dtype dtype, int64_t outer, int64_t count,
                          int64_t inner, bool adds) {
  enum { LENGTH = 37 };
  const wide *values = random_elements(dtype, outer * count * inner, false);
  wide *expected = random_elements(dtype, outer * LENGTH * inner, false);
  const kr_array a = scattered(context, dtype, SHAPE(outer, LENGTH, inner), expected);
  wide *indices = scratch(count, sizeof *indices);
  for (int64_t k = 0; k < count; k++) {
    const int64_t index = random_below(LENGTH);
    indices[k] = index - LENGTH * random_below(2);
    for (int64_t lane = 0; lane < outer * inner; lane++) {
      wide *target = &expected[(lane / inner * LENGTH + index) * inner + lane % inner];
      const wide value = values[(lane / inner * count + k) * inner + lane % inner];
      const wide sum = dtype == KR_F64 ? (double)*target + (double)value : *target + value;
      *target = adds ? round_to(dtype, sum) : value;
    }
  }
  const kr_array v = scattered(context, dtype, SHAPE(outer, count, inner), values);
  const kr_array i = scattered(context, KR_I32, SHAPE(count), indices);
  OK((adds ? kr_scatter_add : kr_put)(&v, &i, 1, KR_BOUNDS_CHECK, &a));
  assert_elements(adds ? "added" : "put", a, outer * LENGTH * inner, expected, 0);
}

DEVICE_TEST(indices, repeated_ones_are_put_and_added_in_order) {
  const kr_dtype dtypes[] = {KR_BOOL, KR_I8, KR_U32, KR_F16, KR_C64};
  for (int adds = 0; adds < 2; adds++) {
    for (int k = 0; k < 5; k++) {
      check_scatter(context, dtypes[k], 2, 50, 3, adds);
    }
    check_scatter(context, KR_F64, 1, 60000, 1, adds);
    check_scatter(context, KR_F32, 3, 100, 300, adds);
  }
}

DEVICE_TEST(indices, a_flat_put_goes_through_any_strides_or_changes_nothing) {
  const kr_array whole = tensor(context, KR_F64, SHAPE(2, 3), NULL);
  const kr_array a = view(whole, ":, 1:");
  const kr_array zero = scalar(KR_I32, 0);
  OK(kr_put(&zero, (kr_array[]){VECTOR(context, KR_U8, 1, 2)}, KR_FLAT, KR_BOUNDS_CHECK, &a));
  HOLDS(whole, 1, 2, 0, 4, 0, 6);
  OK(kr_scatter_add((kr_array[]){view(whole, "0")}, (kr_array[]){VECTOR(context, KR_I8, 1, 2, 2)},
                    KR_FLAT, KR_BOUNDS_CLIP, &whole));
  HOLDS(whole, 1, 3, 2, 4, 0, 6);
  REFUSED(kr_put(&zero, (kr_array[]){VECTOR(context, KR_U8, 0, 4)}, KR_FLAT, KR_BOUNDS_CHECK, &a),
          "index 4");
  REFUSED(kr_put(&whole, &zero, 0, KR_BOUNDS_CHECK, &a), "does not broadcast");
  HOLDS(whole, 1, 3, 2, 4, 0, 6);
}

#define ISIN(array, set) MADE(kr_isin_new((kr_array[]){array}, (kr_array[]){set}, RESULT))

DEVICE_TEST(isin, it_compares_numbers_and_not_bits) {
  HOLDS(ISIN(VECTOR(context, KR_F32, -0.0, NAN, 2, 2.5), VECTOR(context, KR_F64, 0, NAN, 2.5)), 1,
        0, 0, 1);
  HOLDS(ISIN(VECTOR(context, KR_C64, 1, 1 + I, I), VECTOR(context, KR_C128, I, 1)), 1, 0, 1);
  HOLDS(ISIN(VECTOR(context, KR_I64, -1, 0x1p62L + 1, 3),
             VECTOR(context, KR_U64, 0x1p64L - 1, 0x1p62L, 3)),
        0, 0, 1);
  HOLDS(ISIN(VECTOR(context, KR_I8, 1), tensor(context, KR_I8, SHAPE(0), NULL)), 0);

  const kr_array a = scattered(context, KR_I32, SHAPE(300, 200), NULL);
  assert_elements("multiples", ISIN(a, EVAL("a // 2 * 6.0", a)), 60000,
                  elements_of(EVAL("a % 6 == 0", a)), 0);
}
