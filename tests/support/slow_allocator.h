/* An allocator for kr_context_set_allocator. While the bool at `is_slow` is set, its next call
   clears that and outlasts the time before the first call of a monitor. */
#ifndef KRAIT_TESTS_SUPPORT_SLOW_ALLOCATOR_H
#define KRAIT_TESTS_SUPPORT_SLOW_ALLOCATOR_H

#include <stddef.h>

void *allocate_slowly(void *is_slow, size_t bytes, void *stream);
void release_plainly(void *user, void *data, void *stream);

#endif
