#include "linalg/distributed/alltoallv.h"

#include <string.h>

/* The counts go two places on. So after summing, starts[r + 1] is where rank r's next item goes,
   and it ends where it should be. */
static kr_status create(kr_arena *arena, const kr_context *context, size_t size, kr_parcels *out) {
  *out = (kr_parcels){.size = size};
  return KR_TAKE(arena, out->starts, kr_rank_count(context) + 2);
}

static kr_status reserve(kr_arena *arena, const kr_context *context, kr_parcels *parcels) {
  const int ranks = kr_rank_count(context);
  for (int rank = 0; rank < ranks; rank++) {
    if (parcels->starts[rank + 2] > KR_LONGEST_MESSAGE / (int64_t)parcels->size) {
      return KR_FAIL(KR_UNSUPPORTED, "two ranks would exchange over 8 GB at once; use more ranks");
    }
    parcels->starts[rank + 2] += parcels->starts[rank + 1];
  }
  return kr_arena_resize(arena, parcels->starts[ranks + 1], parcels->size, &parcels->items);
}

void kr_parcels_add(kr_parcels *parcels, int rank, const void *item) {
  if (parcels->items) {
    memcpy((char *)parcels->items + (size_t)parcels->starts[rank + 1]++ * parcels->size, item,
           parcels->size);
  } else {
    parcels->starts[rank + 2]++;
  }
}

static kr_message message_of(const kr_parcels *parcels, int rank) {
  const int64_t size = (int64_t)parcels->size;
  const int64_t *start = parcels->starts + rank;
  return (kr_message){rank, (char *)parcels->items + start[0] * size, (start[1] - start[0]) * size};
}

static kr_status exchange(kr_arena *arena, kr_context *context, const kr_parcels *sent,
                          kr_parcels *received) {
  const int ranks = kr_rank_count(context);
  int64_t *counts = NULL;
  KR_TRY(KR_TAKE(arena, counts, ranks));
  for (int rank = 0; rank < ranks; rank++) {
    counts[rank] = sent->starts[rank + 1] - sent->starts[rank];
  }
  KR_TRY(create(arena, context, sent->size, received));
  KR_TRY(kr_agree(context, KR_OK));
  KR_TRY(KR_TRANSPORT(context, transpose, counts, received->starts + 2));
  KR_TRY(reserve(arena, context, received));
  received->starts++;

  KR_TRY(kr_agree(context, KR_OK));
  for (int rank = 0; rank < ranks; rank++) {
    const kr_message in = message_of(received, rank);
    const kr_message out = message_of(sent, rank);
    KR_TRY(in.bytes > 0 ? KR_TRANSPORT(context, receive, in) : KR_OK);
    KR_TRY(out.bytes > 0 ? KR_TRANSPORT(context, send, out) : KR_OK);
  }
  return KR_TRANSPORT(context, wait);
}

kr_status kr_deliver(kr_arena *arena, kr_context *context, kr_mailing mailing, kr_parcels *sent,
                     kr_parcels *received) {
  kr_parcels unwanted;
  sent = sent ? sent : &unwanted;
  KR_TRY(create(arena, context, mailing.size, sent));
  mailing.address(mailing.user, sent);
  KR_TRY(reserve(arena, context, sent));
  mailing.address(mailing.user, sent);
  *received = *sent;
  return kr_ranks_of(context) ? exchange(arena, context, sent, received) : KR_OK;
}

int64_t kr_place_among(const int64_t *sorted, int64_t count, int64_t number) {
  int64_t low = 0;
  for (; count > 1; count -= count / 2) {
    low += sorted[low + count / 2] <= number ? count / 2 : 0;
  }
  return low;
}
