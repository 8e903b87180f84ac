/* Products through cuBLAS, which takes one axis of a batch in a call. */
#include "kernels/ops/gemm.h"

#include "kernels/cuda/dense/cublas.h"

/* Has the status of `CALL(routine)`, with the routine for the dtype. */
#define BY_DTYPE(dtype, CALL, name)                                    \
  kr_check_cublas((dtype) == KR_F32   ? CALL(blas->api->cublasS##name) \
                  : (dtype) == KR_F64 ? CALL(blas->api->cublasD##name) \
                  : (dtype) == KR_C64 ? CALL(blas->api->cublasC##name) \
                                      : CALL(blas->api->cublasZ##name))

static cublasOperation_t flag_for(kr_transpose op) {
  return op == KR_NO_TRANSPOSE ? CUBLAS_OP_N : op == KR_TRANSPOSE ? CUBLAS_OP_T : CUBLAS_OP_C;
}

static kr_status multiply(const kr_cublas *blas, const kr_contraction *contraction,
                          const kr_gemm_call *g, kr_addresses at, const kr_axis *batch) {
  const kr_dtype dtype = contraction->dtype;
  const kr_blas_scalar scalars[] = {kr_blas_scalar_of(contraction->alpha, dtype),
                                    kr_blas_scalar_of(contraction->beta, dtype)};
  const void *alpha = &scalars[0];
  const void *beta = &scalars[1];
  const void *a = at.of[g->a.side];
  const void *b = at.of[g->b.side];
  void *c = at.of[KR_C];
  const int count = (int)batch->extent;
  const int64_t size = kr_scalar_size(dtype);

#define SHAPE blas->handle, flag_for(g->a.op), flag_for(g->b.op), g->m, g->n, g->k, alpha
#define OPERANDS a, g->a.leading, b, g->b.leading, beta, c, g->c.leading
#define ONE(routine) routine(SHAPE, OPERANDS)
#define TABLES(routine) routine(SHAPE, OPERANDS, count)
#define STRIDED(routine)                                                                        \
  routine(SHAPE, a, g->a.leading, batch->strides[g->a.side] / size, b, g->b.leading,            \
          batch->strides[g->b.side] / size, beta, c, g->c.leading, batch->strides[KR_C] / size, \
          count)

  if (contraction->is_indirect) {
    return BY_DTYPE(dtype, TABLES, gemmBatched);
  }
  return count == 1 ? BY_DTYPE(dtype, ONE, gemm) : BY_DTYPE(dtype, STRIDED, gemmStridedBatched);
}

static kr_status multiply_all(kr_device *device, const kr_contraction *c,
                              const kr_addresses *addresses) {
  kr_cublas blas;
  KR_TRY(kr_cublas_of(device, &blas));
  kr_gemm_call call = {0};
  kr_as_gemm(c, &call);
  kr_axes outer = c->axes[KR_BATCH];
  const kr_axis inner =
      outer.count > 0 ? kr_take_axis(&outer, kr_longest_axis(&outer)) : kr_first_axis(&outer);

  for (int64_t k = 0; addresses && k < kr_count_of(&outer); k++) {
    const kr_addresses first = kr_locate(*addresses, &outer, k);
    for (int64_t done = 0; done < inner.extent; done += INT32_MAX) {
      kr_axis some = inner;
      some.extent = kr_min(inner.extent - done, INT32_MAX);
      KR_TRY(multiply(&blas, c, &call, kr_step_along(first, &inner, done), &some));
    }
  }
  return KR_OK;
}

kr_status kr_cuda_gemm(kr_device *device, const kr_contraction *c, const kr_addresses *addresses) {
  return KR_WITH_DEVICE(device, multiply_all(device, c, addresses));
}
