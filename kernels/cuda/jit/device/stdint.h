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

#define FLT_EPSILON 0x1p-23F
#define FLT_MIN 0x1p-126F
#define FLT_MAX 0x1.fffffep127F
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023

#endif
