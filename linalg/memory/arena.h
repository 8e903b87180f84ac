/* Memory for set-up, on the host or on a device. An arena's blocks are freed together, and arenas
 * share a budget. */
#ifndef KRAIT_LINALG_MEMORY_ARENA_H
#define KRAIT_LINALG_MEMORY_ARENA_H

#include "kernels/base/error.h"
#include "kernels/runtime/context.h"

typedef struct kr_budget {
  kr_context *context; /* whose threads set-up may use */
  double limit;        /* in bytes, or 0 for none */
  double used;
  bool hit_limit;          /* the last allocation failed because of `limit` */
  bool ran_out_of_memory;  /* optional work was skipped because the system ran out of memory */
  kr_interrupt *interrupt; /* may be null */
} kr_budget;

/* KR_NOT_SOLVED if the set-up is to stop. Every allocation from an arena checks this, so only a
   long loop that allocates nothing needs to. */
kr_status kr_check_interrupt(const kr_budget *budget);

/* For work on so many elements. */
static inline kr_tasks kr_setup_tasks(const kr_budget *budget, int64_t work) {
  return (kr_tasks){kr_host_threads(budget->context, work), budget->interrupt};
}

/* Records the status of an optional step, which may fail. Returns whether the step succeeded. */
static inline bool kr_budget_note(kr_budget *budget, kr_status status) {
  budget->ran_out_of_memory |= status == KR_OUT_OF_MEMORY && !budget->hit_limit;
  budget->hit_limit = false;
  return status == KR_OK;
}

typedef struct kr_arena {
  kr_budget *budget;
  kr_context *device; /* in whose memory the blocks are; null for the host's own */
  struct kr_arena_block *first;
  double charged; /* bytes counted by kr_arena_charge */
} kr_arena;

/* Resizes `*data`, which is null or a block of this arena, to `count` elements. A new block is
   zeroed, but the extension of an old block is not. A failure leaves `*data` unchanged.
   A device's blocks must be new, and their contents are undefined. */
kr_status kr_arena_resize(kr_arena *arena, int64_t count, size_t size, void **data);

/* Sets `pointer` to a new block. */
#define KR_ARENA_ALLOC(arena, pointer, count) \
  ((pointer) = NULL, kr_arena_resize(arena, count, sizeof *(pointer), (void **)&(pointer)))

/* The same on the host, whatever the arena's device. Such a block of a device's arena cannot be
   dropped early. */
kr_status kr_arena_resize_on_host(kr_arena *arena, int64_t count, size_t size, void **data);
#define KR_ARENA_ALLOC_ON_HOST(arena, pointer, count) \
  ((pointer) = NULL, kr_arena_resize_on_host(arena, count, sizeof *(pointer), (void **)&(pointer)))

/* Allocates `count` indices, all set to -1. */
kr_status kr_arena_indices(kr_arena *arena, int64_t count, int32_t **out);

/* Counts memory that is held elsewhere against the budget, until the arena ends. */
kr_status kr_arena_charge(kr_arena *arena, double bytes);

/* Frees one block early. `data` may be null. */
void kr_arena_drop(kr_arena *arena, void *data);

/* Gives up a device's block to an owner that will call kr_release, and charges `payer` for it
   instead, unless that is null. */
void kr_arena_hand_over(kr_arena *arena, void *data, kr_arena *payer);

/* Frees all blocks. The arena can then be reused. */
void kr_arena_end(kr_arena *arena);

/* Declares an arena that is freed at the end of the enclosing scope. */
#define KR_SCOPED_ARENA(name, shared_budget) \
  __attribute__((cleanup(kr_arena_end))) kr_arena name = {.budget = (shared_budget)}

#define KR_SCOPED_DEVICE_ARENA(name, shared_budget, context) \
  __attribute__((cleanup(kr_arena_end))) kr_arena name = {(shared_budget), .device = (context)}

/* The same, with the budget and the device of another. */
#define KR_SCOPED_ARENA_LIKE(name, other) \
  KR_SCOPED_DEVICE_ARENA(name, (other)->budget, (other)->device)

/* Calls an entry of the back end that can work on the arena's blocks. */
#define KR_ON_ARENA(arena, entry, ...)                                                       \
  (kr_context_resolve((arena)->device)                                                       \
       ->backend->entry(                                                                     \
           &kr_context_resolve((arena)->device ? (arena)->device : (arena)->budget->context) \
                ->device,                                                                    \
           __VA_ARGS__))

#endif
