/* Host memory for set-up work. An arena's blocks end together, and arenas share a budget. */
#ifndef KRAIT_LINALG_MEMORY_ARENA_H
#define KRAIT_LINALG_MEMORY_ARENA_H

#include "kernels/base/error.h"
#include "kernels/runtime/context.h"

typedef struct kr_budget {
  kr_context *context; /* whose threads may help */
  double limit;        /* in bytes, or 0 for none */
  double used;
  bool has_refused;    /* the last failure was for the limit's sake */
  bool has_gone_short; /* something was done without, since the machine had no memory for it */
} kr_budget;

/* For a failure that the caller goes on from. Returns whether the call succeeded. */
static inline bool kr_budget_note(kr_budget *budget, kr_status status) {
  budget->has_gone_short |= status == KR_OUT_OF_MEMORY && !budget->has_refused;
  budget->has_refused = false;
  return status == KR_OK;
}

typedef struct kr_arena {
  kr_budget *budget;
  struct kr_arena_block *first;
  double charged; /* for memory elsewhere */
} kr_arena;

/* Gives `*data`, which is null or the arena's, room for `count` elements. A new block is zeroed;
   what is added to an old one is not. After a failure `*data` is as it was. */
kr_status kr_arena_resize(kr_arena *arena, int64_t count, size_t size, void **data);

/* Sets `pointer` to a new block. */
#define KR_ARENA_ALLOC(arena, pointer, count) \
  ((pointer) = NULL, kr_arena_resize(arena, count, sizeof *(pointer), (void **)&(pointer)))

/* The same for indices, which all start as -1. */
kr_status kr_arena_indices(kr_arena *arena, int64_t count, int32_t **out);

/* Counts memory that is held elsewhere against the budget, until the arena ends. */
kr_status kr_arena_charge(kr_arena *arena, double bytes);

/* Ends one block early. It may be null. */
void kr_arena_drop(kr_arena *arena, void *data);

/* Ends all its blocks, and leaves it ready for more. */
void kr_arena_end(kr_arena *arena);

/* Declares an arena that ends with the enclosing block. */
#define KR_SCOPED_ARENA(name, shared_budget) \
  __attribute__((cleanup(kr_arena_end))) kr_arena name = {.budget = (shared_budget)}

#endif
