/* Operators from dense arrays. Each copies its arrays, from any device, takes their dtype, and has
   an adjoint. A vector holds a tensor in C order.

   A dense matrix or a batch of blocks is judged by its values, as a sparse matrix is. For the
   others Krait takes `symmetry` on trust. Preconditioners see the entries of those two, the kernel
   of a convolution, and the diagonal of the rest if y has the shape of x. kr_operator_set_values
   serves those made from one array.
 */
#ifndef KRAIT_DENSE_H
#define KRAIT_DENSE_H

#include "krait/fourier.h"
#include "krait/operator.h"

KR_API kr_status kr_operator_dense(kr_context *context, const kr_array *matrix,
                                   kr_symmetry symmetry, kr_operator **out);

/* The block-diagonal matrix of `blocks`, which has shape (count, rows, cols). */
KR_API kr_status kr_operator_dense_blocks(kr_context *context, const kr_array *blocks,
                                          kr_symmetry symmetry, kr_operator **out);

/* y = kr_einsum(subscripts, the `count` operands and then x), where x has the given shape. So
   "ia,jb,ab->ij" with the operands P and Q is Y = P X Q^T. The operands have one dtype. */
KR_API kr_status kr_operator_einsum(kr_context *context, const char *subscripts, int count,
                                    const kr_array *operands, int ndim, const int64_t *shape,
                                    kr_symmetry symmetry, kr_operator **out);

/* Of 1 to 15 matrices of one dtype, never formed: kron(A, kron(B, ...)). */
KR_API kr_status kr_operator_kron(kr_context *context, int count, const kr_array *factors,
                                  kr_symmetry symmetry, kr_operator **out);

/* Of square ones: kron(A, I) + kron(I, B), and so on. Matrix k acts along axis k. */
KR_API kr_status kr_operator_kron_sum(kr_context *context, int count, const kr_array *terms,
                                      kr_symmetry symmetry, kr_operator **out);

/* y = kr_convolve(x, kernel), where x has the given shape. */
KR_API kr_status kr_operator_convolution(kr_context *context, const kr_array *kernel,
                                         kr_convolution_mode mode, kr_convolution_route route,
                                         int ndim, const int64_t *shape, kr_symmetry symmetry,
                                         kr_operator **out);

#endif
