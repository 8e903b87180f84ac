/* Only advice, for host memory that is about to be filled: touching fresh pages takes long. */
#ifndef KRAIT_KERNELS_BASE_HUGE_PAGES_H
#define KRAIT_KERNELS_BASE_HUGE_PAGES_H

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static inline void kr_prefer_huge_pages(void *data, double bytes) {
  const double two_huge_pages = 4 << 20;
  const size_t into_page = (uintptr_t)data % (size_t)getpagesize();
  if (bytes >= two_huge_pages) {
    (void)madvise((char *)data - into_page, into_page + (size_t)bytes, MADV_HUGEPAGE);
  }
}

#endif
