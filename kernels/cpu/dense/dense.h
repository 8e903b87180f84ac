/* The CPU's entries for dense algebra; kernels/backend.h says what each does. */
#ifndef KRAIT_KERNELS_CPU_DENSE_DENSE_H
#define KRAIT_KERNELS_CPU_DENSE_DENSE_H

#include "kernels/backend.h"

double kr_cpu_estimate(kr_device *device, const kr_contraction *c, kr_route route);
kr_status kr_cpu_contract(kr_device *device, const kr_contraction *c,
                          const kr_addresses *addresses);
kr_status kr_cpu_gemm(kr_device *device, const kr_contraction *c, const kr_addresses *addresses);
kr_status kr_cpu_factor(kr_device *device, kr_factoring *factoring);
kr_status kr_cpu_transform(kr_device *device, kr_fourier *fourier);

#endif
