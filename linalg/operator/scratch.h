/* Scratch memory that an operator keeps, so that applying it allocates nothing. If threads share
   the null context, one that finds it in use gets a temporary block. */
#ifndef KRAIT_LINALG_OPERATOR_SCRATCH_H
#define KRAIT_LINALG_OPERATOR_SCRATCH_H

#include "linalg/operator/operator.h"

/* Starts zeroed, and grows to the largest request. The block comes from the context's pool. */
typedef struct kr_scratch {
  kr_block block;
  atomic_flag is_taken;
  bool is_on_all_ranks; /* every rank's allocation has succeeded */
} kr_scratch;

typedef struct kr_scratch_lease {
  kr_block block;
  kr_scratch *scratch; /* null if the block is a temporary one */
} kr_scratch_lease;

/* Rounds up to the alignment that suits a GPU's loads, for vectors that share one block. */
static inline int64_t kr_aligned_bytes(int64_t bytes) {
  const int64_t alignment = 256;
  return alignment * kr_divide_up(bytes, alignment);
}

kr_status kr_scratch_acquire(kr_context *context, kr_scratch *scratch, int64_t bytes,
                             kr_scratch_lease *out);

/* For an operator that may communicate, which must then always ask for the same size. The first
   call all-reduces the allocation's status, so that one rank's failure cannot hang the halo
   exchange. Even a rank with no rows gets an address, since a null vector means an absent one. */
kr_status kr_scratch_acquire_for(const kr_operator *op, kr_scratch *scratch, int64_t bytes,
                                 kr_scratch_lease *out);

/* Ends a lease that was acquired successfully, and returns `status`. */
kr_status kr_scratch_release(kr_context *context, const kr_scratch_lease *lease, kr_status status);

#endif
