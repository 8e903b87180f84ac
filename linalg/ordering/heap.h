/* A binary min-heap. The caller allocates enough `items`. */
#ifndef KRAIT_LINALG_ORDERING_HEAP_H
#define KRAIT_LINALG_ORDERING_HEAP_H
#include <stdint.h>

typedef struct kr_heap_item {
  double key;
  int32_t index;
} kr_heap_item;

typedef struct kr_heap {
  kr_heap_item *items;
  int64_t count;
} kr_heap;

static inline void kr_heap_push(kr_heap *heap, double key, int32_t index) {
  int64_t at = heap->count++;
  for (; at > 0 && heap->items[(at - 1) / 2].key > key; at = (at - 1) / 2) {
    heap->items[at] = heap->items[(at - 1) / 2];
  }
  heap->items[at] = (kr_heap_item){key, index};
}

static inline kr_heap_item kr_heap_pop(kr_heap *heap) {
  kr_heap_item *items = heap->items;
  const kr_heap_item least = items[0];
  const kr_heap_item last = items[--heap->count];
  int64_t at = 0;
  for (int64_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
    child += child + 1 < heap->count && items[child + 1].key < items[child].key;
    if (items[child].key >= last.key) {
      break;
    }
    items[at] = items[child];
  }
  items[at] = last;
  return least;
}

#endif
