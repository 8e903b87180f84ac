#include "linalg/ufuncs/indices.h"

kr_indices kr_own_indices(int ndim) {
  kr_indices indices = {0};
  for (int axis = 0; axis < ndim; axis++) {
    indices.of[axis] = (kr_index){axis, 0, 1};
  }
  return indices;
}

kr_indices kr_broadcast_indices(const kr_indices *indices, int ndim, const kr_shape *own) {
  kr_indices out = {0};
  for (int axis = 0; axis < own->ndim; axis++) {
    out.of[axis] =
        own->extents[axis] == 1 ? kr_fixed_index(0) : indices->of[axis + ndim - own->ndim];
  }
  return out;
}

kr_index kr_compose_index(kr_index index, const kr_indices *inner) {
  if (index.axis == KR_NONE) {
    return index;
  }
  const kr_index of = inner->of[index.axis];
  return (kr_index){of.axis, index.start + index.step * of.start, index.step * of.step};
}

kr_box kr_box_of(const kr_shape *shape) {
  kr_box box = {0};
  for (int axis = 0; axis < shape->ndim; axis++) {
    box.end[axis] = shape->extents[axis];
  }
  return box;
}

/* The piece in which an index stays from `low` to `high`, as it is at the start of the box. */
static kr_piece stay_within(kr_index index, int64_t low, int64_t high, const kr_box *box) {
  const kr_piece whole = {KR_NONE, 0};
  if (index.axis == KR_NONE) {
    return whole;
  }
  const int64_t first = kr_first_index(index, box);
  const int64_t steps = index.step > 0 ? (high - first) / index.step : (low - first) / index.step;
  const int64_t begin = box->begin[index.axis];
  return steps < box->end[index.axis] - begin - 1 ? (kr_piece){index.axis, begin + steps + 1}
                                                  : whole;
}

kr_piece kr_fold_index(kr_index *index, kr_fold fold, int64_t n, const kr_box *box) {
  const int64_t first = kr_first_index(*index, box);
  if (fold == KR_FOLD_AROUND) {
    index->start += (first % n + n) % n - first;
  } else if (first < 0 || first >= n) {
    const kr_piece beyond = first < 0 ? stay_within(*index, -KR_MAX_BYTES, 0, box)
                                      : stay_within(*index, n - 1, KR_MAX_BYTES, box);
    *index = kr_fixed_index(first < 0 ? 0 : n - 1);
    return beyond;
  }
  return stay_within(*index, 0, n - 1, box);
}

kr_piece kr_find_side(kr_index index, int64_t cut, const kr_box *box, int *side) {
  *side = kr_first_index(index, box) >= cut;
  return *side ? stay_within(index, cut, KR_MAX_BYTES, box) : stay_within(index, 0, cut - 1, box);
}

kr_affine kr_address_of(int ndim, const int64_t *strides, const kr_indices *indices) {
  kr_affine at = {0};
  for (int axis = 0; axis < ndim; axis++) {
    const kr_index index = indices->of[axis];
    at.offset += index.start * strides[axis];
    if (index.axis != KR_NONE) {
      at.strides[index.axis] += index.step * strides[axis];
    }
  }
  return at;
}

kr_array kr_view_in_box(const kr_array *array, const kr_affine *at, int ndim, const kr_box *box) {
  kr_array view = {array->data, array->context, array->dtype, .ndim = ndim};
  for (int axis = 0; axis < ndim; axis++) {
    view.shape[axis] = box->end[axis] - box->begin[axis];
    view.strides[axis] = view.shape[axis] > 1 ? at->strides[axis] : 0;
  }
  if (kr_element_count(&view) > 0) {
    view.data = (char *)array->data + kr_affine_at(at, ndim, box->begin);
  }
  return view;
}
