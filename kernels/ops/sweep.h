/* Fused vector operations, for the methods that have no fused passes of their own. Each call reads
   a vector from memory once, however often it is named. The arithmetic is in the vectors'
   precision, so they should be of about unit size. */
#ifndef KRAIT_KERNELS_OPS_SWEEP_H
#define KRAIT_KERNELS_OPS_SWEEP_H

#include "kernels/ops/sliced_matrix.h"
#include "kernels/ops/vector.h"

enum { KR_MAX_LINCOMBS = 4, KR_MAX_DOTS = 3, KR_MAX_SWEEP_BATCH = 16, KR_MAX_BASIS = 32 };

/* out = the sum of the terms, whose vectors may include `out`. At least one term is present. With a
   null `out`, the whole combination is absent. */
typedef struct kr_lincomb {
  void *out;
  kr_term terms[KR_MAX_TERMS];
} kr_lincomb;

typedef enum kr_pairing {
  KR_SESQUILINEAR, /* x^H y */
  KR_REAL_PART,    /* its real part, which is half the work */
  KR_BILINEAR      /* x^T y */
} kr_pairing;

typedef struct kr_dot_pair {
  const void *x, *y;
  kr_pairing pairing;
} kr_dot_pair;

/* Computes product = matrix source if there is a matrix, then the linear combinations in order,
   then the inner products up to the first with a null `x`. No combination may write `source` if
   there is a matrix. */
typedef struct kr_sweep {
  kr_space space;
  kr_lincomb lincombs[KR_MAX_LINCOMBS];
  kr_dot_pair dots[KR_MAX_DOTS];
  const kr_matrix *matrix;
  const void *source;
  void *product;
} kr_sweep;

KR_INLINE int kr_count_dots(const kr_sweep *sweep) {
  int count = 0;
  while (count < KR_MAX_DOTS && sweep->dots[count].x) {
    count++;
  }
  return count;
}

/* Independent pairs of linear combinations: no pair uses a vector that another writes. */
typedef struct kr_sweep_batch {
  kr_space space;
  int count;
  kr_lincomb lincombs[KR_MAX_SWEEP_BATCH][2];
} kr_sweep_batch;

/* Evenly spaced vectors. A back end takes from 1 to KR_MAX_BASIS of them. */
typedef struct kr_basis {
  kr_space space;
  int64_t count;
  void *first;
  int64_t stride; /* in bytes */
} kr_basis;

KR_INLINE void *kr_basis_at(const kr_basis *basis, int64_t k) {
  return (char *)basis->first + k * basis->stride;
}

/* out = term + the sum of factors[k] times vector k. The term's vector may be null, or `out`. */
typedef struct kr_maxpy {
  kr_basis basis;
  kr_complex factors[KR_MAX_BASIS];
  kr_term term;
  void *out;
} kr_maxpy;

/* y[k] = A x[k], with A read from memory once. */
enum { KR_MAX_COLUMNS = 32 };

typedef struct kr_columns {
  int count;
  const void *x[KR_MAX_COLUMNS];
  void *y[KR_MAX_COLUMNS];
  void *work; /* for a copy of every x, if the matrix is mostly rowwise; otherwise null */
} kr_columns;

#endif
