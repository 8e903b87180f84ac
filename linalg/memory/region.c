#include "linalg/memory/region.h"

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

static void *take_first_fit(kr_region *region, int64_t bytes) {
  span **link = &region->holes;
  while (*link && (*link)->bytes < bytes) {
    link = &(*link)->next;
  }
  span *hole = *link;
  if (hole && hole->bytes > bytes) {
    *link = (span *)((char *)hole + bytes);
    **link = (span){hole->next, hole->bytes - bytes};
  } else if (hole) {
    *link = hole->next;
  }
  return hole;
}

/* The first segment should be enough, so later ones are a quarter of its size. */
static void add_segment(kr_region *region, int64_t least_bytes) {
  const int64_t bytes = in_lines(kr_max(least_bytes, region->next_bytes));
  span *segment = malloc((size_t)bytes + sizeof(span) + LINE);
  if (segment) {
    kr_prefer_huge_pages(segment, (double)bytes);
    region->next_bytes /= region->segments ? 1 : 4;
    *segment = (span){region->segments, bytes};
    region->segments = segment;
    char *start = (char *)(segment + 1);
    add_hole(region, (span *)(start + -(uintptr_t)start % LINE), bytes);
  }
}

void *kr_region_take(kr_region *region, int64_t bytes) {
  if (bytes < KR_REGION_BLOCK) {
    return malloc((size_t)kr_max(bytes, 1));
  }
  pthread_mutex_lock(&region->lock);
  void *data = take_first_fit(region, in_lines(bytes));
  if (!data) {
    add_segment(region, bytes);
    data = take_first_fit(region, in_lines(bytes));
  }
  pthread_mutex_unlock(&region->lock);
  return data;
}

void kr_region_give(kr_region *region, void *data, int64_t bytes) {
  if (bytes < KR_REGION_BLOCK || !data) {
    free(data);
    return;
  }
  pthread_mutex_lock(&region->lock);
  add_hole(region, data, in_lines(bytes));
  pthread_mutex_unlock(&region->lock);
}

void kr_region_trim(kr_region *region) {
  const int64_t page = getpagesize();
  const int64_t least_bytes = 1 << 20; /* less is not worth splitting a huge page */
  for (span *hole = region->holes; hole; hole = hole->next) {
    char *first = (char *)(hole + 1) + -(uintptr_t)(hole + 1) % (uintptr_t)page;
    if (hole->bytes >= least_bytes) {
      (void)madvise(first, (size_t)((end_of(hole) - first) / page * page), MADV_DONTNEED);
    }
  }
}

void kr_region_end(kr_region *region) {
  while (region->segments) {
    span *segment = region->segments;
    region->segments = segment->next;
    free(segment);
  }
  region->holes = NULL;
}
