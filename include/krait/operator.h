/* An operator is a linear map that can be applied to a vector. This header has what all operators
   share, and those made from a callback; sparse.h, stencil.h, dense.h and algebra.h make
   others.

   An operator's dtype is KR_F32, KR_F64, KR_C64 or KR_C128. One on the null context may be applied
   and solved with from several threads at once, but not changed meanwhile. */
#ifndef KRAIT_OPERATOR_H
#define KRAIT_OPERATOR_H

#include "krait/array.h"

typedef struct kr_operator kr_operator;

/* For a real operator, KR_SYMMETRIC and KR_HERMITIAN mean the same. */
typedef enum kr_symmetry {
  KR_GENERAL = 0,
  KR_SYMMETRIC = 1, /* A equals its transpose */
  KR_HERMITIAN = 2  /* A equals its conjugate transpose */
} kr_symmetry;

/* Computes y = A x, setting every element of y and leaving x as it is.

   x and y are contiguous 1-D arrays of the operator's dtype on its device. They never overlap, and
   their addresses vary between calls. The callback runs on the thread that called Krait, and may
   call Krait itself. On a GPU it enqueues its work on kr_context_stream(x->context) and need not
   synchronise. A solve may call it a few times past convergence. Any status but KR_OK ends the
   call in progress, which returns that status. */
typedef kr_status (*kr_apply_fn)(void *user, const kr_array *x, const kr_array *y);

/* `symmetry` is not verified here. A false declaration makes a solve fail, never succeed
   falsely. */
KR_API kr_status kr_operator_callback(kr_context *context, kr_dtype dtype, int64_t rows,
                                      int64_t cols, kr_symmetry symmetry, kr_apply_fn apply,
                                      void *user, kr_operator **out);
KR_API void kr_operator_destroy(kr_operator *op);

/* The operator y = `expression`, such as "2 * x - roll(x, 1) - roll(x, -1)"; see kr_eval. In it `x`
   is the vector, seen with the given shape in C order, and the result is read likewise. The
   operands may lie on any device, and are copied.

   Krait proves that the expression is linear in x, or refuses it and points at the term. It derives
   the adjoint, and finds the symmetry, so `symmetry` may be KR_GENERAL. Unless the expression sums
   x along a long axis, it also derives the entries when a preconditioner wants them.

   - x may be added, moved, scaled or divided by what does not depend on it, chosen by `where`,
     and passed through `sum`, `mean` and `cumsum`. The only constant that may be added is a
     written 0.
   - A local expression, with no cumsum of x and no sum over more than 16 of its elements, is
     multiplied out into at most 4096 terms, and rounds as a stored matrix does. Any other runs
     as array kernels, as does one with over 256 terms or 60 coefficients on a GPU.
   - It also keeps the sum of the diagonal's terms, and any function of operands but a product or
     a shift.
   - A CPU joins a last axis of under about 120 elements to those before it, so a NaN in x can
     reach the row across a boundary. Several fields are fastest as the slowest axis. */
KR_API kr_status kr_operator_expression(kr_context *context, kr_dtype dtype, int ndim,
                                        const int64_t *shape, kr_symmetry symmetry,
                                        const char *expression, int count, const char *const *names,
                                        const kr_array *operands, kr_operator **out);

/* The same, with x and y seen in `order`. */
KR_API kr_status kr_operator_expression_in_order(kr_context *context, kr_dtype dtype, int ndim,
                                                 const int64_t *shape, kr_order order,
                                                 kr_symmetry symmetry, const char *expression,
                                                 int count, const char *const *names,
                                                 const kr_array *operands, kr_operator **out);

/* Replaces an operand of an expression with `values`, which have its shape and dtype and lie on any
   device. Solvers follow their option `refresh`. A failure changes nothing. */
KR_API kr_status kr_operator_set_operand(kr_operator *op, const char *name, const kr_array *values);

/* A callback for a CUDA context that is the source of a function for one row:

     __device__ double name(int64_t row, const double *x, ...)

   It returns that element of A x, in the operator's dtype; for a complex one, any struct of that
   size will do. Krait compiles it into its own kernels, so that MINRES and CG run as they do on a
   stored matrix. It must not write to memory, synchronise, or read x with __ldg.

   The further parameters, at most 60, take `arguments` as in kr_kernel_launch. Scalars are copied.
   Arrays are borrowed, and must outlive the operator.

   It has fewer than 2^31 rows, and is for one rank. Its product and each method take up to a
   second to compile, once for a context. */
KR_API kr_status kr_operator_row_function(kr_context *context, kr_dtype dtype, int64_t rows,
                                          int64_t cols, kr_symmetry symmetry, const char *source,
                                          const char *name, int count, const kr_array *arguments,
                                          kr_operator **out);

/* Gives a callback operator the function that computes y = A^H x, with the same `user`. */
KR_API kr_status kr_operator_set_adjoint(kr_operator *op, kr_apply_fn adjoint);

