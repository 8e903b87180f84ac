/* Products of matrices, alone and in batches.

   - The last two axes of an array are a matrix's, and any before them are a batch's, which
     broadcast as in NumPy. Arrays may have any strides.
   - Devices are as in ufunc.h. If the output overlaps an operand, the operands are read first. A
     call that refuses its arguments leaves the output untouched.
   - The calls with `alpha` and `beta` follow BLAS. All their arrays have one dtype of KR_F32,
     KR_F64, KR_C64 and KR_C128, and what has a factor of 0 is not read.
   - The others follow NumPy, and take any dtypes. They compute in the dtype of `out`, to which each
     operand must cast safely; a `_new` form takes the least such dtype, and C order. Integers wrap
     around, and float16 is summed in float32. */
#ifndef KRAIT_PRODUCT_H
#define KRAIT_PRODUCT_H

#include "krait/array.h"

/* What op(A) is. */
typedef enum kr_transpose {
  KR_NO_TRANSPOSE = 0, /* BLAS's N */
  KR_TRANSPOSE = 1,    /* T */
  KR_ADJOINT = 2       /* C: the conjugate transpose */
} kr_transpose;

/* out = A B. A 1-D `a` is a row and a 1-D `b` a column, and `out` then lacks that axis. */
KR_API kr_status kr_matmul(const kr_array *a, const kr_array *b, const kr_array *out);
KR_API kr_status kr_matmul_new(const kr_array *a, const kr_array *b, kr_array *out,
                               kr_buffer **owner);

/* C = alpha op(A) op(B) + beta C. 1-D operands are as in kr_matmul, and their op only conjugates.
   The product is repeated over any axes of the batch that only C has. */
KR_API kr_status kr_gemm(kr_complex alpha, kr_transpose op_a, const kr_array *a, kr_transpose op_b,
                         const kr_array *b, kr_complex beta, const kr_array *c);

/* The same, but the products are summed over each axis of the batch that C lacks, or has with a
   length of 1. */
KR_API kr_status kr_gemm_sum(kr_complex alpha, kr_transpose op_a, const kr_array *a,
                             kr_transpose op_b, const kr_array *b, kr_complex beta,
                             const kr_array *c);

/* C = alpha op(A) + beta op(B). An operand whose factor is 0 may be null. A 1-D one is a row, and
   its op only conjugates. */
KR_API kr_status kr_geam(kr_complex alpha, kr_transpose op_a, const kr_array *a, kr_complex beta,
                         kr_transpose op_b, const kr_array *b, const kr_array *c);

/* Sums over the last axis: x^H y for KR_ADJOINT, and otherwise x^T y. */
KR_API kr_status kr_dot(kr_transpose op, const kr_array *x, const kr_array *y, const kr_array *out);
KR_API kr_status kr_dot_new(kr_transpose op, const kr_array *x, const kr_array *y, kr_array *out,
                            kr_buffer **owner);

/* out = op(A_0) op(A_1) ..., of up to 100 factors, in the order with the fewest multiplications.
   Null `ops` transposes none. The first and the last factor may be 1-D. */
KR_API kr_status kr_matmul_chain(int count, const kr_transpose *ops, const kr_array *factors,
                                 const kr_array *out);
KR_API kr_status kr_matmul_chain_new(int count, const kr_transpose *ops, const kr_array *factors,
                                     kr_array *out, kr_buffer **owner);

/* Matrices of one shape and layout, anywhere on a device. It owns nothing. */
typedef struct kr_matrices {
  kr_array pointers; /* on that device, contiguous, KR_U64: the address of each first element */
  kr_dtype dtype;
  int64_t shape[2];
  int64_t strides[2]; /* in bytes */
  int64_t reserved[7];
} kr_matrices;

/* Points to sub-matrices of `stack`. `corners` holds their top-left offsets: it is an integer array
   of shape (count, stack->ndim), whose row k is the index of the k-th one's first element. It
   refuses one that reaches outside the stack, and waits for a GPU to check that. `*owner` holds the
   pointers, not the matrices. */
KR_API kr_status kr_matrices_select(const kr_array *stack, const kr_array *corners, int64_t rows,
                                    int64_t cols, kr_matrices *out, kr_buffer **owner);

/* kr_gemm for each k, with one A or one B for all if there is only one. Krait cannot check where
   the pointers lead: a C must overlap no other matrix. */
KR_API kr_status kr_gemm_pointers(kr_complex alpha, kr_transpose op_a, const kr_matrices *a,
                                  kr_transpose op_b, const kr_matrices *b, kr_complex beta,
                                  const kr_matrices *c);

#endif
