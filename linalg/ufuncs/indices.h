/* Following an element's indices through views. They are functions of its position in a space. */
#ifndef KRAIT_LINALG_UFUNCS_INDICES_H
#define KRAIT_LINALG_UFUNCS_INDICES_H

#include "kernels/ops/linear_terms.h"
#include "kernels/ops/program.h"
#include "linalg/array/array.h"

/* start + step * i, where i is the position on `axis`. A constant has KR_NONE and a step of 0. */
typedef struct kr_index {
  int axis;
  int64_t start, step;
} kr_index;

/* One for each axis of an array. */
typedef struct kr_indices {
  kr_index of[KR_MAX_NDIM];
} kr_indices;

/* What stands for an index beyond an axis: the nearest one, or its remainder. */
typedef enum kr_fold { KR_FOLD_TO_EDGE, KR_FOLD_AROUND } kr_fold;

static inline kr_index kr_fixed_index(int64_t value) {
  return (kr_index){KR_NONE, value, 0};
}

/* Each index is the position on its own axis. */
kr_indices kr_own_indices(int ndim);

/* Those of an array of shape `own` that is broadcast to `ndim` axes with these indices. */
kr_indices kr_broadcast_indices(const kr_indices *indices, int ndim, const kr_shape *own);

/* `index` is a function of an array's indices, which are `inner`. */
kr_index kr_compose_index(kr_index index, const kr_indices *inner);

/* The whole of a shape. */
kr_box kr_box_of(const kr_shape *shape);

/* Its value at the start of the box. */
static inline int64_t kr_first_index(kr_index index, const kr_box *box) {
  return index.axis == KR_NONE ? index.start : index.start + index.step * box->begin[index.axis];
}

/* The part of a box, from its start on, in which a view or a split acts in one way. */
typedef struct kr_piece {
  int axis;    /* on which it ends before the box does; or KR_NONE */
  int64_t end; /* the position there */
} kr_piece;

/* Folds `*index` into an axis of length `n`, as is right for the first piece of the box. */
kr_piece kr_fold_index(kr_index *index, kr_fold fold, int64_t n, const kr_box *box);

/* The piece in which the index stays on one side of `cut`. `*side` is 1 if that is from `cut` on.
 */
kr_piece kr_find_side(kr_index index, int64_t cut, const kr_box *box, int *side);

/* The offset of an array's element, in the unit of its strides. */
kr_affine kr_address_of(int ndim, const int64_t *strides, const kr_indices *indices);

/* A view with the box's shape, of the elements that lie `at` so many bytes from the array's data.
 */
kr_array kr_view_in_box(const kr_array *array, const kr_affine *at, int ndim, const kr_box *box);

#endif
