#include "linalg/memory/region.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kernels/runtime/memory.h"

enum { LINE = 64 };

/* It lies at the start of the segment or the hole that it describes. */
typedef struct kr_region_span {
  struct kr_region_span *next;
  int64_t bytes;
} span;

static int64_t in_lines(int64_t bytes) {
  return LINE * kr_divide_up(bytes, LINE);
}

static char *end_of(span *s) {
  return (char *)s + s->bytes;
}

static void join_next(span *hole) {
  if (end_of(hole) == (char *)hole->next) {
    *hole = (span){hole->next->next, hole->bytes + hole->next->bytes};
  }
}

static void add_hole(kr_region *region, span *hole, int64_t bytes) {
  span *before = NULL;
  span **link = &region->holes;
  for (; *link && (uintptr_t)*link < (uintptr_t)hole; link = &before->next) {
    before = *link;
  }
  *hole = (span){*link, bytes};
  *link = hole;
  join_next(hole);
  if (before) {
    join_next(before);
  }
}

/* From the start of the lowest hole that is large enough, or from the end of the highest. */
static void *take_from_hole(kr_region *region, int64_t bytes, bool is_lasting) {
  span **link = NULL;
  for (span **at = &region->holes; *at && !(link && is_lasting); at = &(*at)->next) {
    link = (*at)->bytes >= bytes ? at : link;
  }
  span *hole = link ? *link : NULL;
  if (hole && hole->bytes == bytes) {
    *link = hole->next;
  } else if (hole && is_lasting) {
    *link = (span *)((char *)hole + bytes);
    **link = (span){hole->next, hole->bytes - bytes};
  } else if (hole) {
    hole->bytes -= bytes;
    return end_of(hole);
  }
  return hole;
}

/* All but the page on which a hole's span would lie. */
static void return_pages(span *hole, int64_t bytes) {
  const int64_t page = getpagesize();
  const int64_t least_bytes = 1 << 20; /* less is not worth splitting a huge page */
  char *first = (char *)(hole + 1) + -(uintptr_t)(hole + 1) % (uintptr_t)page;
  if (bytes >= least_bytes) {
    (void)madvise(first, (size_t)(((char *)hole + bytes - first) / page * page), MADV_DONTNEED);
  }
}

void kr_region_trim(kr_region *region) {
  for (span *hole = region->holes; hole; hole = hole->next) {
    return_pages(hole, hole->bytes);
  }
}

/* The first segment should be enough, so later ones are a quarter of its size. A large one is
   mapped afresh, while the pages that the analysis has freed would lie idle in the process's heap.
   malloc_trim returns those to the system. */
static void add_segment(kr_region *region, int64_t least_bytes) {
  const int64_t large = 128 << 20;
  const int64_t bytes = in_lines(kr_max(least_bytes, region->next_bytes));
  if (bytes >= large && !region->segments) {
    (void)malloc_trim(0);
  }
  span *segment = malloc((size_t)bytes + sizeof(span) + LINE);
  if (segment) {
    kr_prefer_huge_pages(segment, (double)bytes);
    kr_region_trim(region);
    __atomic_store_n(&region->has_overflowed, region->segments != NULL, __ATOMIC_RELAXED);
    region->next_bytes /= region->segments ? 1 : 4;
    *segment = (span){region->segments, bytes};
    region->segments = segment;
    char *start = (char *)(segment + 1);
    add_hole(region, (span *)(start + -(uintptr_t)start % LINE), bytes);
  }
}

static void *take(kr_region *region, int64_t bytes, bool is_lasting) {
  if (bytes < KR_REGION_BLOCK) {
    return malloc((size_t)kr_max(bytes, 1));
  }
  pthread_mutex_lock(&region->lock);
  void *data = take_from_hole(region, in_lines(bytes), is_lasting);
  if (!data) {
    add_segment(region, bytes);
    data = take_from_hole(region, in_lines(bytes), is_lasting);
  }
  pthread_mutex_unlock(&region->lock);
  return data;
}

void *kr_region_take(kr_region *region, int64_t bytes) {
  return take(region, bytes, true);
}

void *kr_region_reserve(kr_region *region, kr_region_block *block, int64_t bytes) {
  if (bytes > block->bytes || !block->data) {
    const int64_t grown = kr_max(bytes, block->bytes + block->bytes / 2);
    kr_region_give(region, block);
    *block = (kr_region_block){take(region, grown, false), grown};
  }
  return block->data;
}

void kr_region_give_start(kr_region *region, kr_region_block *block, int64_t bytes) {
  if (kr_min(bytes, block->bytes - bytes) >= KR_REGION_BLOCK) {
    kr_region_block start = {block->data, bytes};
    *block = (kr_region_block){(char *)block->data + bytes, block->bytes - bytes};
    kr_region_give(region, &start);
  }
}

void kr_region_give(kr_region *region, kr_region_block *block) {
  if (block->bytes < KR_REGION_BLOCK || !block->data) {
    free(block->data);
  } else {
    if (__atomic_load_n(&region->has_overflowed, __ATOMIC_RELAXED)) {
      return_pages(block->data, block->bytes);
    }
    pthread_mutex_lock(&region->lock);
    add_hole(region, block->data, in_lines(block->bytes));
    pthread_mutex_unlock(&region->lock);
  }
  *block = (kr_region_block){NULL, 0};
}

void kr_region_end(kr_region *region) {
  while (region->segments) {
    span *segment = region->segments;
    region->segments = segment->next;
    free(segment);
  }
  region->holes = NULL;
}
