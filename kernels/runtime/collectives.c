#include "kernels/runtime/collectives.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/threads/parallel.h"
#include "kernels/runtime/memory.h"

enum { BUFFER_DOUBLES = KR_ALLREDUCE_SUMS + 2 };

kr_status kr_ranks_join(const kr_membership *self, kr_status status, kr_context *context) {
  kr_ranks *ranks = NULL;
  status = status ? status : kr_host_allocate(1, sizeof *ranks, (void **)&ranks);
  kr_ranks provisional = {.self = *self};
  status = kr_sync_status(&(kr_context){.ranks = &provisional}, status);
  if (status != KR_OK || !ranks || self->count == 1) {
    self->transport->close(self->link);
    free(ranks);
    return status;
  }
  ranks->self = *self;
  context->ranks = ranks;
  context->device.shares_memory = true;
  return KR_OK;
}

void kr_ranks_destroy(kr_ranks *ranks) {
  if (ranks) {
    ranks->self.transport->close(ranks->self.link);
    free(ranks);
  }
}

void kr_enter(kr_context *context) {
  if (kr_ranks_of(context) && context->ranks->depth++ == 0) {
    context->ranks->outer_threads = kr_swap_default_threads(context->device.threads);
  }
}

kr_status kr_leave(kr_context *context, kr_status status) {
  if (kr_ranks_of(context) && --context->ranks->depth == 0) {
    kr_swap_default_threads(context->ranks->outer_threads);
    kr_clear_status(context);
  }
  return status;
}

void kr_clear_status(kr_context *context) {
  if (kr_ranks_of(context)) {
    context->ranks->failure.status = KR_OK;
    context->ranks->is_known = false;
  }
}

kr_stop_flag *kr_set_stop_flag(kr_context *context, kr_stop_flag *stop_flag) {
  kr_ranks *ranks = kr_ranks_of(context);
  kr_stop_flag *old = ranks ? ranks->stop_flag : NULL;
  if (ranks) {
    ranks->stop_flag = stop_flag;
  }
  return old;
}

kr_ranks *kr_local_begin(const kr_context *context) {
  kr_ranks *ranks = kr_ranks_of(context);
  if (ranks) {
    ranks->local_depth++;
  }
  return ranks;
}

void kr_local_end(kr_ranks *ranks) {
  if (ranks) {
    ranks->local_depth--;
  }
}

kr_status kr_global_failure(const kr_context *context) {
  const kr_ranks *ranks = kr_ranks_of(context);
  return ranks && ranks->is_known ? kr_restore_error(&ranks->failure) : KR_OK;
}

static void keep_first_failure(kr_ranks *ranks, kr_status status) {
  if (status != KR_OK && ranks->failure.status == KR_OK) {
    kr_save_error(status, &ranks->failure);
  }
}

kr_status kr_defer(kr_context *context, kr_status status) {
  kr_ranks *ranks = kr_ranks_of(context);
  if (!ranks || ranks->depth == 0 || ranks->is_known) {
    return status;
  }
  keep_first_failure(ranks, status);
  return KR_OK;
}

/* Gives all ranks the failure of the lowest rank that failed. The message names that rank, unless
   all have failed or a callback wrote it. */
static kr_status broadcast_failure(kr_context *context, double failures) {
  kr_ranks *ranks = context->ranks;
  double negated_rank = ranks->failure.status != KR_OK ? -(double)ranks->self.rank : -INFINITY;
  KR_TRY(KR_TRANSPORT(context, allreduce, KR_ALLREDUCE_MAX, &negated_rank, 1));
  const int first = (int)-negated_rank;
  KR_TRY(KR_TRANSPORT(context, broadcast, first, &ranks->failure, sizeof ranks->failure));
  if (failures < ranks->self.count && !ranks->failure.from_callback) {
    kr_record_error("rank %d: %s", first, ranks->failure.message);
    kr_save_error(ranks->failure.status, &ranks->failure);
  }
  ranks->is_known = true;
  return kr_global_failure(context);
}

static void pack_status(const kr_ranks *ranks, kr_allreduce_buffer *buffer) {
  buffer->payload.failures = ranks->failure.status != KR_OK;
  buffer->payload.stop_flags = ranks->stop_flag && ranks->stop_flag->is_set_locally;
}

static kr_status unpack_status(kr_context *context, const kr_allreduce_buffer *buffer) {
  if (buffer->payload.stop_flags > 0 && context->ranks->stop_flag) {
    context->ranks->stop_flag->is_set_anywhere = true;
  }
  return buffer->payload.failures > 0 ? broadcast_failure(context, buffer->payload.failures)
                                      : KR_OK;
}

static kr_status allreduce_with_status(kr_context *context, kr_allreduce_buffer *buffer) {
  KR_TRY(kr_global_failure(context));
  pack_status(context->ranks, buffer);
  KR_TRY(KR_TRANSPORT(context, allreduce, KR_ALLREDUCE_SUM, (double *)&buffer->payload,
                      BUFFER_DOUBLES));
  return unpack_status(context, buffer);
}

