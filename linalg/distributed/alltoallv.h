/* A variable-length all-to-all for set-up: each rank sends any number of items to each other. */
#ifndef KRAIT_LINALG_DISTRIBUTED_ALLTOALLV_H
#define KRAIT_LINALG_DISTRIBUTED_ALLTOALLV_H

#include "kernels/runtime/collectives.h"
#include "linalg/memory/arena.h"

/* The items to or from rank r are those from starts[r] up to starts[r + 1]. */
typedef struct kr_rank_buffers {
  size_t size; /* bytes per item: a multiple of 4 */
  int64_t *starts;
  void *items;
} kr_rank_buffers;

/* A matrix entry in a message, with global indices. */
typedef struct kr_triple {
  int64_t row, col;
  kr_complex value;
} kr_triple;

/* `pack` calls kr_rank_buffers_add for each item. It runs twice: to count, and then to pack. */
typedef struct kr_packer {
  size_t size;
  void (*pack)(const void *user, kr_rank_buffers *buffers);
  const void *user;
} kr_packer;

void kr_rank_buffers_add(kr_rank_buffers *buffers, int rank, const void *item);

/* In the first run it counts so many items, which then need not be made. */
static inline bool kr_only_counts(kr_rank_buffers *buffers, int rank, int64_t count) {
  buffers->starts[rank + 2] += buffers->items ? 0 : count;
  return !buffers->items;
}

/* Collective. Both buffers are allocated from the arena; `sent` may be null. */
kr_status kr_alltoallv(kr_arena *arena, kr_context *context, kr_packer packer,
                       kr_rank_buffers *sent, kr_rank_buffers *received);

#endif
