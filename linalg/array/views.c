/* Views that pick, add and rearrange axes. */
#include "linalg/array/views.h"

#include <inttypes.h>

kr_status kr_check_view(const kr_array *array, const kr_array *out) {
  KR_REQUIRE(out, "out is null");
  return kr_array_check(array, "the array");
}

/* An empty array may have no memory, and any strides. */
static void advance(kr_array *array, int axis, int64_t steps) {
  if (kr_element_count(array) > 0) {
    array->data = (char *)array->data + steps * array->strides[axis];
  }
}

/* Clamps a bound as Python does: to [0, n] for a positive step, and otherwise to [-1, n - 1]. */
static int64_t clamp_bound(int64_t bound, int64_t n, bool down, bool is_start) {
  if (bound == KR_OPEN_END) {
    return (is_start == down ? n : 0) - down;
  }
  return kr_min(kr_max(bound < 0 ? bound + n : bound, -(int64_t)down), n - down);
}

int64_t kr_slice_start(int64_t n, int64_t start, int64_t step) {
  return clamp_bound(start, n, step < 0, true);
}

kr_status kr_slice_axis(kr_array *array, int axis, int64_t start, int64_t stop, int64_t step) {
  KR_REQUIRE(step != 0, "a slice's step cannot be 0");
  const int64_t n = array->shape[axis];
  const bool down = step < 0;
  const int64_t size = kr_max(kr_min(down ? -kr_max(step, -n) : step, n), 1);
  step = down ? -size : size;
  start = kr_slice_start(n, start, step);
  stop = clamp_bound(stop, n, down, false);

  const int64_t length = kr_max(down ? start - stop : stop - start, 0);
  array->shape[axis] = kr_divide_up(length, size);
  advance(array, axis, start);
  if (array->shape[axis] > 1 && kr_element_count(array) > 0) {
    array->strides[axis] *= step;
  }
  return KR_OK;
}

void kr_remove_axes(kr_array *array, int first, int count) {
  for (int axis = first; axis < array->ndim; axis++) {
    const bool has_next = axis + count < array->ndim;
    array->shape[axis] = has_next ? array->shape[axis + count] : 0;
    array->strides[axis] = has_next ? array->strides[axis + count] : 0;
  }
  array->ndim -= count;
}

kr_status kr_select_index(kr_array *array, int axis, int64_t index) {
  const int64_t n = array->shape[axis];
  KR_REQUIRE(index >= -n && index < n,
             "index %" PRId64 " is out of bounds for an axis of length %" PRId64, index, n);
  advance(array, axis, index < 0 ? index + n : index);
  kr_remove_axes(array, axis, 1);
  return KR_OK;
}

kr_status kr_insert_axes(kr_array *array, int axis, int count, const int64_t *extents) {
  KR_REQUIRE(array->ndim + count <= KR_MAX_NDIM,
             "the result would have %d dimensions; %d are possible", array->ndim + count,
             KR_MAX_NDIM);
  array->ndim += count;
  for (int k = array->ndim - 1; k >= axis; k--) {
    const bool is_new = k < axis + count;
    array->shape[k] = is_new ? (extents ? extents[k - axis] : 1) : array->shape[k - count];
    array->strides[k] = is_new ? 0 : array->strides[k - count];
  }
  return kr_check_extents(array->ndim, array->shape, kr_dtype_size(array->dtype), "the result");
}

kr_array kr_transposed(const kr_array *matrices) {
  kr_array view = *matrices;
  for (int k = 1; k <= 2; k++) {
    view.shape[view.ndim - k] = matrices->shape[view.ndim - 3 + k];
    view.strides[view.ndim - k] = matrices->strides[view.ndim - 3 + k];
  }
  return view;
}

kr_status kr_broadcast(kr_array *array, int ndim, const int64_t *shape) {
  KR_REQUIRE(shape || ndim <= 0, "the shape is null");
  KR_TRY(kr_check_extents(ndim, shape, kr_dtype_size(array->dtype), "the result"));
  KR_REQUIRE(kr_broadcasts_to(array->ndim, array->shape, ndim, shape),
             "shape %s does not broadcast to %s", kr_format_shape(array).text,
             kr_format_extents(ndim, shape).text);
  kr_array view = {
      .data = array->data, .context = array->context, .dtype = array->dtype, .ndim = ndim};
  for (int axis = 0; axis < ndim; axis++) {
    view.shape[axis] = shape[axis];
    view.strides[axis] = kr_broadcast_stride(array, ndim, axis);
  }
  *array = view;
  return KR_OK;
}

static kr_status slice(kr_array *array, int axis, int64_t start, int64_t stop, int64_t step) {
  KR_TRY(kr_axis_of(array, &axis));
  return kr_slice_axis(array, axis, start, stop, step);
}

kr_status kr_array_slice(const kr_array *array, int axis, int64_t start, int64_t stop, int64_t step,
                         kr_array *out) {
  KR_RETURN_VIEW(slice(&view, axis, start, stop, step));
}

