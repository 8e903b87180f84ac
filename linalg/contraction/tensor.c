#include "linalg/contraction/tensor.h"

#include <stdlib.h>

#include "linalg/array/array.h"

static int find_label(const kr_tensor *tensor, int label) {
  for (int k = 0; k < tensor->labels.count; k++) {
    if (tensor->labels.at[k] == label) {
      return k;
    }
  }
  return KR_NONE;
}

static void sort_by_stride(kr_tensor *t) {
  for (int next = 1; next < t->labels.count; next++) {
    const int label = t->labels.at[next];
    const int64_t stride = t->strides[next];
    int k = next;
    for (; k > 0 && llabs(t->strides[k - 1]) < llabs(stride); k--) {
      t->labels.at[k] = t->labels.at[k - 1];
      t->strides[k] = t->strides[k - 1];
    }
    t->labels.at[k] = label;
    t->strides[k] = stride;
  }
}

kr_tensor kr_tensor_of(const kr_array *array, const kr_labels *labels, int slot, int64_t *extents) {
  kr_tensor t = {
      .place = {.slot = slot, .dtype = array->dtype, .is_host_scalar = kr_is_host_scalar(array)}};
  const bool is_empty = kr_element_count(array) == 0; /* and its strides are unchecked */
  for (int axis = 0; axis < array->ndim; axis++) {
    if (array->shape[axis] == 1) {
      continue;
    }
    const int label = labels->at[axis];
    if (find_label(&t, label) == KR_NONE) {
      kr_push_label(&t.labels, label);
    }
    t.strides[find_label(&t, label)] += is_empty ? 0 : array->strides[axis];
    extents[label] = array->shape[axis];
  }
  sort_by_stride(&t);
  return t;
}

kr_label_set kr_labels_of(const kr_tensor *tensor) {
  kr_label_set set = 0;
  for (int k = 0; k < tensor->labels.count; k++) {
    set |= kr_only(tensor->labels.at[k]);
  }
  return set;
}

kr_status kr_borrow_tensor(kr_schedule *schedule, kr_dtype dtype, const kr_labels *labels,
                           const int64_t *extents, kr_tensor *out) {
  kr_tensor t = {.labels = *labels};
  KR_TRY(kr_schedule_borrow(schedule, dtype, kr_size_of(extents, kr_labels_of(&t)), &t.place));
  int64_t stride = kr_dtype_size(dtype);
  for (int k = labels->count - 1; k >= 0; k--) {
    t.strides[k] = stride;
    stride *= extents[labels->at[k]];
  }
  *out = t;
  return KR_OK;
}

void kr_step_between(const kr_tensor *a, const kr_tensor *b, const kr_tensor *c, kr_dtype dtype,
                     const int64_t *extents, kr_step *out) {
  kr_step_start(out, dtype, &a->place, b ? &b->place : NULL, &c->place);
  out->contraction.conjugate[KR_A] = a->conjugate && kr_is_complex(dtype);
  out->contraction.conjugate[KR_B] = b && b->conjugate && kr_is_complex(dtype);

  const kr_tensor *sides[KR_SIDES] = {a, b, c};
  kr_label_set seen = 0;
  for (int owner = 0; owner < KR_SIDES; owner++) {
    for (int k = 0; sides[owner] && k < sides[owner]->labels.count; k++) {
      const int label = sides[owner]->labels.at[k];
      kr_axis axis = {.extent = seen & kr_only(label) ? 1 : extents[label]};
      for (int side = 0; side < KR_SIDES; side++) {
        const int own = sides[side] ? find_label(sides[side], label) : KR_NONE;
        axis.strides[side] = own == KR_NONE ? 0 : sides[side]->strides[own];
      }
      kr_add_axis(&out->contraction, axis);
      seen |= kr_only(label);
    }
  }
  kr_tidy_axes(&out->contraction);
}

void kr_step_combining(const kr_tensor *const sides[KR_SIDES], kr_complex alpha, kr_complex beta,
                       const int64_t *extents, kr_step *out) {
  kr_step_between(sides[KR_A], sides[KR_B], sides[KR_C], sides[KR_C]->place.dtype, extents, out);
  out->kind = KR_STEP_ELEMENTWISE;
  out->contraction.alpha = alpha;
  out->contraction.beta = beta;
}
