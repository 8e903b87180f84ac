/* A context whose vectors are spread over several ranks. With any other context, or with null, the
   functions here do what one rank would.

   All ranks run the same code and decide by the same sums, so they stay in step. Only a failure can
   part them, and three rules keep that from becoming a hang:

   1. Whatever ranks do together begins with a *round*: one all-reduce of a fixed size, which
      carries a few sums and counts the ranks that have failed. So a rank that returns early, to any
      kr_agree further out, meets the others in their next round, and all get its failure.
   2. A product is the exception, since neighbours wait for each other in it. So between a round and
      a product nothing may return early: it defers its failure to the next round, and goes on.
   3. Once a failure is known to all, nothing more is sent until the outermost call has ended. */
#ifndef KRAIT_KERNELS_RUNTIME_COLLECTIVES_H
#define KRAIT_KERNELS_RUNTIME_COLLECTIVES_H

#include "kernels/base/error.h"
#include "kernels/runtime/context.h"
#include "kernels/runtime/transport.h"

/* A wish of some ranks, which rounds bring to all. */
typedef struct kr_vote {
  bool is_own, is_anyones;
} kr_vote;

typedef struct kr_ranks {
  kr_membership self;
  int depth;     /* of the public calls that are in progress */
  int solitude;  /* while it is positive, the context acts as one rank */
  kr_vote *vote; /* may be null */

  kr_saved_error failure; /* this rank's, or if `is_known` everyone's */
  bool is_known;
} kr_ranks;

/* Makes the context one of `self`'s ranks, which then owns the link. `status` is that of making the
   context. After a failure on any rank, all fail and close their links. */
kr_status kr_ranks_join(const kr_membership *self, kr_status status, kr_context *context);
void kr_ranks_destroy(kr_ranks *ranks);

/* Null if it acts as one rank. */
static inline kr_ranks *kr_ranks_of(const kr_context *context) {
  return context && context->ranks && context->ranks->solitude == 0 ? context->ranks : NULL;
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
kr_vote *kr_put_to_vote(kr_context *context, kr_vote *vote);

/* A round. It gives every rank the status and the message of the first that has failed. */
kr_status kr_agree(kr_context *context, kr_status status);

static inline kr_status kr_agree_and_leave(kr_context *context, kr_status status) {
  return kr_leave(context, kr_agree(context, status));
}

/* Keeps a failure for the next round, and returns KR_OK in its place. */
kr_status kr_defer(kr_context *context, kr_status status);

/* KR_RUN for the work between products. */
#define KR_STEP(context, ...) kr_defer(context, KR_RUN(context, __VA_ARGS__))

/* The failure that is known to all, if there is one. */
kr_status kr_known_failure(const kr_context *context);

/* Lets all ranks go on from that failure. A round must have come before the work that failed, so
   that no rank has returned from further out. */
void kr_forgive(kr_context *context);

/* Has the status of `call`, which this rank makes by itself. */
#define KR_ALONE(context, call)                    \
  __extension__({                                  \
    kr_ranks *const apart_ = kr_withdraw(context); \
    const kr_status alone_status_ = (call);        \
    kr_return(apart_);                             \
    alone_status_;                                 \
  })
kr_ranks *kr_withdraw(const kr_context *context);
void kr_return(kr_ranks *ranks);

/* Every inner product of a loop that the host drives passes through here, on its way from the back
   end to a method. `sums` is `bytes` of doubles. Up to KR_ROUND_SUMS of them take one all-reduce.
 */
enum { KR_ROUND_SUMS = 14 };
kr_status kr_finish_sums(kr_context *context, void *sums, size_t bytes);

typedef struct kr_round {
  struct {
    double failures, votes, sums[KR_ROUND_SUMS];
  } load;
  kr_ticket ticket;
} kr_round;

/* A round in two halves, with work between them. It matches no other, so it needs rule 2 on both
   sides. The second half must follow, and takes the status of that work. */
kr_status kr_round_start(kr_context *context, kr_round *round);
kr_status kr_round_finish(kr_context *context, kr_round *round, kr_status status);

/* These begin with a round. */
kr_status kr_on_any(kr_context *context, bool *holds);
kr_status kr_on_all(kr_context *context, bool *holds);
kr_status kr_largest(kr_context *context, double *values, int count);
kr_status kr_tell_all(kr_context *context, int root, void *data, size_t bytes);

/* Refuses any of up to KR_MOST_FACTS that is not the same on all ranks. */
enum { KR_MOST_FACTS = 32 };
typedef struct kr_fact {
  const char *name;
  double value;
} kr_fact;
kr_status kr_require_alike(kr_context *context, const kr_fact *facts, int count);

/* The first rank with the largest value. */
kr_status kr_rank_with_most(kr_context *context, double value, int *rank);

/* Where the share of each rank starts, and then where the last ends. */
kr_status kr_collect_starts(kr_context *context, int64_t share, int64_t *starts);

#endif