static kr_status select_index(kr_array *array, int axis, int64_t index) {
  KR_TRY(kr_axis_of(array, &axis));
  return kr_select_index(array, axis, index);
}

kr_status kr_array_at(const kr_array *array, int axis, int64_t index, kr_array *out) {
  KR_RETURN_VIEW(select_index(&view, axis, index));
}

static kr_status new_axis(kr_array *array, int axis) {
  KR_TRY(kr_resolve_axis(&axis, array->ndim + 1, array->ndim, array->shape));
  return kr_insert_axes(array, axis, 1, NULL);
}

kr_status kr_array_new_axis(const kr_array *array, int axis, kr_array *out) {
  KR_RETURN_VIEW(new_axis(&view, axis));
}

static kr_status squeeze(kr_array *array) {
  for (int axis = array->ndim - 1; axis >= 0; axis--) {
    if (array->shape[axis] == 1) {
      kr_remove_axes(array, axis, 1);
    }
  }
  return KR_OK;
}

kr_status kr_array_squeeze(const kr_array *array, kr_array *out) {
  KR_RETURN_VIEW(squeeze(&view));
}

static kr_status transpose(const kr_array *array, const int *axes, kr_array *view) {
  bool is_taken[KR_MAX_NDIM] = {0};
  for (int k = 0; k < array->ndim; k++) {
    int axis = axes ? axes[k] : array->ndim - 1 - k;
    KR_TRY(kr_axis_of(array, &axis));
    KR_REQUIRE(!is_taken[axis], "axis %d is named twice", axis + kr_origin());
    is_taken[axis] = true;
    view->shape[k] = array->shape[axis];
    view->strides[k] = array->strides[axis];
  }
  return KR_OK;
}

kr_status kr_array_transpose(const kr_array *array, const int *axes, kr_array *out) {
  KR_RETURN_VIEW(transpose(array, axes, &view));
}

kr_status kr_array_broadcast(const kr_array *array, int ndim, const int64_t *shape, kr_array *out) {
  KR_RETURN_VIEW(kr_broadcast(&view, ndim, shape));
}

static kr_status diagonal(kr_array *array, int64_t offset, int rows, int cols) {
  KR_TRY(kr_axis_of(array, &rows));
  KR_TRY(kr_axis_of(array, &cols));
  KR_REQUIRE(rows != cols, "a diagonal needs two different axes, not %d twice", rows);
  const int shifted = offset < 0 ? rows : cols;
  KR_TRY(kr_slice_axis(array, shifted, offset < 0 ? -kr_max(offset, -INT64_MAX) : offset,
                       KR_OPEN_END, 1));

  const int64_t length = kr_min(array->shape[rows], array->shape[cols]);
  const bool moves = length > 1 && kr_element_count(array) > 0;
  const int64_t stride = moves ? array->strides[rows] + array->strides[cols] : 0;
  kr_remove_axes(array, (int)kr_max(rows, cols), 1);
  kr_remove_axes(array, (int)kr_min(rows, cols), 1);
  array->shape[array->ndim] = length;
  array->strides[array->ndim++] = stride;
  return KR_OK;
}

kr_status kr_array_diagonal(const kr_array *array, int64_t offset, int axis1, int axis2,
                            kr_array *out) {
  KR_RETURN_VIEW(diagonal(&view, offset, axis1, axis2));
}

static kr_status meshgrid(int count, const kr_array *vectors, kr_indexing indexing, kr_array *out) {
  KR_REQUIRE(count >= 1 && count <= KR_MAX_NDIM, "there are %d vectors; 1 to %d are possible",
             count, KR_MAX_NDIM);
  KR_REQUIRE(indexing == KR_MATRIX_INDEXING || indexing == KR_CARTESIAN_INDEXING,
             "%d is not a kr_indexing", (int)indexing);
  KR_REQUIRE(vectors && out, "the vectors or out are null");
  int axes[KR_MAX_NDIM];
  int64_t shape[KR_MAX_NDIM];
  for (int k = 0; k < count; k++) {
    KR_TRY(kr_array_check(&vectors[k], "a vector"));
    KR_REQUIRE(vectors[k].ndim == 1, "vector %d has shape %s, and not one axis", k + kr_origin(),
               kr_format_shape(&vectors[k]).text);
    axes[k] = indexing == KR_CARTESIAN_INDEXING && count > 1 && k < 2 ? 1 - k : k;
    shape[axes[k]] = vectors[k].shape[0];
  }
  KR_TRY(kr_check_extents(count, shape, sizeof(kr_complex), "the grid"));
  for (int k = 0; k < count; k++) {
    out[k] = vectors[k];
    KR_TRY(kr_insert_axes(&out[k], 1, count - 1 - axes[k], NULL));
    KR_TRY(kr_broadcast(&out[k], count, shape));
  }
  return KR_OK;
}

kr_status kr_array_meshgrid(int count, const kr_array *vectors, kr_indexing indexing,
                            kr_array *out) {
  return kr_prefix_error(__func__, meshgrid(count, vectors, indexing, out));
}
