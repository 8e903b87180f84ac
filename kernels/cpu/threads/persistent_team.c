#include "kernels/cpu/threads/persistent_team.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "kernels/base/fp_traps.h"
#include "kernels/cpu/threads/chunks.h"
#include "kernels/cpu/threads/contention.h"
#include "kernels/cpu/threads/startable.h"

enum {
  MAX_MEMBERS = 256,
  CACHE_LINE = 64,
  SPINS = 2000 /* tens of microseconds; a longer wait may be for a thread that needs this core */
};

/* What a member tells the others of its part of a job. */
typedef struct thread_report {
  double busy_seconds;
  bool should_resize; /* only the leader's value is used */
} thread_report;

/* A member can be one job ahead of another and no more, so odd and even jobs each have a report. */
typedef struct thread_slot {
  _Alignas(CACHE_LINE) _Atomic int64_t jobs_done;
  thread_report of[2];
} thread_slot;

typedef struct kr_persistent_team {
  bool may_be_a_team, is_alone;
  _Alignas(CACHE_LINE) double sums[2][KR_MAX_CHUNKS * 2];
  thread_slot slots[MAX_MEMBERS];
} kr_persistent_team;

static void wait_for(const thread_slot *other, int64_t jobs) {
  for (int spins = 0; atomic_load_explicit(&other->jobs_done, memory_order_acquire) < jobs;) {
    if (spins == SPINS) {
      sched_yield();
    } else {
      spins++;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  }
}

/* A barrier. Returns the leader's `should_resize` and the total busy time. */
static thread_report exchange(kr_team_member *member, thread_report own) {
  thread_slot *slots = member->team->slots;
  const int64_t turn = member->jobs++ % 2;
  slots[member->index].of[turn] = own;
  atomic_store_explicit(&slots[member->index].jobs_done, member->jobs, memory_order_release);

  double busy_seconds = 0;
  for (int k = 0; k < member->count; k++) {
    wait_for(&slots[k], member->jobs);
    busy_seconds += slots[k].of[turn].busy_seconds;
  }
  return (thread_report){busy_seconds, slots[0].of[turn].should_resize};
}

kr_sums kr_team_sum(kr_team_member *member, const kr_job *job) {
  kr_persistent_team *team = member->team;
  const kr_chunks chunks = kr_cut_job(job, team->sums[member->jobs % 2]);
  if (!team->may_be_a_team) {
    kr_run_chunks(&chunks, 0, chunks.count);
  } else {
    const double began = omp_get_wtime();
    kr_run_chunks(&chunks, member->first_chunk, member->end_chunk);
    const double done = omp_get_wtime();
    const bool is_wrong_size =
        kr_is_leader(member) && kr_should_use_threads(job->work, done) == team->is_alone;
    const thread_report all = exchange(member, (thread_report){done - began, is_wrong_size});
    member->should_resize = all.should_resize;
    if (kr_is_leader(member)) {
      kr_note_job(
          &(kr_job_times){job->work, began, omp_get_wtime(), team->is_alone, all.busy_seconds});
    }
  }
  return (kr_sums){kr_total_of_chunks(&chunks, 0), kr_total_of_chunks(&chunks, 1)};
}

static kr_team_member join_team(kr_persistent_team *team, const kr_job *shape, int index,
                                int count) {
  const kr_chunks chunks = kr_cut_job(shape, NULL);
  return (kr_team_member){
      team, index, count, .first_chunk = kr_balance_chunks(&chunks, chunks.count * index / count),
      .end_chunk = kr_balance_chunks(&chunks, chunks.count * (index + 1) / count)};
}

void kr_run_persistent_team(const kr_device *device, const kr_job *shape,
                            void (*work)(kr_team_member *member, void *arguments),
                            void *arguments) {
  const int threads = kr_team_size(device, shape->work);
  const int most =
      (int)kr_min(kr_min(threads, MAX_MEMBERS), kr_max(1, shape->work / KR_THREAD_WORK));
  kr_persistent_team team;
  team.may_be_a_team = threads > 1;
  team.is_alone = threads == 1 || !kr_should_use_threads(shape->work, omp_get_wtime());
  for (int k = 0; k < most; k++) {
    atomic_init(&team.slots[k].jobs_done, 0);
  }
  if (team.is_alone) {
    kr_team_member member = join_team(&team, shape, 0, 1);
    work(&member, arguments);
    return;
  }

  const femode_t callers = kr_modes_for_workers();
#pragma omp parallel num_threads(kr_startable_threads(threads))
  {
    const int count = (int)kr_min(omp_get_num_threads(), most);
    if (omp_get_thread_num() < count) {
      KR_WITH_MODES(&callers); /* or the members' scalars could diverge */
      kr_team_member member = join_team(&team, shape, omp_get_thread_num(), count);
      work(&member, arguments);
    }
  }
}
