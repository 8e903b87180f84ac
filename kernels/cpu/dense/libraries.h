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
#include "kernels/base/dtype.h"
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

  /* Each is null unless the library has it. The first two are for threads that it keeps apart from
     OpenMP's, and the last is MKL's, for the calling thread alone. */
  int (*get_threads)(void);
  void (*set_threads)(int64_t count);
  int (*set_local_threads)(int count);
} kr_blas_api;

/* The pointers of each part are valid, and constant, once its function below has succeeded. */
extern const kr_blas_api *const kr_blas;

/* dlopen, for a library that must not bind to the program's functions of the same names. LAPACKE
   would otherwise call the program's own BLAS, whose integers may be of another size. */
void *kr_open_apart(const char *name);

/* They search the libraries in the environment's KRAIT_BLAS, or else those that the build named. A
   failure is KR_INVALID_ARGUMENT in the first case. */
kr_status kr_open_blas(void);
kr_status kr_open_lapack(void);

/* Between these two, which may nest, a library with threads of its own uses only one. */
kr_status kr_acquire_serial_blas(void);
void kr_release_serial_blas(void);

/* C -= A W^T on the calling thread, where C is sizes[0] by sizes[1] and A has sizes[2] columns. */
void kr_blas_subtract_product(kr_dtype dtype, const int sizes[3], const void *a, int a_stride,
                              const void *w, int w_stride, void *c, int c_stride);

#endif
