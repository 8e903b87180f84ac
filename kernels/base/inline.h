/* For the small functions that host code and GPU kernels share. */
#ifndef KRAIT_KERNELS_BASE_INLINE_H
#define KRAIT_KERNELS_BASE_INLINE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define KR_INLINE static inline __host__ __device__
#else
#define KR_INLINE static inline
#endif

KR_INLINE int64_t kr_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

KR_INLINE int64_t kr_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

/* One instruction, unlike fmax, since NaNs get no special care: returns `a` if either is NaN. */
KR_INLINE double kr_larger(double a, double b) {
  return b > a ? b : a;
}

KR_INLINE int64_t kr_divide_up(int64_t count, int64_t divisor) {
  return (count + divisor - 1) / divisor;
}

/* 1 / sqrt(x), and 0 for 0. A GPU does this in half the time of a root and a division, and every
   thread of the persistent kernel waits for it. */
KR_INLINE double kr_inverse_root(double x) {
#ifdef __CUDA_ARCH__
  return x > 0 ? rsqrt(x) : 0;
#else
  return x > 0 ? 1 / sqrt(x) : 0;
#endif
}

/* On a GPU a root is quicker than a division. */
KR_INLINE double kr_inverse_of_positive(double x) {
#ifdef __CUDA_ARCH__
  return kr_inverse_root(x) * kr_inverse_root(x);
#else
  return x > 0 ? 1 / x : 0;
#endif
}

#endif
