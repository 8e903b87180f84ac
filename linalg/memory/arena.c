#include "linalg/memory/arena.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"

/* The header that precedes each block's data, or that stands for a device's block. */
typedef struct __attribute__((aligned(16))) kr_arena_block {
  struct kr_arena_block *next, **link; /* `link` is the pointer that points to this block */
  double bytes;
  void *on_device;
} block;

kr_status kr_check_interrupt(const kr_budget *budget) {
  return kr_is_interrupted(&(kr_tasks){1, budget->interrupt})
             ? KR_FAIL(KR_NOT_SOLVED, "the monitor stopped the set-up")
             : KR_OK;
}

static kr_status check_budget(kr_budget *budget, double bytes) {
  KR_TRY(kr_check_interrupt(budget));
  if (budget->limit > 0 && bytes > 0 && budget->used + bytes > budget->limit) {
    budget->hit_limit = true;
    return KR_FAIL(KR_OUT_OF_MEMORY,
                   "it would take more than the memory_limit of %.3g MB; allow more, or use "
                   "precond=auto, which finds one that fits",
                   budget->limit / 1e6);
  }
  return KR_OK;
}

static void link_block(kr_arena *arena, block *b, double bytes) {
  *b->link = b;
  if (b->next) {
    b->next->link = &b->next;
  }
  arena->budget->used += bytes - b->bytes;
  b->bytes = bytes;
}

static kr_status allocate_on_device(kr_arena *arena, int64_t count, size_t size, void **data) {
  block *b = NULL;
  KR_TRY(check_budget(arena->budget, (double)count * (double)size));
  KR_TRY(kr_host_allocate(1, sizeof *b, (void **)&b));
  *b = (block){arena->first, .link = &arena->first};
  link_block(arena, b, 0);
  KR_TRY(kr_allocate(arena->device, kr_max(count, 1), size, data)); /* null would mean absent */
  b->on_device = *data;
  link_block(arena, b, (double)count * (double)size);
  return KR_OK;
}

kr_status kr_arena_resize_on_host(kr_arena *arena, int64_t count, size_t size, void **data) {
  block *b = *data ? (block *)*data - 1 : NULL;
  const double bytes = (double)count * (double)size;
  const int64_t with_header = count + kr_divide_up(sizeof *b, (int64_t)size);
  KR_TRY(check_budget(arena->budget, bytes - (b ? b->bytes : 0)));
  if (b) {
    KR_TRY(kr_host_resize(with_header, size, (void **)&b));
  } else {
    KR_TRY(kr_host_allocate(with_header, size, (void **)&b));
    *b = (block){arena->first, .link = &arena->first};
  }
  kr_prefer_huge_pages(b, bytes);
  link_block(arena, b, bytes);
  *data = b + 1;
  return KR_OK;
}

kr_status kr_arena_resize(kr_arena *arena, int64_t count, size_t size, void **data) {
  return (arena->device ? allocate_on_device : kr_arena_resize_on_host)(arena, count, size, data);
}

kr_status kr_arena_indices(kr_arena *arena, int64_t count, int32_t **out) {
  KR_TRY(KR_ARENA_ALLOC(arena, *out, count));
  memset(*out, -1, (size_t)count * sizeof **out);
  return KR_OK;
}

kr_status kr_arena_charge(kr_arena *arena, double bytes) {
  KR_TRY(check_budget(arena->budget, bytes));
  arena->budget->used += bytes;
  arena->charged += bytes;
  return KR_OK;
}

static block *block_of(const kr_arena *arena, void *data) {
  block *b = arena->device ? arena->first : (block *)data - 1;
  while (arena->device && b->on_device != data) {
    b = b->next;
  }
  return b;
}

static void free_block(kr_arena *arena, block *b) {
  *b->link = b->next;
  if (b->next) {
    b->next->link = b->link;
  }
  arena->budget->used -= b->bytes;
  kr_release(arena->device, b->on_device);
  free(b);
}

void kr_arena_drop(kr_arena *arena, void *data) {
  if (data) {
    free_block(arena, block_of(arena, data));
  }
}

void kr_arena_hand_over(kr_arena *arena, void *data, kr_arena *payer) {
  if (!data) {
    return;
  }
  block *b = block_of(arena, data);
  if (payer) {
    payer->budget->used += b->bytes;
    payer->charged += b->bytes;
  }
  b->on_device = NULL;
  free_block(arena, b);
}

void kr_arena_end(kr_arena *arena) {
  for (block *next = arena->first; next;) {
    block *b = next;
    next = b->next;
    arena->budget->used -= b->bytes;
    kr_release(arena->device, b->on_device);
    free(b);
  }
  arena->budget->used -= arena->charged;
  *arena = (kr_arena){arena->budget, .device = arena->device};
}
