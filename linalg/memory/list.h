/* A growable array on the host. A zeroed list is empty; destroy a list with free(items). */
#ifndef KRAIT_LINALG_MEMORY_LIST_H
#define KRAIT_LINALG_MEMORY_LIST_H

#include <string.h>

#include "kernels/base/error.h"
#include "kernels/runtime/memory.h"

typedef struct kr_list {
  void *items;
  int64_t count, capacity;
} kr_list;

/* Appends `count` items of `size` bytes. */
static inline kr_status kr_list_append(kr_list *list, const void *items, int64_t count,
                                       size_t size) {
  if (count == 0) {
    return KR_OK;
  }
  if (list->count + count > list->capacity) {
    const int64_t capacity = kr_max(2 * list->capacity, list->count + count);
    KR_TRY(kr_host_resize(capacity, size, &list->items));
    list->capacity = capacity;
  }
  memcpy((char *)list->items + (size_t)list->count * size, items, (size_t)count * size);
  list->count += count;
  return KR_OK;
}

#endif
