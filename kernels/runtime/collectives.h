/* A context whose vectors are spread over several ranks. With any other context, or with null, the
   functions here do what one rank would.

   All ranks run the same code and decide by the same sums, so they stay in step. Only a failure can
   part them, and three rules keep that from becoming a hang:

   1. Whatever ranks do together begins with a *round*: one all-reduce of a fixed size, which
      carries a few sums and counts the ranks that have failed. So a rank that returns early, to any
      kr_sync_status further out, meets the others in their next round, and all get its failure.
   2. A product is the exception, since neighbours wait for each other in it. So between a round and
      a product nothing may return early: it defers its failure to the next round, and goes on.
   3. Once a failure is known to all, nothing more is sent until the outermost call has ended. */
#ifndef KRAIT_KERNELS_RUNTIME_COLLECTIVES_H
#define KRAIT_KERNELS_RUNTIME_COLLECTIVES_H

#include "kernels/base/error.h"
#include "kernels/runtime/context.h"
#include "kernels/runtime/transport.h"

/* A wish of some ranks, which rounds bring to all. */
typedef struct kr_stop_flag {
  bool is_own, is_set_anywhere;
} kr_stop_flag;

typedef struct kr_ranks {
  kr_membership self;
  int depth;               /* of the public calls that are in progress */
  int local_depth;         /* while it is positive, the context acts as one rank */
  kr_stop_flag *stop_flag; /* may be null */

  kr_saved_error failure; /* this rank's, or if `is_known` everyone's */
  bool is_known;
} kr_ranks;

/* Makes the context one of `self`'s ranks, which then owns the link. `status` is that of making the
   context. After a failure on any rank, all fail and close their links. */
kr_status kr_ranks_join(const kr_membership *self, kr_status status, kr_context *context);
void kr_ranks_destroy(kr_ranks *ranks);

/* Null if it acts as one rank. */
static inline kr_ranks *kr_ranks_of(const kr_context *context) {
  return context && context->ranks && context->ranks->local_depth == 0 ? context->ranks : NULL;
}

static inline int kr_rank(const kr_context *context) {
  return kr_ranks_of(context) ? context->ranks->self.rank : 0;
}

static inline int kr_rank_count(const kr_context *context) {
  return kr_ranks_of(context) ? context->ranks->self.count : 1;
}

/* Calls an entry of the transport of a context that has ranks. */
#define KR_TRANSPORT(context, entry, ...) \
  ((context)->ranks->self.transport->entry((context)->ranks->self.link, ##__VA_ARGS__))

/* The two ends of a public call that all ranks make. The second passes `status` on. */
void kr_enter(kr_context *context);
kr_status kr_leave(kr_context *context, kr_status status);

/* Has the rounds carry this vote, and returns the one that they carried. Either may be null. */
kr_stop_flag *kr_set_stop_flag(kr_context *context, kr_stop_flag *stop_flag);

/* A round. It gives every rank the status and the message of the first that has failed. */
kr_status kr_sync_status(kr_context *context, kr_status status);

static inline kr_status kr_sync_and_leave(kr_context *context, kr_status status) {
  return kr_leave(context, kr_sync_status(context, status));
}

/* Keeps a failure for the next round, and returns KR_OK in its place. */
kr_status kr_defer(kr_context *context, kr_status status);

/* KR_BACKEND for the work between products. */
#define KR_BACKEND_DEFERRED(context, ...) kr_defer(context, KR_BACKEND(context, __VA_ARGS__))

/* The failure that is known to all, if there is one. */
kr_status kr_known_failure(const kr_context *context);

/* Lets all ranks go on from that failure. A round must have come before the work that failed, so
   that no rank has returned from further out. */
void kr_clear_status(kr_context *context);

/* Has the status of `call`, which this rank makes by itself. */
#define KR_RANK_LOCAL(context, call)                  \
  __extension__({                                     \
    kr_ranks *const ranks_ = kr_local_begin(context); \
    const kr_status local_status_ = (call);           \
    kr_local_end(ranks_);                             \
    local_status_;                                    \
  })
kr_ranks *kr_local_begin(const kr_context *context);
void kr_local_end(kr_ranks *ranks);

/* Every inner product of a loop that the host drives passes through here, on its way from the back
   end to a method. `sums` is `bytes` of doubles. Up to KR_ALLREDUCE_SUMS of them take one
   all-reduce.
 */
enum { KR_ALLREDUCE_SUMS = 14 };
kr_status kr_allreduce_sum(kr_context *context, void *sums, size_t bytes);

typedef struct kr_allreduce_buffer {
  struct {
    double failures, stop_flags, sums[KR_ALLREDUCE_SUMS];
  } load;
  kr_mpi_request mpi_request;
} kr_allreduce_buffer;

/* A round in two halves, with work between them. It matches no other, so it needs rule 2 on both
   sides. The second half must follow, and takes the status of that work. */
kr_status kr_iallreduce(kr_context *context, kr_allreduce_buffer *buffer);
kr_status kr_iallreduce_wait(kr_context *context, kr_allreduce_buffer *buffer, kr_status status);

/* These begin with a round. */
kr_status kr_allreduce_or(kr_context *context, bool *holds);
kr_status kr_allreduce_and(kr_context *context, bool *holds);
kr_status kr_allreduce_max(kr_context *context, double *values, int count);
kr_status kr_bcast(kr_context *context, int root, void *data, size_t bytes);

/* Refuses any of up to KR_MAX_NAMED_VALUES that is not the same on all ranks. */
enum { KR_MAX_NAMED_VALUES = 32 };
typedef struct kr_named_value {
  const char *name;
  double value;
} kr_named_value;
kr_status kr_check_same_on_ranks(kr_context *context, const kr_named_value *values, int count);

/* The first rank with the largest value. */
kr_status kr_rank_with_most(kr_context *context, double value, int *rank);

/* Where the share of each rank starts, and then where the last ends. */
kr_status kr_allgather_offsets(kr_context *context, int64_t own_count, int64_t *starts);

#endif
