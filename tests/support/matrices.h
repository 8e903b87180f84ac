/* Matrices for tests, as plain lists of entries with a plain product: the reference for all of
   Krait's. They, and the operators made from them, last until the test ends. */
#ifndef KRAIT_TESTS_SUPPORT_MATRICES_H
#define KRAIT_TESTS_SUPPORT_MATRICES_H

#include "tests/support/numbers.h"

typedef struct matrix {
  int64_t rows, cols, count, capacity;
  int64_t *row, *col;
  number *value;
} matrix;

matrix *matrix_new(int64_t rows, int64_t cols);
void add(matrix *a, int64_t row, int64_t col, number value);

/* Adds the entry and, off the diagonal, its conjugate mirror image. */
void add_hermitian(matrix *a, int64_t row, int64_t col, number value);

matrix *dense(int64_t n, const number *by_rows);
matrix *diagonal(int64_t n, const number *values);
matrix *matrix_scaled(double factor, const matrix *a);

/* T = [[4,1,0],[1,3,1],[0,1,2]], for which T (1,2,3) = (6,10,8). */
matrix *matrix_t(void);

/* Hermitian and indefinite, with a diagonal that spans a factor of 20 and is dominant, so that it
   is well conditioned. Its first half is banded and its second irregular. Row 0 is long if n is
   large. */
matrix *random_hermitian(kr_dtype dtype, int64_t n);

/* The second difference [-1, 2, -1]; with `neumann`, singular with constants for its null space. */
matrix *second_difference(int64_t n, bool neumann);

matrix *adjoint_of(const matrix *a);

/* U diag(values) V^H for random unitary U and V, which are one if it is Hermitian; and its
   pseudoinverse, V diag(1 / values) U^H over the values that are not zero. There are as many values
   as the shorter side. */
typedef struct planted {
  matrix *a, *inverse;
} planted;

typedef enum planting { GENERAL, HERMITIAN, NORMAL, COMPLEX_SYMMETRIC } planting;

planted plant(kr_dtype dtype, planting kind, int64_t rows, int64_t cols, const number *values);

/* From 1 down to 1 / condition in geometric steps, and then `zeros` zeros. With `mixed`, every
   third is negative. */
number *spectrum_of(int64_t n, double condition, int64_t zeros, bool mixed);

/* (A - shift I) x */
number *product(const matrix *a, number shift, const number *x);

/* KR_C128, on the host. */
kr_array as_dense(const matrix *a);

kr_operator *keep_operator(kr_operator *op);

/* In 0-based COO form with 64-bit indices, on the host. */
kr_sparse sparse_of(kr_dtype dtype, const matrix *a);
kr_operator *operator_from(kr_context *context, const kr_sparse *sparse);
kr_operator *stored(kr_context *context, kr_dtype dtype, const matrix *a);

/* The `user` of a callback that copies x to the host and multiplies there. It checks what the
   header promises of x and y, and clears y before it reads x. */
typedef struct host_callback {
  const matrix *a;
  kr_dtype dtype;
  int64_t calls;
  int64_t nan_at, fail_at; /* the call, from 1, at which to go wrong; 0 for none */
  const matrix *adjoint;
} host_callback;

kr_operator *callback_with(kr_context *context, host_callback *user, kr_symmetry symmetry);

/* Gives it an adjoint, which is taken on trust. */
kr_operator *with_adjoint(kr_operator *op, host_callback *user, const matrix *adjoint);

/* One that claims no symmetry, and has the right adjoint. */
kr_operator *general_callback(kr_context *context, kr_dtype dtype, const matrix *a);

/* One that is declared Hermitian and never goes wrong. */
kr_operator *callback(kr_context *context, kr_dtype dtype, const matrix *a);

/* A callback that applies `inner` and claims to be Hermitian, so that on a GPU it only enqueues. */
kr_operator *wrapped(kr_context *context, kr_operator *inner);

/* Checks the operator against the matrix, on a random vector. */
void assert_applies(kr_context *context, kr_operator *op, const matrix *a);
void assert_applies_adjoint(kr_context *context, kr_operator *op, const matrix *a);

#endif
