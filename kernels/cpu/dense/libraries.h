/* BLAS and LAPACK are opened when they are first needed. As it loads, OpenBLAS starts threads or
   maps 128 MiB for each, and under a limit on memory it retries forever; a sparse solve should meet
   none of that. */
#ifndef KRAIT_KERNELS_CPU_DENSE_LIBRARIES_H
#define KRAIT_KERNELS_CPU_DENSE_LIBRARIES_H

#include <cblas.h>
#include <complex.h>
#include <lapacke.h>
#include <stdbool.h>

#include "kernels/base/dlsym.h"
#include "kernels/base/error.h"

// clang-format off
#define KR_CBLAS_ROUTINES(X, t) X(cblas_##t##gemm) X(cblas_##t##gemv)
#define KR_CBLAS(X)                                                                             \
  KR_CBLAS_ROUTINES(X, s) KR_CBLAS_ROUTINES(X, d) KR_CBLAS_ROUTINES(X, c) KR_CBLAS_ROUTINES(X, z) \
  X(cblas_sdot) X(cblas_ddot)                                                                   \
  X(cblas_cdotu_sub) X(cblas_cdotc_sub) X(cblas_zdotu_sub) X(cblas_zdotc_sub)
#define KR_LAPACKE_ROUTINES(X, t, sy, or)                                                       \
  X(LAPACKE_##t##gesv_work) X(LAPACKE_##t##potrf_work) X(LAPACKE_##t##geqrf_work)               \
  X(LAPACKE_##t##or##gqr_work) X(LAPACKE_##t##sy##evd_work) X(LAPACKE_##t##gesdd_work)
#define KR_LAPACKE(X)                                                                           \
  KR_LAPACKE_ROUTINES(X, s, sy, or) KR_LAPACKE_ROUTINES(X, d, sy, or)                           \
  KR_LAPACKE_ROUTINES(X, c, he, un) KR_LAPACKE_ROUTINES(X, z, he, un)
// clang-format on

typedef struct kr_blas_api {
  KR_CBLAS(KR_POINTER_TO)
  KR_LAPACKE(KR_POINTER_TO)
  int (*openblas_get_parallel)(void), (*openblas_get_num_threads)(void);
} kr_blas_api;

/* Its pointers can be used once kr_open_blas has succeeded, and then never change. */
extern const kr_blas_api *const kr_blas;

kr_status kr_open_blas(void);

#endif
