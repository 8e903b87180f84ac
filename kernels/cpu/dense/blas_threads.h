/* Who has the threads in a batch of calls to BLAS or LAPACK: Krait, or the library. */
#ifndef KRAIT_KERNELS_CPU_DENSE_BLAS_THREADS_H
#define KRAIT_KERNELS_CPU_DENSE_BLAS_THREADS_H

#include "kernels/cpu/parallel.h"

/* The threads among which to share `count` calls of so many multiply-adds each. It is 1 if the
   library should have them. */
int kr_blas_team(const kr_device *device, int64_t count, double multiply_adds);

/* Gives a team of that size the `count` items. */
void kr_share_blas(const kr_device *device, int team, int64_t count, kr_share_fn share,
                   void *arguments);

#endif
