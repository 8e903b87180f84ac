/* The order in which to contract tensors, two at a time. */
#ifndef KRAIT_LINALG_CONTRACTION_ORDER_H
#define KRAIT_LINALG_CONTRACTION_ORDER_H

#include "kernels/base/dtype.h"

enum { KR_MAX_LABELS = 128 };

/* A bit for each label. */
typedef unsigned __int128 kr_label_set;

static inline kr_label_set kr_only(int label) {
  return (kr_label_set)1 << label;
}

/* Each label of a tensor is also in another, or in the result. */
typedef struct kr_order_problem {
  int count;
  const kr_label_set *tensors;
  kr_label_set result;
  const int64_t *extents; /* by label */
} kr_order_problem;

/* The product of the labels' extents. */
double kr_size_of(const int64_t *extents, kr_label_set labels);

/* Fills `order` with count - 1 pairs, as in kr_prepared_info. */
kr_status kr_find_order(const kr_order_problem *problem, int32_t *order);

#endif
