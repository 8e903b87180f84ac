/* Collective operations for a context whose vectors are distributed over MPI ranks. With any other
   context, or with null, they do what a single rank would.

   All ranks run the same code and branch on the same sums. Only a failure can make them diverge,
   and three rules keep that from becoming a deadlock:

   1. Every collective begins with a *status all-reduce*, which has a fixed size and carries a few
      sums and a count of the ranks that have failed. A rank that returns early, to any enclosing
      kr_sync_status, therefore matches the others' next all-reduce, and all get its failure.
   2. SpMV is the exception: neighbours wait for each other in its halo exchange. Between an
      all-reduce and an SpMV nothing may return early; a failure is deferred to the next all-reduce.
   3. Once a failure is known to all, nothing more is sent until the outermost call has ended. */
#ifndef KRAIT_KERNELS_RUNTIME_COLLECTIVES_H
#define KRAIT_KERNELS_RUNTIME_COLLECTIVES_H

#include "kernels/base/error.h"
#include "kernels/runtime/context.h"
#include "kernels/runtime/transport.h"

/* A stop flag, OR-reduced with every status all-reduce. */
typedef struct kr_stop_flag {
  bool is_set_locally, is_set_anywhere;
} kr_stop_flag;

typedef struct kr_ranks {
  kr_membership self;
  int depth;               /* of the public calls that are in progress */
  int outer_threads;       /* the default from before those */
  int local_depth;         /* while it is positive, the context acts as one rank */
  kr_stop_flag *stop_flag; /* may be null */

  kr_saved_error failure; /* this rank's or, if `is_known`, the one that all ranks share */
  bool is_known;
} kr_ranks;

/* Makes the context one of `self`'s ranks, which then owns the link. `status` is that of making the
   context. After a failure on any rank, all fail and close their links. */
kr_status kr_ranks_join(const kr_membership *self, kr_status status, kr_context *context);
void kr_ranks_destroy(kr_ranks *ranks);

/* Null if the context acts as a single rank. */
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

/* Bracket a collective public call, in which work on the default context takes only the rank's
   threads. kr_leave returns `status`. */
void kr_enter(kr_context *context);
kr_status kr_leave(kr_context *context, kr_status status);

/* Attaches a stop flag to the all-reduces, and returns the previous one. Either may be null. */
kr_stop_flag *kr_set_stop_flag(kr_context *context, kr_stop_flag *stop_flag);

/* A status all-reduce. All ranks get the status and message of the lowest rank that failed. */
kr_status kr_sync_status(kr_context *context, kr_status status);

static inline kr_status kr_sync_and_leave(kr_context *context, kr_status status) {
  return kr_leave(context, kr_sync_status(context, status));
}

/* Keeps a failure for the next status all-reduce, and returns KR_OK in its place. */
kr_status kr_defer(kr_context *context, kr_status status);

/* KR_BACKEND with its failure deferred, as rule 2 requires. */
#define KR_BACKEND_DEFERRED(context, ...) kr_defer(context, KR_BACKEND(context, __VA_ARGS__))

/* The failure that all ranks have learned of, or KR_OK. */
kr_status kr_global_failure(const kr_context *context);

/* Clears that failure, so that all ranks can continue. A status all-reduce must have preceded the
   work that failed, so that no rank has returned from further out. */
void kr_clear_status(kr_context *context);

/* Evaluates `call` on this rank alone, with no communication, and has its status. */
#define KR_RANK_LOCAL(context, call)                  \
  __extension__({                                     \
    kr_ranks *const ranks_ = kr_local_begin(context); \
    const kr_status local_status_ = (call);           \
    kr_local_end(ranks_);                             \
    local_status_;                                    \
  })
kr_ranks *kr_local_begin(const kr_context *context);
void kr_local_end(kr_ranks *ranks);

/* Sums `bytes` of doubles over the ranks, in place. Every inner product of a host-driven method
   passes through here. Up to KR_ALLREDUCE_SUMS doubles take one all-reduce, and more take two. */
enum { KR_ALLREDUCE_SUMS = 14 };
kr_status kr_allreduce_sum(kr_context *context, void *sums, size_t bytes);

/* Any number of sums in one all-reduce, which counts the failures in a further double after them.
   It cannot match a status all-reduce, so rule 2 applies before it. */
kr_status kr_allreduce_after_spmv(kr_context *context, double *sums, int count);

typedef struct kr_allreduce_buffer {
  struct {
    double failures, stop_flags, sums[KR_ALLREDUCE_SUMS];
  } payload;
  kr_mpi_request mpi_request;
} kr_allreduce_buffer;

/* A non-blocking status all-reduce. It cannot match a blocking one, so rule 2 applies before and
   during it. kr_iallreduce_wait must follow, and takes the status of the overlapped work. */
kr_status kr_iallreduce(kr_context *context, kr_allreduce_buffer *buffer);
kr_status kr_iallreduce_wait(kr_context *context, kr_allreduce_buffer *buffer, kr_status status);

/* These begin with a status all-reduce. */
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
kr_status kr_allreduce_maxloc(kr_context *context, double value, int *rank);

/* The exclusive prefix sums of the ranks' counts, followed by the total. */
kr_status kr_allgather_offsets(kr_context *context, int64_t own_count, int64_t *starts);

#endif
