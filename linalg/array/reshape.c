/* Views that read the same bytes with another shape or dtype. */
#include <inttypes.h>

#include "linalg/array/views.h"

/* Looks for strides that give `view` the elements of `array` in the same order. Starting from the
   fastest axis, `left` elements remain in a run of constant stride. Each new extent must divide
   `left`; if not, the run is extended by the next old axis, which must be contiguous with it. */
static bool find_strides(const kr_array *array, kr_order order, kr_array *view) {
  int taken = 0;
  int64_t left = 1;
  int64_t stride = kr_dtype_size(array->dtype);
  for (int k = 0; k < view->ndim; k++) {
    const int axis = order == KR_C_ORDER ? view->ndim - 1 - k : k;
    for (; left % view->shape[axis] != 0; taken++) {
      const int old = order == KR_C_ORDER ? array->ndim - 1 - taken : taken;
      if (left == 1) {
        stride = array->strides[old];
      } else if (array->shape[old] > 1 && array->strides[old] != stride * left) {
        return false;
      }
      left *= array->shape[old];
    }
    view->strides[axis] = stride;
    stride *= view->shape[axis];
    left /= view->shape[axis];
  }
  return true;
}

static kr_status infer_extent(const kr_array *array, kr_shape *shape) {
  int unknown = KR_NONE;
  for (int axis = 0; axis < shape->ndim && unknown == KR_NONE; axis++) {
    unknown = shape->extents[axis] == -1 ? axis : KR_NONE;
  }
  if (unknown == KR_NONE) {
    return KR_OK;
  }
  shape->extents[unknown] = 1;
  KR_TRY(kr_check_extents(shape->ndim, shape->extents, 1, "the result"));
  const int64_t others = kr_shape_size(shape);
  KR_REQUIRE(others > 0 && kr_element_count(array) % others == 0,
             "no extent in place of -1 gives the %" PRId64 " elements of shape %s",
             kr_element_count(array), kr_format_shape(array).text);
  shape->extents[unknown] = kr_element_count(array) / others;
  return KR_OK;
}

static kr_status reshape(kr_array *array, int ndim, const int64_t *extents, kr_order order) {
  KR_REQUIRE(extents || ndim <= 0, "the shape is null");
  kr_shape shape = {.ndim = ndim};
  for (int axis = 0; axis < ndim && axis < KR_MAX_NDIM; axis++) {
    shape.extents[axis] = extents[axis];
  }
  KR_TRY(ndim <= KR_MAX_NDIM ? infer_extent(array, &shape) : KR_OK);
  kr_array view;
  KR_TRY(kr_array_describe(array->context, array->dtype, ndim, shape.extents, order, &view));
  view.data = array->data;

  KR_REQUIRE(kr_element_count(&view) == kr_element_count(array),
             "shapes %s and %s have different numbers of elements", kr_format_shape(array).text,
             kr_format_shape(&view).text);
  KR_REQUIRE(kr_element_count(array) == 0 || find_strides(array, order, &view),
             "with strides %s, shape %s cannot be seen as %s without a copy; make one with "
             "kr_array_convert",
             kr_format_extents(array->ndim, array->strides).text, kr_format_shape(array).text,
             kr_format_shape(&view).text);
  *array = view;
  return KR_OK;
}

bool kr_try_to_flatten(kr_array *array) {
  kr_array view =
      kr_array_vector(array->context, array->data, array->dtype, kr_element_count(array));
  const bool can = view.shape[0] == 0 || find_strides(array, KR_C_ORDER, &view);
  *array = can ? view : *array;
  return can;
}

kr_status kr_array_reshape(const kr_array *array, int ndim, const int64_t *shape, kr_order order,
                           kr_array *out) {
  KR_RETURN_VIEW(reshape(&view, ndim, shape, order));
}

kr_status kr_array_ravel(const kr_array *array, kr_order order, kr_array *out) {
  KR_RETURN_VIEW(reshape(&view, 1, &(int64_t){-1}, order));
}

static kr_status take_part(kr_array *array, int part) {
  KR_REQUIRE(part == 0 || kr_is_complex(array->dtype),
             "the array is %s, so it has no imaginary part to view", kr_dtype_name(array->dtype));
  if (kr_is_complex(array->dtype)) {
    array->dtype = kr_real_type(array->dtype);
    array->data = array->data ? (char *)array->data + part * kr_dtype_size(array->dtype) : NULL;
  }
  return KR_OK;
}

kr_status kr_array_real(const kr_array *array, kr_array *out) {
  KR_RETURN_VIEW(take_part(&view, 0));
}

kr_status kr_array_imag(const kr_array *array, kr_array *out) {
  KR_RETURN_VIEW(take_part(&view, 1));
}

static kr_status reinterpret(kr_array *array, kr_dtype dtype) {
  const int64_t from = kr_dtype_size(array->dtype);
  const int64_t to = kr_dtype_size(dtype);
  KR_REQUIRE(to > 0, "%d is not a kr_dtype", (int)dtype);
  if (to != from) {
    const int last = array->ndim - 1;
    KR_REQUIRE(
        last >= 0 && (array->strides[last] == from || array->shape[last] == 1 ||
                      kr_element_count(array) == 0),
        "%s and %s differ in size, so the array needs a contiguous last axis, but has shape %s and "
        "strides %s; kr_array_new_axis can add one",
        kr_dtype_name(array->dtype), kr_dtype_name(dtype), kr_format_shape(array).text,
        kr_format_extents(array->ndim, array->strides).text);
    KR_REQUIRE(array->shape[last] * from % to == 0,
               "the last axis of %s %s is no whole number of %s", kr_dtype_name(array->dtype),
               kr_format_shape(array).text, kr_dtype_name(dtype));
    array->shape[last] = array->shape[last] * from / to;
    array->strides[last] = to;
  }
  array->dtype = dtype;
  return kr_array_check(array, "the view");
}

kr_status kr_array_reinterpret(const kr_array *array, kr_dtype dtype, kr_array *out) {
  KR_RETURN_VIEW(reinterpret(&view, dtype));
}
