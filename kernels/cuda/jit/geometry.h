/* How the threads of an array kernel share its work. Host and kernel both include this. */
#ifndef KRAIT_KERNELS_CUDA_JIT_GEOMETRY_H
#define KRAIT_KERNELS_CUDA_JIT_GEOMETRY_H

#include <stdint.h>

enum { KR_THREADS = 256 }; /* in a block */
enum { KR_WARP = 32 };

typedef struct kr_geometry {
  int64_t across;     /* neighbouring threads take neighbouring lanes, rather than steps */
  int64_t group;      /* the threads of a block that share a lane of a reduction; a power of two */
  int64_t parts;      /* the blocks that share a lane. If several do, there are two launches */
  int64_t part_steps; /* of a scan */
  int64_t is_second;
  void *scratch;
  const int64_t *sorted_indices, *sorted_steps;
} kr_geometry;

#endif
