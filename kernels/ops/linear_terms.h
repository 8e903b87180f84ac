/* A matrix that is never stored, as a sum of terms. Over its box of the result's indices i, a term
   adds

     scale * factor_1[i] * ... * factor_k[i] * x[i]

   to y[i], where each array is indexed by its own affine function of i. A stencil with variable
   coefficients has a few such terms for each axis, whose factors are views of the coefficients. */
#ifndef KRAIT_KERNELS_OPS_LINEAR_TERMS_H
#define KRAIT_KERNELS_OPS_LINEAR_TERMS_H

#include "kernels/base/dtype.h"

/* The indices from `begin` up to `end` on each axis. */
typedef struct kr_box {
  int64_t begin[KR_MAX_NDIM], end[KR_MAX_NDIM];
} kr_box;

/* offset + the sum of each index times its stride. It need be valid only within some box. */
typedef struct kr_affine {
  int64_t offset;
  int64_t strides[KR_MAX_NDIM];
} kr_affine;

enum { KR_MAX_FACTORS = 3 };

typedef struct kr_factor {
  const void *data; /* of the matrix's dtype */
  bool is_conjugate;
  kr_affine at; /* in elements */
} kr_factor;

typedef struct kr_linear_term {
  kr_box box; /* never empty */
  kr_complex scale;
  kr_affine source; /* the element of x */
  int factor_count;
  kr_factor factors[KR_MAX_FACTORS];
} kr_linear_term;

/* y has this shape, with at least one axis, in C order. Only the factors' data are on the device.
 */
typedef struct kr_linear_terms {
  int ndim;
  int64_t shape[KR_MAX_NDIM];
  int count;
  kr_linear_term *terms;
  const struct kr_linear_terms *padded; /* null, or the same with zeros that make a CPU faster */
} kr_linear_terms;

KR_INLINE int64_t kr_affine_at(const kr_affine *f, int ndim, const int64_t *index) {
  int64_t value = f->offset;
  for (int axis = 0; axis < ndim; axis++) {
    value += index[axis] * f->strides[axis];
  }
  return value;
}

#endif
