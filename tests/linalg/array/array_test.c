#include "linalg/array/array.h"
#include "tests/support/numbers.h"

Test(array, wrapping_describes_c_order) {
  double data[24];
  kr_array a;
  OK(kr_array_wrap(NULL, data, KR_F64, 3, (int64_t[]){2, 3, 4}, NULL, &a));
  cr_assert(kr_array_data(&a) == data && a.strides[0] == 96 && a.strides[1] == 32 &&
            a.strides[2] == 8);
}

Test(array, unsound_descriptions_are_refused) {
  double data[4];
  const int64_t huge = 1LL << 40;
  kr_array a;
  REFUSED(kr_array_wrap(NULL, data, 99, 1, (int64_t[]){4}, NULL, &a), "not a kr_dtype");
  REFUSED(kr_array_wrap(NULL, data, KR_F64, 17, (int64_t[17]){0}, NULL, &a), "17 dimensions");
  REFUSED(kr_array_wrap(NULL, data, KR_F64, 2, (int64_t[]){2, -2}, NULL, &a), "(2, -2)");
  REFUSED(kr_array_wrap(NULL, data, KR_F64, 2, (int64_t[]){huge, huge}, NULL, &a), "overflows");
  REFUSED(kr_array_wrap(NULL, data, KR_F64, 1, (int64_t[]){4}, (int64_t[]){INT64_MIN}, &a),
          "overflows");
  REFUSED(kr_array_wrap(NULL, data, KR_F64, 1, (int64_t[]){2}, (int64_t[]){12}, &a),
          "multiples of 8");
  REFUSED(kr_array_wrap(NULL, NULL, KR_F64, 1, (int64_t[]){4}, NULL, &a), "null data");
  OK(kr_array_wrap(NULL, NULL, KR_F64, 2, (int64_t[]){4, 0}, NULL, &a));
}

static kr_array view(const kr_array *base, int64_t offset, int ndim, const int64_t *shape,
                     const int64_t *steps) {
  const int64_t size = base->strides[0];
  int64_t strides[KR_MAX_NDIM];
  for (int axis = 0; axis < ndim; axis++) {
    strides[axis] = steps[axis] * size;
  }
  kr_array out;
  OK(kr_array_wrap(base->context, (char *)base->data + offset * size, base->dtype, ndim, shape,
                   strides, &out));
  return out;
}

DEVICE_TEST(array, strided_copies_work_between_any_two_places) {
  kr_context *places[] = {NULL, context, sibling_of(context)};
  FOR_EACH_DTYPE(dtype) {
    for (int pair = 0; pair < 9; pair++) {
      const kr_array source = array_of(places[pair / 3], dtype, 6, NUMBERS(1, 2, 3, 4, 5, 6));
      const kr_array target = array_of(places[pair % 3], dtype, 12, scratch(12, sizeof(number)));
      const kr_array transposed = view(&source, 0, 2, (int64_t[]){3, 2}, (int64_t[]){1, 3});
      const kr_array backward = view(&target, 11, 2, (int64_t[]){3, 2}, (int64_t[]){-4, -2});
      OK(kr_array_copy(&transposed, &backward));
      CLOSE(&target, 12, NUMBERS(0, 6, 0, 3, 0, 5, 0, 2, 0, 4, 0, 1), 0);
    }
  }
}

DEVICE_TEST(array, small_elements_are_copied_too) {
  int16_t in[] = {1, 2, 3, 4};
  for (kr_dtype dtype = KR_I8; dtype <= KR_I16; dtype++) {
    int16_t out[4] = {0};
    const int64_t n = dtype == KR_I8 ? 8 : 4;
    const kr_array from = kr_array_vector(NULL, in, dtype, n);
    const kr_array to = kr_array_vector(NULL, out, dtype, n);
    const kr_array device = empty_array(context, dtype, n);
    const kr_array reversed = view(&device, n - 1, 1, &n, (int64_t[]){-1});
    OK(kr_array_copy(&from, &reversed));
    OK(kr_array_copy(&device, &to));
    cr_assert_eq(out[0], dtype == KR_I8 ? 4 << 8 : 4);
    cr_assert_eq(out[3], dtype == KR_I8 ? 1 << 8 : 1);
  }
}

DEVICE_TEST(array, overlapping_copies_read_first) {
  enum { N = 300 };
  const number *values = random_numbers(KR_F64, (int64_t)N * N);
  const kr_array flat = array_of(context, KR_F64, (int64_t)N * N, values);
  const kr_array square = view(&flat, 0, 2, (int64_t[]){N, N}, (int64_t[]){N, 1});
  const kr_array transposed = view(&flat, 0, 2, (int64_t[]){N, N}, (int64_t[]){1, N});
  OK(kr_array_copy(&transposed, &square));
  CLOSE(&transposed, (int64_t)N * N, values, 0);
}

DEVICE_TEST(array, a_source_may_repeat_but_a_target_may_not) {
  const kr_array one = array_of(context, KR_F64, 1, NUMBERS(7));
  const kr_array four = empty_array(context, KR_F64, 4);
  const kr_array repeated = view(&one, 0, 1, (int64_t[]){4}, (int64_t[]){0});
  OK(kr_array_copy(&repeated, &four));
  CLOSE(&four, 4, NUMBERS(7, 7, 7, 7), 0);

  const kr_array folded = view(&four, 0, 2, (int64_t[]){2, 2}, (int64_t[]){1, 1});
  REFUSED(kr_array_copy(&four, &repeated), "its elements overlap");
  REFUSED(kr_array_copy(&folded, &folded), "its elements overlap");
  REFUSED(kr_array_copy(&one, &four), "float64 (1) and the target is float64 (4)");
}

static kr_array any_view_in(uint8_t *memory) {
  kr_array array = {.data = memory + 256 + 2 * random_below(12), .dtype = KR_U16, .ndim = 2};
  for (int axis = 0; axis < 2; axis++) {
    array.shape[axis] = 1 + random_below(4);
    array.strides[axis] = (axis == 0 ? 12 : 2) * (random_below(5) - 2);
  }
  return array;
}

Test(array, views_that_share_an_element_are_never_taken_as_disjoint) {
  uint8_t memory[512];
  int disjoint = 0;
  for (int trial = 0; trial < 20000; trial++) {
    const kr_array a = any_view_in(memory);
    const kr_array b = any_view_in(memory);
    bool share = false;
    for (int64_t i = 0; i < kr_element_count(&a); i++) {
      for (int64_t j = 0; j < kr_element_count(&b); j++) {
        share |=
            (char *)a.data + kr_element_offset(&a, i) == (char *)b.data + kr_element_offset(&b, j);
      }
    }
    if (share && !kr_may_overlap(&a, &b)) {
      cr_assert_fail("trial %d", trial);
    }
    disjoint += !kr_may_overlap(&a, &b);
  }
  cr_assert_gt(disjoint, 5000);
}
