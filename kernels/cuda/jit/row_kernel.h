/* The kernels into which a row function can be compiled. */
#ifndef KRAIT_KERNELS_CUDA_JIT_ROW_KERNEL_H
#define KRAIT_KERNELS_CUDA_JIT_ROW_KERNEL_H

#include "kernels/krylov/fused.h"

typedef enum kr_row_skeleton {
  KR_ROW_RELAX,       /* sparse/relax.cuh, which also serves for a plain product */
  KR_ROW_STEPS,       /* krylov/global_steps.cuh */
  KR_ROW_SHARED_STEPS /* krylov/shared_steps.cuh */
} kr_row_skeleton;

/* It has no padding, to be a key. */
typedef struct kr_row_kernel {
  kr_row_skeleton skeleton;
  kr_fused_kind kind;
  int is_preconditioned;
} kr_row_kernel;

#endif
