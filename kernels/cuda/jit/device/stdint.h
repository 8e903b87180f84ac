// NVRTC has no standard library. This stands in for the few headers of it that sources include; the
// functions of math.h, and memcpy, are built in.
#ifndef KRAIT_KERNELS_CUDA_JIT_DEVICE_STDINT_H
#define KRAIT_KERNELS_CUDA_JIT_DEVICE_STDINT_H

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;

#endif
