#include "kernels/runtime/collectives.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"

enum { LOAD = KR_ROUND_SUMS + 2 };

kr_status kr_ranks_join(const kr_membership *self, kr_status status, kr_context *context) {
  kr_ranks *ranks = NULL;
  status = status ? status : kr_host_allocate(1, sizeof *ranks, (void **)&ranks);
  kr_ranks meanwhile = {.self = *self};
  status = kr_agree(&(kr_context){.ranks = &meanwhile}, status);
  if (status != KR_OK || !ranks || self->count == 1) {
    self->transport->close(self->link);
    free(ranks);
    return status;
  }
  ranks->self = *self;
  context->ranks = ranks;
  return KR_OK;
}

void kr_ranks_destroy(kr_ranks *ranks) {
  if (ranks) {
    ranks->self.transport->close(ranks->self.link);
    free(ranks);
  }
}

void kr_enter(kr_context *context) {
  if (kr_ranks_of(context)) {
    context->ranks->depth++;
  }
}

kr_status kr_leave(kr_context *context, kr_status status) {
  if (kr_ranks_of(context) && --context->ranks->depth == 0) {
    kr_forgive(context);
  }
  return status;
}

void kr_forgive(kr_context *context) {
  if (kr_ranks_of(context)) {
    context->ranks->failure.status = KR_OK;
    context->ranks->is_known = false;
  }
}

kr_vote *kr_put_to_vote(kr_context *context, kr_vote *vote) {
  kr_ranks *ranks = kr_ranks_of(context);
  kr_vote *old = ranks ? ranks->vote : NULL;
  if (ranks) {
    ranks->vote = vote;
  }
  return old;
}

kr_ranks *kr_withdraw(const kr_context *context) {
  kr_ranks *ranks = kr_ranks_of(context);
  if (ranks) {
    ranks->solitude++;
  }
  return ranks;
}

void kr_return(kr_ranks *ranks) {
  if (ranks) {
    ranks->solitude--;
  }
}

kr_status kr_known_failure(const kr_context *context) {
  const kr_ranks *ranks = kr_ranks_of(context);
  return ranks && ranks->is_known ? kr_restore_error(&ranks->failure) : KR_OK;
}

/* The first stands. */
static void note(kr_ranks *ranks, kr_status status) {
  if (status != KR_OK && ranks->failure.status == KR_OK) {
    kr_save_error(status, &ranks->failure);
  }
}

kr_status kr_defer(kr_context *context, kr_status status) {
  kr_ranks *ranks = kr_ranks_of(context);
  if (!ranks || ranks->depth == 0 || ranks->is_known) {
    return status;
  }
  note(ranks, status);
  return KR_OK;
}

/* The message names the rank, unless all have failed or it is a callback's. */
static kr_status make_known(kr_context *context, double failures) {
  kr_ranks *ranks = context->ranks;
  double negated_rank = ranks->failure.status != KR_OK ? -(double)ranks->self.rank : -INFINITY;
  KR_TRY(KR_TRANSPORT(context, merge, KR_MERGE_LARGEST, &negated_rank, 1));
  const int first = (int)-negated_rank;
  KR_TRY(KR_TRANSPORT(context, broadcast, first, &ranks->failure, sizeof ranks->failure));
  if (failures < ranks->self.count && !ranks->failure.is_callbacks) {
    kr_record_error("rank %d: %s", first, ranks->failure.message);
    kr_save_error(ranks->failure.status, &ranks->failure);
  }
  ranks->is_known = true;
  return kr_known_failure(context);
}

static void pack(const kr_ranks *ranks, kr_round *round) {
  round->load.failures = ranks->failure.status != KR_OK;
  round->load.votes = ranks->vote && ranks->vote->is_own;
}

static kr_status unpack(kr_context *context, const kr_round *round) {
  if (round->load.votes > 0 && context->ranks->vote) {
    context->ranks->vote->is_anyones = true;
  }
  return round->load.failures > 0 ? make_known(context, round->load.failures) : KR_OK;
}

static kr_status go_round(kr_context *context, kr_round *round) {
  KR_TRY(kr_known_failure(context));
  pack(context->ranks, round);
  KR_TRY(KR_TRANSPORT(context, merge, KR_MERGE_SUM, (double *)&round->load, LOAD));
  return unpack(context, round);
}

