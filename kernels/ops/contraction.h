/* The contraction of two tensors, C = alpha sum A B + beta C: a batch of matrix products in which
   the batch, the rows, the columns and the sums may each have several axes, with any strides. Every
   product, einsum and direct convolution is made of these. */
#ifndef KRAIT_KERNELS_OPS_CONTRACTION_H
#define KRAIT_KERNELS_OPS_CONTRACTION_H

#include "kernels/base/dtype.h"

enum { KR_A, KR_B, KR_C, KR_SIDES };

/* A has no columns, B has no rows, and C has no sums: there their strides are 0. */
enum { KR_BATCH, KR_ROWS, KR_COLS, KR_SUMS, KR_ROLES };

typedef struct kr_axis {
  int64_t extent;
  int64_t strides[KR_SIDES]; /* in bytes */
} kr_axis;

/* The fastest-varying axis comes first. No extent is 0. */
typedef struct kr_axes {
  int count;
  kr_axis at[KR_MAX_NDIM];
} kr_axes;

typedef struct kr_contraction {
  kr_dtype dtype;
  bool is_unary;    /* there is no B; it counts as 1, with strides of 0 */
  bool is_indirect; /* the one batch axis indexes contiguous tables of pointers */
  bool conjugate[2];
  kr_complex alpha; /* 0 only if is_unary; then A is ignored, even if it is NaN */
  kr_complex beta;  /* C is not read if beta is 0 */
  kr_axes axes[KR_ROLES];
} kr_contraction;

/* C overlaps neither A nor B. */
typedef struct kr_addresses {
  char *of[KR_SIDES];
} kr_addresses;

/* A back end has a kernel of its own, which takes any contraction, and a library's GEMM. */
typedef enum kr_route { KR_BY_KERNEL, KR_BY_GEMM } kr_route;

KR_INLINE bool kr_equals(kr_complex z, double real) {
  return z.re == real && z.im == 0;
}

KR_INLINE int64_t kr_count_of(const kr_axes *axes) {
  int64_t count = 1;
  for (int k = 0; k < axes->count; k++) {
    count *= axes->at[k].extent;
  }
  return count;
}

/* The first of the axes, or one of length 1 if there is none. */
KR_INLINE kr_axis kr_first_axis(const kr_axes *axes) {
  const kr_axis none = {1, {0, 0, 0}};
  return axes->count > 0 ? axes->at[0] : none;
}

KR_INLINE kr_axis kr_take_axis(kr_axes *axes, int index) {
  const kr_axis axis = axes->at[index];
  axes->count--;
  for (int k = index; k < axes->count; k++) {
    axes->at[k] = axes->at[k + 1];
  }
  return axis;
}

KR_INLINE int kr_longest_axis(const kr_axes *axes) {
  int longest = 0;
  for (int k = 1; k < axes->count; k++) {
    longest = axes->at[k].extent > axes->at[longest].extent ? k : longest;
  }
  return longest;
}

KR_INLINE kr_addresses kr_step_along(kr_addresses at, const kr_axis *axis, int64_t steps) {
  for (int side = 0; side < KR_SIDES; side++) {
    at.of[side] += steps * axis->strides[side];
  }
  return at;
}

/* Moves on to element `index` of the axes. */
KR_INLINE kr_addresses kr_locate(kr_addresses at, const kr_axes *axes, int64_t index) {
  for (int k = 0; k < axes->count; k++) {
    const int64_t rest = k + 1 < axes->count ? index / axes->at[k].extent : 0;
    at = kr_step_along(at, &axes->at[k], index - rest * axes->at[k].extent);
    index = rest;
  }
  return at;
}

/* Reads the entry of each table of an indirect contraction. */
KR_INLINE kr_addresses kr_dereference_tables(kr_addresses entries) {
  for (int side = 0; side < KR_SIDES; side++) {
    entries.of[side] = *(char **)entries.of[side];
  }
  return entries;
}

KR_INLINE double kr_multiply_adds(const kr_contraction *c) {
  double count = 1;
  for (int role = 0; role < KR_ROLES; role++) {
    count *= (double)kr_count_of(&c->axes[role]);
  }
  return count;
}

/* The distinct elements of A, B or C. Repeats, by a stride of 0 or by the overlapping windows of a
   convolution, count once. */
KR_INLINE double kr_elements_of(const kr_contraction *c, int side) {
  double count = 1;
  double span = 0;
  for (int role = 0; role < KR_ROLES; role++) {
    for (int k = 0; k < c->axes[role].count; k++) {
      const kr_axis *axis = &c->axes[role].at[k];
      count *= axis->strides[side] != 0 ? (double)axis->extent : 1;
      span += (double)(axis->extent - 1) * fabs((double)axis->strides[side]);
    }
  }
  span = span / (double)kr_dtype_size(c->dtype) + 1;
  return c->is_indirect || count < span ? count : span;
}

KR_INLINE double kr_bytes_moved(const kr_contraction *c) {
  return (kr_elements_of(c, KR_A) + kr_elements_of(c, KR_B) + kr_elements_of(c, KR_C)) *
         (double)kr_dtype_size(c->dtype);
}

#endif
