/* The part of cuSOLVER that Krait uses, and each context's handle. */
#ifndef KRAIT_KERNELS_CUDA_DENSE_CUSOLVER_H
#define KRAIT_KERNELS_CUDA_DENSE_CUSOLVER_H

#include <cusolverDn.h>

#include "kernels/cuda/gpu.h"
#include "kernels/cuda/jit/toolkit.h"

// clang-format off
#define KR_SIZED(X, name) X(cusolverDn##name) X(cusolverDn##name##_bufferSize)
#define KR_CUSOLVER_ROUTINES(X, t, sy, or)                                                  \
  X(cusolverDn##t##getrs) X(cusolverDn##t##potrfBatched) KR_SIZED(X, t##getrf)             \
  KR_SIZED(X, t##potrf) KR_SIZED(X, t##geqrf) KR_SIZED(X, t##or##gqr) KR_SIZED(X, t##sy##evd) \
  KR_SIZED(X, t##sy##evjBatched) KR_SIZED(X, t##gesvd) KR_SIZED(X, t##gesvdjBatched)
#define KR_CUSOLVER(X)                                                                      \
  X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream)                           \
  X(cusolverDnCreateParams) X(cusolverDnDestroyParams) KR_SIZED(X, XsyevBatched)            \
  X(cusolverDnCreateSyevjInfo) X(cusolverDnDestroySyevjInfo)                                \
  X(cusolverDnCreateGesvdjInfo) X(cusolverDnDestroyGesvdjInfo)                              \
  KR_CUSOLVER_ROUTINES(X, S, sy, or) KR_CUSOLVER_ROUTINES(X, D, sy, or)                     \
  KR_CUSOLVER_ROUTINES(X, C, he, un) KR_CUSOLVER_ROUTINES(X, Z, he, un)
// clang-format on

typedef struct kr_cusolver_api {
  KR_CUSOLVER(KR_POINTER_TO)
} kr_cusolver_api;

struct kr_cusolver {
  const kr_cusolver_api *api;
  cusolverDnHandle_t handle;
  cusolverDnParams_t settings;
  syevjInfo_t eigen_settings;
  gesvdjInfo_t singular_settings;
};

/* Readies the context's handle for its stream. The device is current. */
kr_status kr_cusolver_of(kr_device *device, const kr_cusolver **out);

kr_status kr_check_cusolver(cusolverStatus_t status);

#endif
