/* A tensor is an array whose axes have labels, at a place in a schedule. */
#ifndef KRAIT_LINALG_CONTRACTION_TENSOR_H
#define KRAIT_LINALG_CONTRACTION_TENSOR_H

#include "linalg/contraction/order.h"
#include "linalg/contraction/steps.h"

/* One for each axis of an array. */
typedef struct kr_labels {
  int count;
  int at[KR_MAX_NDIM];
} kr_labels;

static inline void kr_push_label(kr_labels *labels, int label) {
  labels->at[labels->count++] = label;
}

/* first, first + 1, ... */
static inline kr_labels kr_count_labels(int first, int count) {
  kr_labels labels = {0};
  while (labels.count < count) {
    kr_push_label(&labels, first + labels.count);
  }
  return labels;
}

/* Its labels are distinct, and go from the slowest axis to the fastest. */
typedef struct kr_tensor {
  kr_tensor_place place;
  bool conjugate;
  kr_labels labels;
  int64_t strides[KR_MAX_NDIM];
} kr_tensor;

/* A repeated label takes the diagonal. An axis of length 1 loses its label, and so broadcasts. The
   other axes' lengths are stored in `extents`, by label. */
kr_tensor kr_tensor_of(const kr_array *array, const kr_labels *labels, int slot, int64_t *extents);

kr_label_set kr_labels_of(const kr_tensor *tensor);

/* A tensor in the workspace, with those labels in C order. */
kr_status kr_borrow_tensor(kr_schedule *schedule, kr_dtype dtype, const kr_labels *labels,
                           const int64_t *extents, kr_tensor *out);

/* Makes a step with tidy axes for c = a b, summed over the labels that c lacks. `b` may be null. */
void kr_step_between(const kr_tensor *a, const kr_tensor *b, const kr_tensor *c, kr_dtype dtype,
                     const int64_t *extents, kr_step *out);

/* Likewise for c = alpha a + beta b, over the labels of c. */
void kr_step_combining(const kr_tensor *const sides[KR_SIDES], kr_complex alpha, kr_complex beta,
                       const int64_t *extents, kr_step *out);

#endif