kr_status kr_sync_status(kr_context *context, kr_status status) {
  if (!kr_ranks_of(context)) {
    return status;
  }
  keep_first_failure(context->ranks, status);
  return allreduce_with_status(context, &(kr_allreduce_buffer){0});
}

kr_status kr_context_agree(kr_context *context, kr_status status) {
  kr_enter(context);
  return kr_sync_and_leave(context, status);
}

kr_status kr_allreduce_sum(kr_context *context, void *sums, size_t bytes) {
  if (!kr_ranks_of(context)) {
    return KR_OK;
  }
  kr_allreduce_buffer buffer = {0};
  if (bytes > sizeof buffer.payload.sums) {
    KR_TRY(allreduce_with_status(context, &buffer));
    return KR_TRANSPORT(context, allreduce, KR_ALLREDUCE_SUM, sums, (int)(bytes / sizeof(double)));
  }
  memcpy(buffer.payload.sums, sums, bytes);
  KR_TRY(allreduce_with_status(context, &buffer));
  memcpy(sums, buffer.payload.sums, bytes);
  return KR_OK;
}

kr_status kr_allreduce_after_spmv(kr_context *context, double *sums, int count) {
  if (!kr_ranks_of(context)) {
    return KR_OK;
  }
  KR_TRY(kr_global_failure(context));
  sums[count] = context->ranks->failure.status != KR_OK;
  KR_TRY(KR_TRANSPORT(context, allreduce, KR_ALLREDUCE_SUM, sums, count + 1));
  return sums[count] > 0 ? broadcast_failure(context, sums[count]) : KR_OK;
}

kr_status kr_iallreduce(kr_context *context, kr_allreduce_buffer *buffer) {
  if (!kr_ranks_of(context)) {
    return KR_OK;
  }
  KR_TRY(kr_global_failure(context));
  pack_status(context->ranks, buffer);
  return KR_TRANSPORT(context, iallreduce, (double *)&buffer->payload, BUFFER_DOUBLES,
                      &buffer->mpi_request);
}

kr_status kr_iallreduce_wait(kr_context *context, kr_allreduce_buffer *buffer, kr_status status) {
  if (!kr_ranks_of(context)) {
    return status;
  }
  keep_first_failure(context->ranks, status);
  KR_TRY(KR_TRANSPORT(context, iallreduce_wait, &buffer->mpi_request));
  KR_TRY(kr_global_failure(context));
  return unpack_status(context, buffer);
}

kr_status kr_allreduce_or(kr_context *context, bool *holds) {
  double count = *holds;
  KR_TRY(kr_allreduce_sum(context, &count, sizeof count));
  *holds = count > 0;
  return KR_OK;
}

kr_status kr_allreduce_and(kr_context *context, bool *holds) {
  bool fails = !*holds;
  KR_TRY(kr_allreduce_or(context, &fails));
  *holds = !fails;
  return KR_OK;
}

kr_status kr_allreduce_max(kr_context *context, double *values, int count) {
  KR_TRY(kr_sync_status(context, KR_OK));
  return kr_ranks_of(context) ? KR_TRANSPORT(context, allreduce, KR_ALLREDUCE_MAX, values, count)
                              : KR_OK;
}

kr_status kr_bcast(kr_context *context, int root, void *data, size_t bytes) {
  KR_TRY(kr_sync_status(context, KR_OK));
  return kr_ranks_of(context) ? KR_TRANSPORT(context, broadcast, root, data, (int)bytes) : KR_OK;
}

kr_status kr_check_same_on_ranks(kr_context *context, const kr_named_value *values, int count) {
  double bounds[KR_MAX_NAMED_VALUES][2];
  for (int k = 0; k < count; k++) {
    bounds[k][0] = values[k].value;
    bounds[k][1] = -values[k].value;
  }
  KR_TRY(kr_allreduce_max(context, (double *)bounds, 2 * count));
  for (int k = 0; k < count; k++) {
    KR_REQUIRE(bounds[k][0] == -bounds[k][1], "the ranks differ in %s", values[k].name);
  }
  return KR_OK;
}

kr_status kr_allreduce_maxloc(kr_context *context, double value, int *rank) {
  double most = value;
  KR_TRY(kr_allreduce_max(context, &most, 1));
  double negated_rank = value == most ? -(double)kr_rank(context) : -INFINITY;
  KR_TRY(kr_allreduce_max(context, &negated_rank, 1));
  *rank = (int)-negated_rank;
  return KR_OK;
}

kr_status kr_allgather_offsets(kr_context *context, int64_t own_count, int64_t *starts) {
  KR_TRY(kr_sync_status(context, KR_OK));
  starts[0] = 0;
  starts[1] = own_count;
  KR_TRY(kr_ranks_of(context) ? KR_TRANSPORT(context, allgather, own_count, starts + 1) : KR_OK);
  for (int rank = 0; rank < kr_rank_count(context); rank++) {
    starts[rank + 1] += starts[rank];
  }
  return KR_OK;
}
