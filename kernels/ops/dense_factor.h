/* A request to factor a batch of matrices, as LAPACK would. */
#ifndef KRAIT_KERNELS_OPS_DENSE_FACTOR_H
#define KRAIT_KERNELS_OPS_DENSE_FACTOR_H

#include <stddef.h>

#include "kernels/base/dtype.h"

typedef enum kr_factoring_kind {
  KR_FACTOR_AND_SOLVE, /* `left` holds B, and becomes X */
  KR_FACTOR_CHOLESKY,  /* the lower triangle of `a` becomes L */
  KR_FACTOR_QR,        /* its upper triangle becomes R, and `left` Q */
  KR_FACTOR_EIGH,      /* `a` becomes the eigenvectors, if `width` is not 0 */
  KR_FACTOR_SVD        /* `left` becomes U, and `right` V; rows >= cols */
} kr_factoring_kind;

/* Each array holds `count` matrices ("members") one after another, column-major and without gaps.
   `a` is not empty, is finite, and is overwritten. */
typedef struct kr_factoring {
  kr_factoring_kind kind;
  kr_dtype dtype;
  int64_t count;
  int rows, cols;
  int width; /* the columns of `left`; 0 for no vectors */

  /* A first call, with null `scratch`, only sets these. For an SVD it may also widen `width`. */
  size_t scratch_bytes;
  bool right_is_adjoint; /* `right` becomes V^H instead */
  bool needs_unit_scale; /* all but Cholesky may square the elements */

  char *a, *left, *right;
  char *values;  /* min(rows, cols) reals each */
  int32_t *info; /* LAPACK's, for each member */
  char *scratch;
} kr_factoring;

/* The start of member `index` in a batch of rows x cols matrices. Null stays null. */
KR_INLINE void *kr_member(char *data, int64_t index, int64_t rows, int64_t cols, kr_dtype dtype) {
  return data ? data + index * rows * cols * kr_dtype_size(dtype) : NULL;
}

/* The request for `count` members from `first` on. */
KR_INLINE kr_factoring kr_sub_batch(const kr_factoring *all, int64_t first, int64_t count) {
  kr_factoring some = *all;
  some.count = count;
  some.a = (char *)kr_member(all->a, first, all->rows, all->cols, all->dtype);
  some.left = (char *)kr_member(all->left, first, all->rows, all->width, all->dtype);
  some.right = (char *)kr_member(all->right, first, all->cols, all->cols, all->dtype);
  some.values = (char *)kr_member(all->values, first, kr_min(all->rows, all->cols), 1,
                                  kr_real_type(all->dtype));
  some.info = all->info ? all->info + first : NULL;
  return some;
}

/* Takes `count` items from `scratch` at offset `*used`. With null `scratch` it only counts. */
KR_INLINE void *kr_cut_scratch(char *scratch, size_t *used, int64_t count, size_t size) {
  const int64_t alignment = 256;
  const size_t start = *used;
  *used += (size_t)(alignment * kr_divide_up(count * (int64_t)size, alignment));
  return scratch ? scratch + start : NULL;
}

#endif
