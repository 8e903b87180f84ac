/* The part of cuBLAS that Krait uses, and each context's handle. */
#ifndef KRAIT_KERNELS_CUDA_DENSE_CUBLAS_H
#define KRAIT_KERNELS_CUDA_DENSE_CUBLAS_H

#include <cublas_v2.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/toolkit.h"

// clang-format off
#define KR_CUBLAS_ROUTINES(X, t)                                                 \
  X(cublas##t##gemm) X(cublas##t##gemmStridedBatched) X(cublas##t##gemmBatched) \
  X(cublas##t##getrfBatched) X(cublas##t##getrsBatched) X(cublas##t##geqrfBatched)
#define KR_CUBLAS(X)                                                             \
  X(cublasCreate) X(cublasDestroy) X(cublasSetStream) X(cublasGetStatusString)  \
  KR_CUBLAS_ROUTINES(X, S) KR_CUBLAS_ROUTINES(X, D) KR_CUBLAS_ROUTINES(X, C) KR_CUBLAS_ROUTINES(X, Z)
// clang-format on

typedef struct kr_cublas_api {
  KR_CUBLAS(KR_POINTER_TO)
} kr_cublas_api;

typedef struct kr_cublas {
  const kr_cublas_api *api;
  cublasHandle_t handle;
} kr_cublas;

/* Readies the context's handle for its stream. The device is current. */
kr_status kr_cublas_of(kr_device *device, kr_cublas *out);

kr_status kr_check_cublas(cublasStatus_t status);

#endif
