/* The plug-in's entries for dense algebra, and what they share. */
#ifndef KRAIT_KERNELS_CUDA_DENSE_DENSE_H
#define KRAIT_KERNELS_CUDA_DENSE_DENSE_H

#include "kernels/cuda/gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* kernels/backend.h says what each does. */
double kr_cuda_estimate(kr_device *device, const kr_contraction *c, kr_route route);
kr_status kr_cuda_contract(kr_device *device, const kr_contraction *c,
                           const kr_addresses *addresses);
kr_status kr_cuda_gemm(kr_device *device, const kr_contraction *c, const kr_addresses *addresses);
kr_status kr_cuda_factor(kr_device *device, kr_factoring *factoring);
kr_status kr_cuda_transform(kr_device *device, kr_fourier *fourier);

/* One thread for each element of C, with nothing to compile. */
kr_status kr_cuda_contract_plainly(kr_device *device, const kr_contraction *c,
                                   const kr_addresses *addresses);

/* table[k] = first + k stride, for the batched routines that take only tables. */
kr_status kr_cuda_fill_table(kr_device *device, char *first, int64_t stride, int64_t count,
                             void *table);

/* Forms each member's Q in `left`, from geqrf's reflectors in `a` and their scalars. */
kr_status kr_cuda_form_q(kr_device *device, const kr_factoring *f, const void *scalars);

#ifdef __cplusplus
}
#endif

#endif
