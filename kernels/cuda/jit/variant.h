/* Choosing the variant of an array kernel to compile, and its launch geometry. */
#ifndef KRAIT_KERNELS_CUDA_JIT_VARIANT_H
#define KRAIT_KERNELS_CUDA_JIT_VARIANT_H

#include "kernels/cuda/jit/geometry.h"
#include "kernels/ops/program.h"

/* A file of device/. */
typedef enum kr_skeleton {
  KR_SKELETON_MAP,
  KR_SKELETON_REDUCE,
  KR_SKELETON_SCAN_BY_THREADS,
  KR_SKELETON_SCAN_BY_BLOCKS,
  KR_SKELETON_SCATTER
} kr_skeleton;

/* With a program's instructions, this is all that a kernel's source depends on: no size, address or
   constant is in it. It has no padding, so that it can be compared as bytes. */
typedef struct kr_variant {
  uint64_t repeated; /* a bit for each array that has one element for a whole pack */
  int skeleton, kind, reducer;
  int value, mask, offset, carry, combined;
  int output_dtype, arrays, lane_axes, step_axes;
  int width; /* contiguous elements in a pack */
  int depth; /* packs that a thread has in flight */
} kr_variant;

kr_variant kr_choose_variant(const kr_array_kernel *kernel);

/* A launch has blocks[0] by blocks[1] blocks. kr_second_grid is for a geometry of several parts. */
typedef struct kr_grid {
  kr_geometry geometry;
  int64_t blocks[2];
} kr_grid;

kr_grid kr_first_grid(const kr_array_kernel *kernel, const kr_variant *variant);
kr_grid kr_second_grid(const kr_array_kernel *kernel, const kr_variant *variant,
                       const kr_grid *first);

#endif
