/* Host memory that many threads take and give back, in large blocks of any size.

   malloc would map each such block afresh, and the first touch of a page costs as much as a
   factorisation's work on it. A region hands out its lowest free addresses, so it touches little
   more than its peak use. Small blocks come from malloc. */
#ifndef KRAIT_LINALG_MEMORY_REGION_H
#define KRAIT_LINALG_MEMORY_REGION_H

#include <pthread.h>

#include "kernels/base/inline.h"

typedef struct kr_region {
  pthread_mutex_t lock;
  int64_t next_bytes;                      /* the size of the next segment */
  struct kr_region_span *segments, *holes; /* the holes are sorted by address */
} kr_region;

/* Blocks of at least this size lie in the region, and need not be given back before it ends. */
enum { KR_REGION_BLOCK = 1 << 16 };

/* An empty region, which expects to hold so many bytes at once. */
static inline kr_region kr_region_for(int64_t bytes) {
  return (kr_region){PTHREAD_MUTEX_INITIALIZER, bytes, NULL, NULL};
}

/* Null if the system has no more; no error is recorded. The contents are undefined. */
void *kr_region_take(kr_region *region, int64_t bytes);

/* `data` may be null. */
void kr_region_give(kr_region *region, void *data, int64_t bytes);

/* Returns the pages of all holes to the system. Blocks that are still taken stay valid. */
void kr_region_trim(kr_region *region);

void kr_region_end(kr_region *region);

#endif
