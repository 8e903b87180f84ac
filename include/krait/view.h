/* Views: other descriptions of an array's memory. They never copy or allocate, writes go through
   them, and they are valid as long as that memory is. `out` may be the array itself. */
#ifndef KRAIT_VIEW_H
#define KRAIT_VIEW_H

#include "krait/array.h"

/* array[subscript] by NumPy's basic indexing, as in "1:-1, ::-2, 0, None, ...". */
KR_API kr_status kr_array_index(const kr_array *array, const char *subscript, kr_array *out);

/* For a `start` or a `stop` that is left out. */
#define KR_OPEN_END INT64_MIN

/* start:stop:step on one axis. Bounds beyond the ends are cut to them. */
KR_API kr_status kr_array_slice(const kr_array *array, int axis, int64_t start, int64_t stop,
                                int64_t step, kr_array *out);

/* Fixes the index of one axis, and removes that axis. */
KR_API kr_status kr_array_at(const kr_array *array, int axis, int64_t index, kr_array *out);

/* Adds an axis of length 1, which is `axis` of the result. */
KR_API kr_status kr_array_new_axis(const kr_array *array, int axis, kr_array *out);

/* Removes every axis of length 1. */
KR_API kr_status kr_array_squeeze(const kr_array *array, kr_array *out);

/* Axis k of the result is axes[k] of the array. Null `axes` reverses them. */
KR_API kr_status kr_array_transpose(const kr_array *array, const int *axes, kr_array *out);

/* The same elements, read in `order`, with another shape, of which one extent may be -1 for "the
   rest". They fail if the strides do not allow it; kr_array_convert makes a copy whose strides
   do. */
KR_API kr_status kr_array_reshape(const kr_array *array, int ndim, const int64_t *shape,
                                  kr_order order, kr_array *out);
KR_API kr_status kr_array_ravel(const kr_array *array, kr_order order, kr_array *out);

/* Repeats the array along new axes and those of length 1. The result can be read but not
   written. */
KR_API kr_status kr_array_broadcast(const kr_array *array, int ndim, const int64_t *shape,
                                    kr_array *out);

/* The elements with index i on `axis1` and i + offset on `axis2`, as a last axis in their place. */
KR_API kr_status kr_array_diagonal(const kr_array *array, int64_t offset, int axis1, int axis2,
                                   kr_array *out);

/* A part of each element. An array that is not complex is its own real part, and has no other. */
KR_API kr_status kr_array_real(const kr_array *array, kr_array *out);
KR_API kr_status kr_array_imag(const kr_array *array, kr_array *out);

/* The same bytes as another dtype. If it has the same size, any strides will do. Otherwise the last
   axis must be contiguous, and changes its length. */
KR_API kr_status kr_array_reinterpret(const kr_array *array, kr_dtype dtype, kr_array *out);

typedef enum kr_indexing {
  KR_MATRIX_INDEXING = 0,   /* NumPy's "ij": vector k runs along axis k */
  KR_CARTESIAN_INDEXING = 1 /* its "xy": the first two axes change places */
} kr_indexing;

/* Broadcasts `count` vectors over the grid that they span, into out[0] to out[count - 1]. */
KR_API kr_status kr_array_meshgrid(int count, const kr_array *vectors, kr_indexing indexing,
                                   kr_array *out);

#endif
