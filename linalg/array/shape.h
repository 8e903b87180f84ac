/* Shapes and axes, and broadcasting. */
#ifndef KRAIT_LINALG_ARRAY_SHAPE_H
#define KRAIT_LINALG_ARRAY_SHAPE_H

#include <string.h>

#include "kernels/base/dtype.h"
#include "kernels/base/error.h"

/* The limit on rows, columns and entries. It leaves 63 spare, so int32 loops can overshoot. */
#define KR_MAX_INDEX (INT32_MAX - 63)

/* Leaves headroom, so that sums of offsets cannot overflow either. */
#define KR_MAX_BYTES (INT64_MAX / 4)

typedef struct kr_shape {
  int ndim;
  int64_t extents[KR_MAX_NDIM];
} kr_shape;

/* "(3, 4)", for messages. */
typedef struct kr_shape_text {
  char text[KR_MAX_NDIM * 22 + 4];
} kr_shape_text;

kr_shape_text kr_format_extents(int ndim, const int64_t *extents);
kr_shape_text kr_format_shape(const kr_array *array);

/* "operand 3", for messages. */
typedef struct kr_name {
  char text[32];
} kr_name;

kr_name kr_name_of(const char *word, int number);

/* Refuses a bad `ndim`, a negative extent, or over KR_MAX_BYTES in elements of `size` bytes. */
static inline kr_status kr_check_extents(int ndim, const int64_t *extents, int64_t size,
                                         const char *name) {
  KR_REQUIRE(ndim >= 0 && ndim <= KR_MAX_NDIM, "%s has %d dimensions; 0 to %d are possible", name,
             ndim, KR_MAX_NDIM);
  for (int axis = 0; axis < ndim; axis++) {
    KR_REQUIRE(extents[axis] >= 0, "%s has shape %s, with a negative extent", name,
               kr_format_extents(ndim, extents).text);
    KR_REQUIRE(
        !__builtin_mul_overflow(size, kr_max(extents[axis], 1), &size) && size <= KR_MAX_BYTES,
        "%s has shape %s, whose size overflows", name, kr_format_extents(ndim, extents).text);
  }
  return KR_OK;
}

kr_status kr_check_order(kr_order order);

/* Counts a negative `*axis` back from `ndim`. Messages print the first `shown` of `extents`. */
kr_status kr_resolve_axis(int *axis, int ndim, int shown, const int64_t *extents);

static inline kr_status kr_axis_of(const kr_array *array, int *axis) {
  return kr_resolve_axis(axis, array->ndim, array->ndim, array->shape);
}

kr_shape kr_shape_of(const kr_array *array);

/* The number of elements, which is known not to overflow. */
static inline int64_t kr_shape_size(const kr_shape *shape) {
  int64_t size = 1;
  for (int axis = 0; axis < shape->ndim; axis++) {
    size *= shape->extents[axis];
  }
  return size;
}

/* NumPy's unravel_index: the index on each axis of element number `position` in C order. */
void kr_unravel(int ndim, const int64_t *extents, int64_t position, int64_t *index);

static inline bool kr_has_shape(const kr_array *array, const kr_shape *shape) {
  bool same = array->ndim == shape->ndim;
  for (int axis = 0; same && axis < shape->ndim; axis++) {
    same = array->shape[axis] == shape->extents[axis];
  }
  return same;
}

static inline bool kr_same_extents(const kr_shape *a, const kr_shape *b) {
  return a->ndim == b->ndim &&
         memcmp(a->extents, b->extents, (size_t)a->ndim * sizeof *a->extents) == 0;
}

/* Widens `shape` to its broadcast with `extents`. Returns false if they are incompatible. */
bool kr_broadcast_with(kr_shape *shape, int ndim, const int64_t *extents);

bool kr_broadcasts_to(int ndim, const int64_t *extents, int to_ndim, const int64_t *to_extents);

/* An array's stride on an axis of a shape of `ndim` axes to which it broadcasts. */
static inline int64_t kr_broadcast_stride(const kr_array *array, int ndim, int axis) {
  const int own = axis - (ndim - array->ndim);
  return own >= 0 && array->shape[own] != 1 ? array->strides[own] : 0;
}

#endif