kr_status kr_agree(kr_context *context, kr_status status) {
  if (!kr_ranks_of(context)) {
    return status;
  }
  note(context->ranks, status);
  return go_round(context, &(kr_round){0});
}

kr_status kr_context_agree(kr_context *context, kr_status status) {
  kr_enter(context);
  return kr_agree_and_leave(context, status);
}

kr_status kr_finish_sums(kr_context *context, void *sums, size_t bytes) {
  if (!kr_ranks_of(context)) {
    return KR_OK;
  }
  kr_round round = {0};
  if (bytes > sizeof round.load.sums) {
    KR_TRY(go_round(context, &round));
    return KR_TRANSPORT(context, merge, KR_MERGE_SUM, sums, (int)(bytes / sizeof(double)));
  }
  memcpy(round.load.sums, sums, bytes);
  KR_TRY(go_round(context, &round));
  memcpy(sums, round.load.sums, bytes);
  return KR_OK;
}

kr_status kr_round_start(kr_context *context, kr_round *round) {
  if (!kr_ranks_of(context)) {
    return KR_OK;
  }
  KR_TRY(kr_known_failure(context));
  pack(context->ranks, round);
  return KR_TRANSPORT(context, start_sum, (double *)&round->load, LOAD, &round->ticket);
}

kr_status kr_round_finish(kr_context *context, kr_round *round, kr_status status) {
  if (!kr_ranks_of(context)) {
    return status;
  }
  note(context->ranks, status);
  KR_TRY(KR_TRANSPORT(context, finish_sum, &round->ticket));
  KR_TRY(kr_known_failure(context));
  return unpack(context, round);
}

kr_status kr_on_any(kr_context *context, bool *holds) {
  double count = *holds;
  KR_TRY(kr_finish_sums(context, &count, sizeof count));
  *holds = count > 0;
  return KR_OK;
}

kr_status kr_on_all(kr_context *context, bool *holds) {
  bool fails = !*holds;
  KR_TRY(kr_on_any(context, &fails));
  *holds = !fails;
  return KR_OK;
}

kr_status kr_largest(kr_context *context, double *values, int count) {
  KR_TRY(kr_agree(context, KR_OK));
  return kr_ranks_of(context) ? KR_TRANSPORT(context, merge, KR_MERGE_LARGEST, values, count)
                              : KR_OK;
}

kr_status kr_tell_all(kr_context *context, int root, void *data, size_t bytes) {
  KR_TRY(kr_agree(context, KR_OK));
  return kr_ranks_of(context) ? KR_TRANSPORT(context, broadcast, root, data, (int)bytes) : KR_OK;
}

kr_status kr_require_alike(kr_context *context, const kr_fact *facts, int count) {
  double bounds[KR_MOST_FACTS][2];
  for (int k = 0; k < count; k++) {
    bounds[k][0] = facts[k].value;
    bounds[k][1] = -facts[k].value;
  }
  KR_TRY(kr_largest(context, (double *)bounds, 2 * count));
  for (int k = 0; k < count; k++) {
    KR_REQUIRE(bounds[k][0] == -bounds[k][1], "the ranks differ in %s", facts[k].name);
  }
  return KR_OK;
}

kr_status kr_rank_with_most(kr_context *context, double value, int *rank) {
  double most = value;
  KR_TRY(kr_largest(context, &most, 1));
  double negated_rank = value == most ? -(double)kr_rank(context) : -INFINITY;
  KR_TRY(kr_largest(context, &negated_rank, 1));
  *rank = (int)-negated_rank;
  return KR_OK;
}

kr_status kr_collect_starts(kr_context *context, int64_t share, int64_t *starts) {
  KR_TRY(kr_agree(context, KR_OK));
  starts[0] = 0;
  starts[1] = share;
  KR_TRY(kr_ranks_of(context) ? KR_TRANSPORT(context, collect, share, starts + 1) : KR_OK);
  for (int rank = 0; rank < kr_rank_count(context); rank++) {
    starts[rank + 1] += starts[rank];
  }
  return KR_OK;
}
