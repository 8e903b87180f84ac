/* Set-up's messages: each rank has some items for any of the others. */
#ifndef KRAIT_LINALG_DISTRIBUTED_ALLTOALLV_H
#define KRAIT_LINALG_DISTRIBUTED_ALLTOALLV_H

#include "kernels/runtime/collectives.h"
#include "linalg/memory/arena.h"

/* Those to or from rank r are items starts[r] to starts[r + 1]. */
typedef struct kr_send_buffers {
  size_t size; /* of an item: a multiple of 4 */
  int64_t *starts;
  void *items;
} kr_send_buffers;

/* An entry of a matrix on its way. */
typedef struct kr_triple {
  int64_t row, col;
  kr_complex value;
} kr_triple;

/* `address` calls kr_send_buffers_add for each item. It runs twice, at first only to count them. */
typedef struct kr_packer {
  size_t size;
  void (*address)(const void *user, kr_send_buffers *buffers);
  const void *user;
} kr_packer;

void kr_send_buffers_add(kr_send_buffers *buffers, int rank, const void *item);

/* All ranks call it together. Both sets of parcels lie in the arena; `sent` may be null. */
kr_status kr_alltoallv(kr_arena *arena, kr_context *context, kr_packer packer,
                       kr_send_buffers *sent, kr_send_buffers *received);

/* The last place in a sorted list whose number is at most `number`, or 0. In the starts of the
   ranks' shares, that is the owner. */
int64_t kr_place_among(const int64_t *sorted, int64_t count, int64_t number);

#endif
