/* The random numbers of probes and start vectors. Each depends only on a seed and its index, so any
   thread or device gives the same. Arrays for the caller come from elements/random.h. */
#ifndef KRAIT_KERNELS_BASE_RANDOM_H
#define KRAIT_KERNELS_BASE_RANDOM_H

#include "kernels/base/inline.h"

/* The finaliser of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014), as a number in [-1, 1]. */
KR_INLINE double kr_random_at(uint64_t seed, int64_t index) {
  uint64_t z = (seed << 56 ^ (uint64_t)(index + 1)) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return 0x1p-63 * (double)(int64_t)(z ^ z >> 31);
}

#endif
