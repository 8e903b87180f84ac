/* Host memory that many threads take and give back, in large blocks of any size.

   malloc would map each such block afresh, and the first touch of a page costs as much as a
   factorisation's work on it. A region reuses its pages. Lasting blocks fill it from below and the
   others from above, which leaves few holes. Once it outgrows the size that was expected, it
   returns the pages of its holes to the system. Small blocks come from malloc. */
#ifndef KRAIT_LINALG_MEMORY_REGION_H
#define KRAIT_LINALG_MEMORY_REGION_H

#include <pthread.h>

#include "kernels/base/inline.h"

typedef struct kr_region {
  pthread_mutex_t lock;
  int64_t next_bytes;                      /* the size of the next segment */
  struct kr_region_span *segments, *holes; /* the holes are sorted by address */
  bool has_overflowed;                     /* its first segment; accessed atomically */
} kr_region;

/* Blocks of at least this size lie in the region. */
enum { KR_REGION_BLOCK = 1 << 16 };

/* An empty region, which expects to hold so many bytes at once. */
static inline kr_region kr_region_for(int64_t bytes) {
  return (kr_region){PTHREAD_MUTEX_INITIALIZER, .next_bytes = bytes};
}

/* At least KR_REGION_BLOCK bytes, which last until the region ends. Null if the system has no more;
 * no error is recorded. The contents are undefined. */
void *kr_region_take(kr_region *region, int64_t bytes);

/* A block that is taken, or is null. */
typedef struct kr_region_block {
  void *data;
  int64_t bytes;
} kr_region_block;

/* Makes it hold at least `bytes`, without keeping its contents. Returns its data, or null. */
void *kr_region_reserve(kr_region *region, kr_region_block *block, int64_t bytes);

/* Gives back its first `bytes`, a multiple of 64, unless that would leave a small piece. */
void kr_region_give_start(kr_region *region, kr_region_block *block, int64_t bytes);

/* Leaves it null. */
void kr_region_give(kr_region *region, kr_region_block *block);

/* Returns the pages of all holes to the system. Blocks that are still taken stay valid. */
void kr_region_trim(kr_region *region);

void kr_region_end(kr_region *region);

#endif
