/* Cutting a contraction into the tiles that one block of threads holds in shared memory. */
#ifndef KRAIT_KERNELS_CUDA_JIT_TILING_H
#define KRAIT_KERNELS_CUDA_JIT_TILING_H

#include "kernels/cuda/jit/geometry.h"
#include "kernels/cuda/jit/tile_walk.h"
#include "kernels/ops/contraction.h"

enum {
  KR_MOST_TILED_AXES = 2 * KR_MAX_NDIM,
  KR_MOST_TILED_TERMS = 32 /* the loop over them is unrolled */
};

typedef struct kr_tiled_axis {
  int64_t strides[KR_SIDES]; /* in elements; 0 if the tile is 1 */
  int tile;
  int role;
  int walk;      /* its number among the walks, or -1 */
  int registers; /* how many of its elements one thread computes */
} kr_tiled_axis;

/* All that a kernel's source depends on. It has no padding, so that it can be compared as bytes. */
typedef struct kr_tiling {
  int dtype, is_unary, is_indirect, reads_c, conjugate[2];
  int count;               /* of the axes: those of C, fastest first, and then the sums */
  int output_walks, walks; /* likewise */
  int threads;
  kr_tiled_axis axes[KR_MOST_TILED_AXES];
} kr_tiling;

/* Whether an axis of that role runs through a table of addresses, rather than through elements. */
static inline bool kr_is_table(const kr_tiling *tiling, int role) {
  return tiling->is_indirect && role == KR_BATCH;
}

/* A kernel takes as many of the walks as it has. */
typedef struct kr_tile_arguments {
  kr_tile_operands operands;
  kr_tile_walk walks[KR_MOST_TILED_AXES];
} kr_tile_arguments;

/* Returns the number of blocks. It sets all of the arguments but the data. */
int64_t kr_choose_tiling(const kr_contraction *c, kr_tiling *tiling, kr_tile_arguments *arguments);

/* Puts the axes on which a side moves into `order`, from its fastest, and returns their count. */
int kr_order_in_memory(const kr_tiling *tiling, int side, int order[KR_MOST_TILED_AXES]);

#endif
