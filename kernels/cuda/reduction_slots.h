/* The memory through which the blocks of a kernel add up their sums; see grid_reduce.cuh. */
#ifndef KRAIT_KERNELS_CUDA_REDUCTION_SLOTS_H
#define KRAIT_KERNELS_CUDA_REDUCTION_SLOTS_H

#include "kernels/ops/sweep.h"

/* The most blocks in a grid-wide reduction. Every block has a thread to poll each of them, so this
   is also the default minimum of threads in a block. */
enum { KR_MAX_BLOCKS = 256 };

/* The most sums in one reduction: two complex ones for each vector of a basis. */
enum { KR_MAX_GRID_SUMS = 4 * KR_MAX_BASIS };

/* A double in two words, each of which also carries the tag, or number, of its reduction. A 64-bit
   access is atomic, so a reader that finds the right tag in both has the whole value. */
typedef struct __attribute__((aligned(16))) kr_tagged_sum {
  uint64_t low, high;
} kr_tagged_sum;

/* Where blocks post their partial sums. Odd and even tags have separate slots, because a block can
   be one reduction ahead of the slowest. */
typedef struct kr_reduction_slots {
  kr_tagged_sum sums[2][KR_MAX_GRID_SUMS][KR_MAX_BLOCKS]; /* by tag % 2, sum and block */
} kr_reduction_slots;

#endif
