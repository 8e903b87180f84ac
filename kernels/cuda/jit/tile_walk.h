/* What a contraction's kernel learns at its launch. The host and NVRTC both include it. */
#ifndef KRAIT_KERNELS_CUDA_JIT_TILE_WALK_H
#define KRAIT_KERNELS_CUDA_JIT_TILE_WALK_H

#include <stdint.h>

typedef struct kr_tile_operands {
  char *data[3];
  double alpha[2], beta[2];
  int64_t sum_tiles; /* the number of tiles along the summed axes */
} kr_tile_operands;

/* An axis that is not exactly one tile. */
typedef struct kr_tile_walk {
  int64_t extent, tile, tiles;
  int64_t strides[3]; /* in elements */
  int64_t members;    /* 1 for the batch of an indirect contraction, whose strides are then 0 */
} kr_tile_walk;

#endif
