/* Contiguous vectors as the back ends see them, and the unfused work on them. */
#ifndef KRAIT_KERNELS_OPS_VECTOR_H
#define KRAIT_KERNELS_OPS_VECTOR_H

#include "kernels/base/dtype.h"

/* The type and length that a group of vectors share. */
typedef struct kr_space {
  kr_dtype dtype;
  int64_t length;
} kr_space;

/* The real embedding. H = A + iB acts as the real symmetric [[A, -B], [B, A]], and with that
   matrix's rows interleaved, n complex numbers already are its vector of 2n reals. Their real inner
   product is Re(x^H y). So the embedding is this change of view, and no data moves. */
KR_INLINE kr_space kr_real_view(kr_space space) {
  const kr_space view = {kr_real_type(space.dtype), space.length * kr_reals_per_entry(space.dtype)};
  return view;
}

KR_INLINE int64_t kr_space_bytes(kr_space space) {
  return space.length * kr_dtype_size(space.dtype);
}

/* The inner products that one pass yields. */
typedef struct kr_sums {
  double first, second;
} kr_sums;

enum { KR_MAX_TERMS = 3 };

typedef struct kr_term {
  kr_complex factor;  /* real, unless the space is complex */
  const void *vector; /* null for a term that is absent */
} kr_term;

/* out = weights .* (the sum of the terms), evaluated in double precision. `out` may be one of their
   vectors, or null when only the norm is wanted. */
typedef struct kr_combination {
  kr_space space;
  kr_term terms[KR_MAX_TERMS];
  const void *weights; /* one for each element of the real view, or null */
  void *out;
} kr_combination;

/* out = factor from, in the other precision. */
typedef struct kr_conversion {
  kr_space space; /* of `from`; real */
  double factor;
  const void *from;
  void *out;
} kr_conversion;

/* Moves between a vector (`whole`) and some distinct elements of it (`part`):

     gather    part[k] = whole[places[k]]
     scatter   whole[places[k]] += factor part[k]

   With a matrix, a scatter takes `matrix source` for the part, which is then only scratch. */
typedef struct kr_gather_scatter {
  kr_space space; /* of the part */
  const int32_t *indices;
  void *part, *whole;
  double factor;
  const void *partner; /* optional, like `whole`: a scatter sums Re(partner^H increment) */
  const struct kr_matrix *matrix;
  const void *source;
} kr_gather_scatter;

/* Where element `index`, counted in C order, lies from the array's first, in bytes. */
KR_INLINE int64_t kr_element_offset(const kr_array *array, int64_t index) {
  int64_t offset = 0;
  for (int axis = array->ndim - 1; axis > 0; axis--) {
    offset += index % array->shape[axis] * array->strides[axis];
    index /= array->shape[axis];
  }
  return array->ndim > 0 ? offset + index * array->strides[0] : 0;
}

KR_INLINE int64_t kr_element_count(const kr_array *array) {
  int64_t count = 1;
  for (int axis = 0; axis < array->ndim; axis++) {
    count *= array->shape[axis];
  }
  return count;
}

#endif
