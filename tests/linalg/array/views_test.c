#include "tests/support/arrays.h"

/* The result of a call whose last argument is &seen_. */
#define SEEN(function, ...)            \
  __extension__({                      \
    kr_array seen_;                    \
    OK(function(__VA_ARGS__, &seen_)); \
    seen_;                             \
  })

DEVICE_TEST(views, slices_are_pythons) {
  const kr_array a = tensor(context, KR_I32, SHAPE(6), NULL);
  HOLDS(view(a, "1:-1:2"), 2, 4);
  HOLDS(view(a, "::-2"), 6, 4, 2);
  HOLDS(view(a, "4:-100:-3"), 5, 2);
  HOLDS(view(a, "-100:100:9223372036854775807"), 1);
  HAS_TYPE(view(a, "4:2"), KR_I32, 0);
  HOLDS(SEEN(kr_array_slice, &a, -1, KR_OPEN_END, 2, -1), 6, 5, 4);
  HOLDS(SEEN(kr_array_slice, &a, 0, KR_OPEN_END, KR_OPEN_END, INT64_MIN), 6);
  HOLDS(SEEN(kr_array_at, &a, 0, -2), 5);

  kr_array out;
  REFUSED(kr_array_index(&a, "::0", &out), "step cannot be 0");
  REFUSED(kr_array_index(&a, "6", &out), "index 6 is out of bounds for an axis of length 6");
  REFUSED(kr_array_index(&a, "0, 0", &out), "2 indices are too many for shape (6)");
  REFUSED(kr_array_index(&a, "1:2:3:4", &out), "column 6");
  REFUSED(kr_array_index(&a, "..., ...", &out), "only one");
}

DEVICE_TEST(views, axes_come_and_go_and_change_places) {
  const kr_array a = tensor(context, KR_F32, SHAPE(2, 3, 4), NULL);
  const kr_array b = view(a, "None, 1, ..., None, 1:3");
  HAS_TYPE(b, KR_F32, 1, 3, 1, 2);
  HOLDS(b, 14, 15, 18, 19, 22, 23);
  HAS_TYPE(SEEN(kr_array_squeeze, &b), KR_F32, 3, 2);
  HAS_TYPE(SEEN(kr_array_new_axis, &a, -1), KR_F32, 2, 3, 4, 1);
  HOLDS(view(SEEN(kr_array_transpose, &a, (int[]){2, 0, -2}), "1"), 2, 6, 10, 14, 18, 22);
  HOLDS(SEEN(kr_array_diagonal, &a, 2, 1, 2), 3, 8, 15, 20);
  HOLDS(SEEN(kr_array_diagonal, &a, -1, 1, 0), 5, 21, 6, 22, 7, 23, 8, 24);
  HAS_TYPE(SEEN(kr_array_diagonal, &a, INT64_MIN, 0, 1), KR_F32, 4, 0);
  HOLDS(SEEN(kr_array_broadcast, (kr_array[]){view(a, ":, :1, 0")}, SHAPE(1, 2, 2)), 1, 1, 13, 13);

  kr_array out;
  REFUSED(kr_array_transpose(&a, (int[]){0, 1, 1}, &out), "named twice");
  REFUSED(kr_array_broadcast(&a, SHAPE(3, 4), &out),
          "shape (2, 3, 4) does not broadcast to (3, 4)");
  REFUSED(kr_array_broadcast(&a, SHAPE(1LL << 60, 2, 3, 4), &out), "overflows");
}

DEVICE_TEST(views, a_reshape_is_a_view_or_an_error) {
  const kr_array a = tensor(context, KR_F64, SHAPE(4, 6), NULL);
  const kr_array columns = view(a, "::-1, :4");
  HOLDS(view(SEEN(kr_array_reshape, &columns, SHAPE(2, -1, 2, 2), KR_C_ORDER), "1, 0"), 7, 8, 9,
        10);
  HOLDS(view(SEEN(kr_array_ravel, (kr_array[]){view(a, ":, ::3")}, KR_C_ORDER), "5:"), 16, 19, 22);
  HOLDS(
      view(SEEN(kr_array_ravel, (kr_array[]){SEEN(kr_array_transpose, &a, NULL)}, KR_FORTRAN_ORDER),
           ":3"),
      1, 2, 3);

  kr_array out;
  REFUSED(kr_array_ravel(&columns, KR_C_ORDER, &out),
          "shape (4, 4) cannot be seen as (16) without a copy");
  REFUSED(kr_array_reshape(&a, SHAPE(5, 5), KR_C_ORDER, &out), "different numbers of elements");
  REFUSED(kr_array_reshape(&a, SHAPE(5, -1), KR_C_ORDER, &out), "no extent in place of -1");
  REFUSED(kr_array_reshape(&a, SHAPE(-1, -1), KR_C_ORDER, &out), "negative extent");
}

DEVICE_TEST(views, writes_go_through_parts_and_other_dtypes) {
  const kr_array z = VECTOR(context, KR_C64, 1 + 2 * I, 3 + 4 * I);
  const kr_array re = SEEN(kr_array_real, &z);
  OK(EVAL_INTO(&re, "10 * a", SEEN(kr_array_imag, &z)));
  HOLDS(z, 20 + 2 * I, 40 + 4 * I);
  HOLDS(SEEN(kr_array_reinterpret, &z, KR_F32), 20, 2, 40, 4);

  const kr_array matrix = tensor(context, KR_I16, SHAPE(2, 3), NULL);
  const kr_array column = SEEN(kr_array_reinterpret, (kr_array[]){view(matrix, ":, 1")}, KR_F16);
  OK(kr_array_assign((kr_array[]){scalar(KR_F64, 1)}, &column));
  HOLDS(matrix, 1, 0x3c00, 3, 4, 0x3c00, 6);
  HOLDS(SEEN(kr_array_reinterpret, (kr_array[]){view(column, ":, None")}, KR_U8), 0, 0x3c, 0, 0x3c);

  kr_array out;
  REFUSED(kr_array_imag(&re, &out), "no imaginary part");
  REFUSED(kr_array_reinterpret(&column, KR_U8, &out), "contiguous last axis");
  REFUSED(kr_array_reinterpret(&matrix, KR_I32, &out), "no whole number of int32");
  REFUSED(kr_array_reinterpret((kr_array[]){view(matrix, "0, 1:")}, KR_I32, &out),
          "multiples of 4");
}

DEVICE_TEST(views, a_meshgrid_broadcasts_its_vectors) {
  kr_array grid[2];
  OK(kr_array_meshgrid(ARRAYS(VECTOR(context, KR_I8, 1, 2, 3), VECTOR(context, KR_F64, 7, 8)),
                       KR_CARTESIAN_INDEXING, grid));
  HAS_TYPE(grid[0], KR_I8, 2, 3);
  HOLDS(grid[0], 1, 2, 3, 1, 2, 3);
  HOLDS(grid[1], 7, 7, 7, 8, 8, 8);
  OK(kr_array_meshgrid(ARRAYS(view(grid[0], "0"), view(grid[1], ":, 0")), KR_MATRIX_INDEXING,
                       grid));
  HOLDS(grid[0], 1, 1, 2, 2, 3, 3);
}
