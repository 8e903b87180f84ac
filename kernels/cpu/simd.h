/* For the sources that the build compiles once for each instruction set. */
#ifndef KRAIT_KERNELS_CPU_SIMD_H
#define KRAIT_KERNELS_CPU_SIMD_H

/* The size of a vector register. */
#if defined(__AVX512F__)
#define PACK_BYTES 64
#elif defined(__AVX2__)
#define PACK_BYTES 32
#else
#define PACK_BYTES 16
#endif

/* Callers pass `reals` and the like as constants, and get code without their branches. */
#define SPECIALIZED static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

#endif
