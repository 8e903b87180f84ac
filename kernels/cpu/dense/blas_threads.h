/* Who has the threads in a batch of calls to BLAS or LAPACK: Krait, or the library. */
#ifndef KRAIT_KERNELS_CPU_DENSE_BLAS_THREADS_H
#define KRAIT_KERNELS_CPU_DENSE_BLAS_THREADS_H

#include "kernels/cpu/threads/parallel.h"

/* OpenBLAS does a product of so many multiply-adds on the calling thread. */
enum { KR_NEVER_THREADED = 64 * 64 * 64 };

/* If it uses OpenMP, it also works alone inside a team. If it has threads of its own it does not,
   and its callers would wait for each other. */
bool kr_blas_has_own_threads(void);

typedef struct kr_blas_team {
  int size; /* 1 if the library should have the threads */
  int64_t work;
  bool wakes_other_threads;
} kr_blas_team;

/* For `count` calls, each as long as a matrix product of so many multiply-adds. */
kr_blas_team kr_choose_blas_team(const kr_device *device, int64_t count, double multiply_adds);

void kr_parallel_blas(const kr_device *device, const kr_blas_team *team, int64_t count,
                      kr_range_fn body, void *arguments);

#endif