/* Gives a square callback its diagonal, for Jacobi. It is copied, from any device. */
KR_API kr_status kr_operator_set_diagonal(kr_operator *op, const kr_array *diagonal);

/* Tells a callback that x is a grid of this shape in C order, and that a row reaches at most
   reach[k] points along axis k, perhaps around its ends. Krait finds the entries from a few
   products, checks them with one more, and keeps them for any preconditioner. Solves still apply
   the callback, and find the entries again if it has changed. If the check fails, nothing changes.
   It does not span the ranks of MPI.

   A stencil of 7 points takes about 10 products, and 27 periodic points a few hundred. Several
   unknowns at a node are an axis, with a reach of one less than their number. Call it before the
   operator is made a part of another. */
KR_API kr_status kr_operator_set_grid(kr_operator *op, int ndim, const int64_t *shape,
                                      const int64_t *reach);

/* Has `destroy(user)` called once nothing uses a callback operator any more. */
KR_API kr_status kr_operator_set_destructor(kr_operator *op, void (*destroy)(void *user));

typedef enum kr_trait {
  /* The operator is Hermitian and positive definite. */
  KR_POSITIVE_DEFINITE = 1,
  /* The callback also takes 2-D x and y, with a vector in each column and any strides. */
  KR_TAKES_BLOCKS = 2,
  /* It is not one fixed linear map, as when it runs a few steps of an iteration. Of the methods,
     only flexible GMRES takes such a preconditioner. */
  KR_VARYING = 4
} kr_trait;

/* Replaces the operator's traits with `traits`, the bitwise or of any kr_trait values. */
KR_API kr_status kr_operator_set_traits(kr_operator *op, int traits);

/* Replaces the operator's declared symmetry. For an operator from algebra.h, this declares a
   symmetry that Krait cannot prove from its parts. */
KR_API kr_status kr_operator_set_symmetry(kr_operator *op, kr_symmetry symmetry);

/* y = A x, for a vector or for each column of a 2-D x. The arrays lie on the operator's device,
   with any strides, and must not overlap. Both have the operator's dtype or, if that is real, both
   may be complex of its precision. On a GPU the work is only enqueued. */
KR_API kr_status kr_operator_apply(kr_operator *op, const kr_array *x, const kr_array *y);

/* y = A^H x and y = A^T x, likewise. A sparse matrix or a stencil that is not Hermitian stores its
   adjoint too, as a sparse matrix, from the first such call on. A callback that was given no
   adjoint must be Hermitian; if not, they give KR_UNSUPPORTED. */
KR_API kr_status kr_operator_apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y);
KR_API kr_status kr_operator_apply_transpose(kr_operator *op, const kr_array *x, const kr_array *y);

/* Replaces the values of a matrix, or the coefficients of a stencil or a convolution. `values` has
   the shape, dtype and order of those that it was made from, and lies on any device. The pattern is
   not analysed again, and solvers that use the operator follow their option `refresh`. */
KR_API kr_status kr_operator_set_values(kr_operator *op, const kr_array *values);

/* KR_OK if the operator has the symmetry, and otherwise KR_INVALID_ARGUMENT with the reason. A
   matrix, a stencil or an expression is judged by its values, whatever was declared, allowing for
   rounding in their assembly; the message names a pair of entries. A callback is judged by its
   declared properties, and an operator from algebra.h by its parts. */
KR_API kr_status kr_operator_check_symmetry(kr_operator *op, kr_symmetry symmetry);

/* By how much an operator missed each identity on random vectors, relative to the size of its
   results. NaN stands for an identity that does not apply. */
typedef struct kr_defects {
  double linearity; /* A (a u + b v) = a A u + b A v */
  double symmetry;  /* the one that it has by kr_operator_check_symmetry */
  double adjoint;   /* v^H (A u) = (A^H v)^H u, if it has an adjoint of its own */
  double tolerance; /* what rounding explains */
  int64_t reserved[12];
} kr_defects;

/* Probes an operator with four products: KR_OK if it is linear and as symmetric as it is said to
   be, and its adjoint is its adjoint. Otherwise KR_INVALID_ARGUMENT, with a message that says which
   is off and by how much. `defects` may be null, and is filled in either way.

   The tolerance is 1e-11, or 1e-4 in single precision. */
KR_API kr_status kr_operator_check(kr_operator *op, kr_defects *defects);

typedef struct kr_operator_info {
  int64_t rows, cols;
  int64_t nonzeros; /* its entries, in both triangles, or -1 where Krait cannot see them */
  kr_dtype dtype;
  kr_symmetry symmetry; /* as declared, or as follows from its parts or its expression */
  int32_t traits;
  int32_t reserved[21];
  kr_context *context; /* valid while the operator lives */
} kr_operator_info;

KR_API kr_status kr_operator_describe(const kr_operator *op, kr_operator_info *out);

#endif
