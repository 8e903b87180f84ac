#include "tests/support/slow_allocator.h"

#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

void *allocate_slowly(void *is_slow, size_t bytes, void *stream) {
  if (*(bool *)is_slow) {
    *(bool *)is_slow = false;
    nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
  }
  return aligned_alloc(256, (bytes / 256 + 1) * 256);
}

void release_plainly(void *user, void *data, void *stream) {
  free(data);
}
