/* Views of arrays that have been checked. Error messages omit the name of the public call. */
#ifndef KRAIT_LINALG_ARRAY_VIEWS_H
#define KRAIT_LINALG_ARRAY_VIEWS_H

#include "krait/view.h"
#include "linalg/array/array.h"
#include "linalg/text/scanner.h"

/* The index at which a slice of an axis of length `n` starts. */
int64_t kr_slice_start(int64_t n, int64_t start, int64_t step);

/* These change the array in place. Their axes must be in range and not negative. */
kr_status kr_slice_axis(kr_array *array, int axis, int64_t start, int64_t stop, int64_t step);
kr_status kr_select_index(kr_array *array, int axis, int64_t index);
void kr_remove_axes(kr_array *array, int first, int count);

/* Adds `count` axes that repeat the array, before `axis`. Null `extents` makes them of length 1. */
kr_status kr_insert_axes(kr_array *array, int axis, int count, const int64_t *extents);

kr_status kr_broadcast(kr_array *array, int ndim, const int64_t *shape);

/* With the last two axes exchanged. */
kr_array kr_transposed(const kr_array *matrices);

/* Makes the array 1-D in C order, if its strides allow. It records no error. */
bool kr_try_to_flatten(kr_array *array);

typedef struct kr_subscript_item {
  enum { KR_ITEM_INDEX, KR_ITEM_SLICE, KR_ITEM_NEW_AXIS, KR_ITEM_ELLIPSIS } kind;
  int64_t start, stop, step; /* KR_ITEM_INDEX uses only `start` */
} kr_subscript_item;

typedef struct kr_subscript {
  int count;
  kr_subscript_item items[2 * KR_MAX_NDIM + 1];
} kr_subscript;

/* Reads up to a ']' or the end. */
kr_status kr_parse_subscript(kr_scanner *in, kr_subscript *out);
kr_status kr_apply_subscript(const kr_array *array, const kr_subscript *subscript, kr_array *out);

/* The body of a public call with the parameters `array` and `out`. `call` changes `view`, which
   starts as the array. */
#define KR_RETURN_VIEW(call)                                    \
  KR_TRY(kr_prefix_error(__func__, kr_check_view(array, out))); \
  kr_array view = *array;                                       \
  KR_TRY(kr_prefix_error(__func__, call));                      \
  *out = view;                                                  \
  return KR_OK

kr_status kr_check_view(const kr_array *array, const kr_array *out);

#endif
