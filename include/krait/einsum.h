/* Tensor contractions, with NumPy's meanings. The rules of product.h hold. */
#ifndef KRAIT_EINSUM_H
#define KRAIT_EINSUM_H

#include "krait/array.h"

/* Subscripts are NumPy's, such as "ij,jk->ik", "ii" or "...ij,...j". It contracts two operands at a
   time, in a cheap order. kr_einsum_prepare does that planning once for many calls.

   The order is the best of all for up to 10 operands. For more it is greedy or, up to 200, the
   best that joins only neighbours; so write a long chain in its natural order. */
KR_API kr_status kr_einsum(const char *subscripts, int count, const kr_array *operands,
                           const kr_array *out);
KR_API kr_status kr_einsum_new(const char *subscripts, int count, const kr_array *operands,
                               kr_array *out, kr_buffer **owner);

/* Sums over `count` pairs of axes, a_axes[k] with b_axes[k]. The result has the other axes of `a`,
   and then those of `b`. Null axes are the last of `a` and the first of `b`. */
KR_API kr_status kr_tensordot(const kr_array *a, const kr_array *b, int count, const int *a_axes,
                              const int *b_axes, const kr_array *out);
KR_API kr_status kr_tensordot_new(const kr_array *a, const kr_array *b, int count,
                                  const int *a_axes, const int *b_axes, kr_array *out,
                                  kr_buffer **owner);

/* out[i..., j...] = a[i...] b[j...]. Unlike numpy.outer, it flattens nothing. */
KR_API kr_status kr_outer(const kr_array *a, const kr_array *b, const kr_array *out);
KR_API kr_status kr_outer_new(const kr_array *a, const kr_array *b, kr_array *out,
                              kr_buffer **owner);

/* The Kronecker product, of arrays with up to 8 axes. */
KR_API kr_status kr_kron(const kr_array *a, const kr_array *b, const kr_array *out);
KR_API kr_status kr_kron_new(const kr_array *a, const kr_array *b, kr_array *out,
                             kr_buffer **owner);

#endif
