/* Whether Krait threads over a batch of BLAS or LAPACK calls, or the library threads each call. */
#ifndef KRAIT_KERNELS_CPU_DENSE_BLAS_THREADS_H
#define KRAIT_KERNELS_CPU_DENSE_BLAS_THREADS_H

#include "kernels/cpu/threads/parallel.h"

/* OpenBLAS does a product of up to this many multiply-adds on the calling thread. */
enum { KR_NEVER_THREADED = 64 * 64 * 64 };

/* An OpenMP build of OpenBLAS runs serially inside a parallel region. A pthreads build does not,
   and concurrent callers would wait for each other. */
bool kr_blas_has_own_threads(void);

typedef struct kr_blas_team {
  int size; /* 1 if the library should have the threads */
  int64_t work;
  bool wakes_other_threads;
  bool is_serial; /* each call has one thread, also if the team turns out to be of one */
} kr_blas_team;

/* For `count` calls, each as long as a matrix product of so many multiply-adds. */
kr_blas_team kr_choose_blas_team(const kr_device *device, int64_t count, double multiply_adds);

/* A team whose results do not depend on the threads. */
kr_blas_team kr_serial_blas_team(const kr_device *device, int64_t count, double multiply_adds);

void kr_parallel_blas(const kr_device *device, const kr_blas_team *team, int64_t count,
                      kr_range_fn body, void *arguments);

#endif
