/* The back end's entries for the loop of kernels/krylov/fused.h. */
#ifndef KRAIT_KERNELS_CPU_KRYLOV_FUSED_H
#define KRAIT_KERNELS_CPU_KRYLOV_FUSED_H

#include "kernels/backend.h"

kr_status kr_cpu_loop_product(kr_device *device, const kr_loop *state,
                              const kr_loop_vectors *vectors, kr_sums *out);
kr_status kr_cpu_lanczos_orthogonalize(kr_device *device, const kr_lanczos_scalars *scalars,
                                       const kr_lanczos_vectors *vectors, kr_sums *out);
kr_status kr_cpu_loop_steps(kr_device *device, const kr_loop_launch *launch);

#endif
