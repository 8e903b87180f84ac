/* Dense algebra for eigenpairs: blocks of long vectors on a device, and the small matrices of their
   coefficients, which every rank has on its host. The calls that take a context are collective. */
#ifndef KRAIT_SOLVERS_EIGEN_BLOCKS_H
#define KRAIT_SOLVERS_EIGEN_BLOCKS_H

#include "krait/product.h"
#include "linalg/memory/arena.h"
#include "linalg/operator/operator.h"
#include "linalg/operator/vector.h"

/* Column-major, and in double precision. */
typedef struct kr_small {
  int64_t rows, cols;
  bool is_real;
  double complex *entries;
} kr_small;

static inline double complex *kr_small_at(const kr_small *a, int64_t row, int64_t col) {
  return a->entries + row + col * a->rows;
}

static inline kr_small kr_small_columns(const kr_small *a, int64_t first, int64_t count) {
  return (kr_small){a->rows, count, a->is_real, kr_small_at(a, 0, first)};
}

/* It is zeroed. All ranks of the arena's budget learn of a failure, here and below. */
kr_status kr_small_create(kr_arena *arena, int64_t rows, int64_t cols, bool is_real, kr_small *out);

/* op(A) B */
kr_status kr_small_multiply(kr_arena *arena, kr_transpose op, const kr_small *a, const kr_small *b,
                            kr_small *out);

/* Replaces a Hermitian matrix with its eigenvectors, in the ascending order of `values`. */
kr_status kr_small_eigh(kr_context *context, const kr_small *a, double *values);

/* Replaces the columns, which are no more than the rows, with orthonormal ones that span them. */
kr_status kr_small_orthonormalize(kr_arena *arena, const kr_small *a);

kr_status kr_block_copy(kr_context *context, const kr_basis *from, const kr_basis *to);
kr_status kr_block_apply(kr_operator *op, const kr_basis *x, const kr_basis *y);

/* U^H V */
kr_status kr_block_gram(kr_arena *arena, const kr_basis *u, const kr_basis *v, kr_small *out);

/* V -= U C */
kr_status kr_block_subtract(kr_context *context, const kr_basis *u, const kr_small *c,
                            const kr_basis *v);

/* Replaces the first `c->cols` vectors of U with U C. */
kr_status kr_block_rotate(kr_context *context, const kr_basis *u, const kr_small *c);

#endif
