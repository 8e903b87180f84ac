/* One member of a contraction's batch, as the arguments of a column-major GEMM. */
#ifndef KRAIT_KERNELS_OPS_GEMM_H
#define KRAIT_KERNELS_OPS_GEMM_H

#include "kernels/ops/contraction.h"
#include "krait/product.h"

typedef struct kr_gemm_operand {
  int side; /* of the contraction. For a row-major C, GEMM forms its transpose, B^T A^T */
  kr_transpose op;
  int leading;
} kr_gemm_operand;

typedef struct kr_gemm_call {
  int m, n, k;
  kr_gemm_operand a, b, c;
} kr_gemm_call;

/* The leading dimension of a side whose columns run along `down`, or 0 if BLAS cannot take it. */
KR_INLINE int kr_leading_dimension(const kr_axis *down, const kr_axis *across, int side,
                                   int64_t size) {
  const int64_t stride = across->extent > 1 ? across->strides[side] : down->extent * size;
  const bool fits = (down->extent == 1 || down->strides[side] == size) && stride % size == 0 &&
                    stride / size >= down->extent && stride / size <= INT32_MAX &&
                    across->extent <= INT32_MAX;
  return fits ? (int)(stride / size) : 0;
}

/* BLAS conjugates only what it also transposes. */
KR_INLINE kr_gemm_operand kr_as_gemm_operand(const kr_contraction *c, int side, const kr_axis *down,
                                             const kr_axis *across) {
  const int64_t size = kr_scalar_size(c->dtype);
  const bool conjugate = c->conjugate[side];
  const kr_gemm_operand plain = {side, KR_NO_TRANSPOSE,
                                 kr_leading_dimension(down, across, side, size)};
  const kr_gemm_operand transposed = {side, conjugate ? KR_ADJOINT : KR_TRANSPOSE,
                                      kr_leading_dimension(across, down, side, size)};
  return plain.leading > 0 && !conjugate ? plain : transposed;
}

/* Whether a 32-bit BLAS can take the rows, columns and sums, and if so, how. */
KR_INLINE bool kr_as_gemm(const kr_contraction *c, kr_gemm_call *out) {
  if (c->is_unary || c->axes[KR_ROWS].count > 1 || c->axes[KR_COLS].count > 1 ||
      c->axes[KR_SUMS].count > 1) {
    return false;
  }
  const kr_axis sums = kr_first_axis(&c->axes[KR_SUMS]);
  for (int first = KR_A; first <= KR_B; first++) {
    const kr_axis down = kr_first_axis(&c->axes[first == KR_A ? KR_ROWS : KR_COLS]);
    const kr_axis across = kr_first_axis(&c->axes[first == KR_A ? KR_COLS : KR_ROWS]);
    out->a = kr_as_gemm_operand(c, first, &down, &sums);
    out->b = kr_as_gemm_operand(c, KR_A + KR_B - first, &sums, &across);
    out->c.side = KR_C;
    out->c.op = KR_NO_TRANSPOSE;
    out->c.leading = kr_leading_dimension(&down, &across, KR_C, kr_scalar_size(c->dtype));
    if (out->a.leading > 0 && out->b.leading > 0 && out->c.leading > 0) {
      out->m = (int)down.extent;
      out->n = (int)across.extent;
      out->k = (int)sums.extent;
      return true;
    }
  }
  return false;
}

/* A scalar as BLAS takes it, for any of the four types. */
typedef union __attribute__((aligned(16))) kr_blas_scalar {
  float singles[2];
  double doubles[2];
} kr_blas_scalar;

KR_INLINE kr_blas_scalar kr_blas_scalar_of(kr_complex z, kr_dtype dtype) {
  kr_blas_scalar scalar = {{0, 0}};
  kr_store(&scalar, dtype, 0, z);
  return scalar;
}

#endif
