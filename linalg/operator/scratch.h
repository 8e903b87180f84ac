/* Memory that an operator keeps for its applications, so that they allocate nothing. Threads that
   share the null context may find it taken, and then get some of their own. */
#ifndef KRAIT_LINALG_OPERATOR_SCRATCH_H
#define KRAIT_LINALG_OPERATOR_SCRATCH_H

#include "linalg/operator/operator.h"

/* It starts zeroed, and grows to the most that was asked for. Its block is the pool's. */
typedef struct kr_scratch {
  kr_block block;
  atomic_flag is_taken;
  bool is_everywhere; /* all ranks have got theirs */
} kr_scratch;

typedef struct kr_scratch_lease {
  kr_block block;
  kr_scratch *room; /* null if the block is the stay's own */
} kr_scratch_lease;

/* Rounded up to what a GPU's loads like, for vectors that follow one another in a room. */
static inline int64_t kr_aligned_bytes(int64_t bytes) {
  const int64_t alignment = 256;
  return alignment * kr_divide_up(bytes, alignment);
}

kr_status kr_scratch_acquire(kr_context *context, kr_scratch *room, int64_t bytes,
                             kr_scratch_lease *out);

/* For an operator that may communicate, and then always asks for the same bytes. A rank that went
   without its room would leave its neighbours waiting, so the first stay begins with a round. Even
   a rank with no rows gets an address, since a null vector stands for one that is absent. */
kr_status kr_scratch_acquire_for(const kr_operator *op, kr_scratch *room, int64_t bytes,
                                 kr_scratch_lease *out);

/* Ends a stay that began well, and passes `status` on. */
kr_status kr_scratch_release(kr_context *context, const kr_scratch_lease *lease, kr_status status);

#endif
