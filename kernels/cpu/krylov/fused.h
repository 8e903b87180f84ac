/* The back end's entries for the iteration of kernels/krylov/fused.h. */
#ifndef KRAIT_KERNELS_CPU_KRYLOV_FUSED_H
#define KRAIT_KERNELS_CPU_KRYLOV_FUSED_H

#include "kernels/backend.h"

kr_status kr_cpu_product_pass(kr_device *device, const kr_fused *state,
                              const kr_fused_vectors *vectors, kr_sums *out);
kr_status kr_cpu_orthogonalize_pass(kr_device *device, const kr_lanczos_scalars *scalars,
                                    const kr_lanczos_vectors *vectors, kr_sums *out);
kr_status kr_cpu_iterate(kr_device *device, const kr_fused_launch *launch);

#endif
