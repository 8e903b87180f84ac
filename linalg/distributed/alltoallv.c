#include "linalg/distributed/alltoallv.h"

#include <string.h>

/* Rank r's items are counted in starts[r + 2]. After the prefix sum, starts[r + 1] is the position
   of rank r's next item; after packing, it is the start of rank r + 1. */
static kr_status create(kr_arena *arena, const kr_context *context, size_t size,
                        kr_rank_buffers *out) {
  *out = (kr_rank_buffers){.size = size};
  return KR_ARENA_ALLOC(arena, out->starts, kr_rank_count(context) + 2);
}

static kr_status reserve(kr_arena *arena, const kr_context *context, kr_rank_buffers *buffers) {
  const int ranks = kr_rank_count(context);
  for (int rank = 0; rank < ranks; rank++) {
    if (buffers->starts[rank + 2] > KR_LONGEST_MESSAGE / (int64_t)buffers->size) {
      return KR_FAIL(KR_UNSUPPORTED, "two ranks would exchange over 8 GB at once; use more ranks");
    }
    buffers->starts[rank + 2] += buffers->starts[rank + 1];
  }
  return kr_arena_resize(arena, buffers->starts[ranks + 1], buffers->size, &buffers->items);
}

void kr_rank_buffers_add(kr_rank_buffers *buffers, int rank, const void *item) {
  if (buffers->items) {
    memcpy((char *)buffers->items + (size_t)buffers->starts[rank + 1]++ * buffers->size, item,
           buffers->size);
  } else {
    buffers->starts[rank + 2]++;
  }
}

static kr_message message_of(const kr_rank_buffers *buffers, int rank) {
  const int64_t size = (int64_t)buffers->size;
  const int64_t *start = buffers->starts + rank;
  return (kr_message){rank, (char *)buffers->items + start[0] * size, (start[1] - start[0]) * size};
}

static kr_status exchange(kr_arena *arena, kr_context *context, const kr_rank_buffers *sent,
                          kr_rank_buffers *received) {
  const int ranks = kr_rank_count(context);
  int64_t *counts = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, counts, ranks));
  for (int rank = 0; rank < ranks; rank++) {
    counts[rank] = sent->starts[rank + 1] - sent->starts[rank];
  }
  KR_TRY(create(arena, context, sent->size, received));
  KR_TRY(kr_sync_status(context, KR_OK));
  KR_TRY(KR_TRANSPORT(context, alltoall, counts, received->starts + 2));
  KR_TRY(reserve(arena, context, received));
  received->starts++;

  KR_TRY(kr_sync_status(context, KR_OK));
  for (int rank = 0; rank < ranks; rank++) {
    const kr_message in = message_of(received, rank);
    const kr_message out = message_of(sent, rank);
    KR_TRY(in.bytes > 0 ? KR_TRANSPORT(context, receive, in) : KR_OK);
    KR_TRY(out.bytes > 0 ? KR_TRANSPORT(context, send, out) : KR_OK);
  }
  return KR_TRANSPORT(context, wait);
}

kr_status kr_alltoallv(kr_arena *arena, kr_context *context, kr_packer packer,
                       kr_rank_buffers *sent, kr_rank_buffers *received) {
  kr_rank_buffers unwanted;
  sent = sent ? sent : &unwanted;
  KR_TRY(create(arena, context, packer.size, sent));
  packer.pack(packer.user, sent);
  KR_TRY(reserve(arena, context, sent));
  packer.pack(packer.user, sent);
  *received = *sent;
  return kr_ranks_of(context) ? exchange(arena, context, sent, received) : KR_OK;
}
