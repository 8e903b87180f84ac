/* Operators made from other operators.

   The result keeps its parts alive, so they may be destroyed in any order, and it sees their later
   values. The parts share a context and a precision; the result is complex if any part or factor
   is. It has an adjoint if they do, and is varying if any of them is. Such operators can be
   nested 128 deep.

   It is symmetric or Hermitian where that follows from its parts: real multiples and sums of such
   operators, B + B^H, B^H A B, and block matrices whose blocks mirror each other. For that, B^H
   must come from kr_operator_adjoint. kr_operator_set_symmetry declares any other case. */
#ifndef KRAIT_ALGEBRA_H
#define KRAIT_ALGEBRA_H

#include "krait/operator.h"

KR_API kr_status kr_operator_identity(kr_context *context, kr_dtype dtype, int64_t n,
                                      kr_operator **out);

/* A sparse matrix with a copy of the 1-D `values`, which may lie on any device, on its diagonal. */
KR_API kr_status kr_operator_diagonal(kr_context *context, const kr_array *values,
                                      kr_operator **out);

/* factor A */
KR_API kr_status kr_operator_scale(kr_complex factor, kr_operator *a, kr_operator **out);

/* A - shift I */
KR_API kr_status kr_operator_shift(kr_operator *a, kr_complex shift, kr_operator **out);

/* factors[0] terms[0] + factors[1] terms[1] + ... Null `factors` stands for ones. */
KR_API kr_status kr_operator_sum(int count, const kr_complex *factors, kr_operator *const *terms,
                                 kr_operator **out);

/* factors[0] factors[1] ..., of which the last acts first. */
KR_API kr_status kr_operator_product(int count, kr_operator *const *factors, kr_operator **out);

/* A^H. It gives KR_UNSUPPORTED if kr_operator_apply_adjoint would. */
KR_API kr_status kr_operator_adjoint(kr_operator *a, kr_operator **out);

/* The matrix of `rows` x `cols` blocks, listed by rows. A null block is zero; each row and each
   column needs one that is not. A saddle point is {A, B^H, B, NULL}. */
KR_API kr_status kr_operator_block_matrix(int rows, int cols, kr_operator *const *blocks,
                                          kr_operator **out);

/* Up to 32 square blocks, each of which acts on its own field of the unknowns. `fields` has an
   integer for each unknown, the number of its block, so fields may be interleaved. If it is null,
   they follow one another. */
KR_API kr_status kr_operator_block_diagonal(int count, kr_operator *const *blocks,
                                            const kr_array *fields, kr_operator **out);

/* How the 2 n reals of an embedding stand for n complex numbers. */
typedef enum kr_embedding {
  KR_INTERLEAVED = 0, /* each real part before its imaginary part, as in a complex array */
  KR_STACKED = 1      /* all the real parts, then all the imaginary parts */
} kr_embedding;

/* The real operator [[A, -B], [B, A]] for a complex A + iB. It is symmetric if that is Hermitian.
   Solvers have no need of it: they embed a Hermitian system themselves. */
KR_API kr_status kr_operator_real_embedding(kr_operator *a, kr_embedding layout, kr_operator **out);

#endif
