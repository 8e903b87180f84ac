#include "kernels/cpu/threads/persistent_team.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "kernels/base/fp_traps.h"
#include "kernels/cpu/threads/chunks.h"
#include "kernels/cpu/threads/contention.h"

enum {
  MAX_MEMBERS = 256,
  CACHE_LINE = 64,
  SPINS = 2000 /* tens of microseconds; a longer wait may be for a thread that needs this core */
};

/* What a member tells the others of its part of a job. */
typedef struct news {
  double busy_seconds;
  bool should_disband; /* the leader's counts */
} news;

/* A member can be one job ahead of another and no more, so odd and even jobs each have a place. */
typedef struct post {
  _Alignas(CACHE_LINE) _Atomic int64_t jobs_done;
  news of[2];
} post;

typedef struct kr_crew {
  bool may_be_a_team, is_alone;
  _Alignas(CACHE_LINE) double sums[2][KR_MAX_CHUNKS * 2];
  post posts[MAX_MEMBERS];
} kr_crew;

static void wait_for(const post *other, int64_t jobs) {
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

/* Returns the leader's news, with the time of all. */
static news exchange(kr_crew_member *member, news own) {
  post *posts = member->crew->posts;
  const int64_t turn = member->jobs++ % 2;
  posts[member->index].of[turn] = own;
  atomic_store_explicit(&posts[member->index].jobs_done, member->jobs, memory_order_release);

  double busy_seconds = 0;
  for (int k = 0; k < member->count; k++) {
    wait_for(&posts[k], member->jobs);
    busy_seconds += posts[k].of[turn].busy_seconds;
  }
  return (news){busy_seconds, posts[0].of[turn].should_disband};
}

kr_sums kr_crew_sum(kr_crew_member *member, const kr_job *job) {
  kr_crew *crew = member->crew;
  const kr_chunks chunks = kr_cut_job(job, crew->sums[member->jobs % 2]);
  if (!crew->may_be_a_team) {
    kr_run_chunks(&chunks, 0, chunks.count);
  } else {
    const double began = omp_get_wtime();
    kr_run_chunks(&chunks, member->first_chunk, member->end_chunk);
    const double done = omp_get_wtime();
    const bool is_wrong_size =
        kr_is_leader(member) && kr_team_pays(job->work, done) == crew->is_alone;
    const news all = exchange(member, (news){done - began, is_wrong_size});
    member->should_disband = all.should_disband;
    if (kr_is_leader(member)) {
      kr_note_job(
          &(kr_job_times){job->work, began, omp_get_wtime(), crew->is_alone, all.busy_seconds});
    }
  }
  return (kr_sums){kr_total_of_chunks(&chunks, 0), kr_total_of_chunks(&chunks, 1)};
}

static kr_crew_member enlist(kr_crew *crew, const kr_job *shape, int index, int count) {
  const kr_chunks chunks = kr_cut_job(shape, NULL);
  return (kr_crew_member){
      crew, index, count, .first_chunk = kr_balance_chunks(&chunks, chunks.count * index / count),
      .end_chunk = kr_balance_chunks(&chunks, chunks.count * (index + 1) / count)};
}

void kr_run_crew(const kr_device *device, const kr_job *shape,
                 void (*work)(kr_crew_member *member, void *arguments), void *arguments) {
  const int team = kr_team_size(device, shape->work);
  const int most = (int)kr_min(kr_min(team, MAX_MEMBERS), kr_max(1, shape->work / KR_THREAD_WORK));
  kr_crew crew;
  crew.may_be_a_team = team > 1;
  crew.is_alone = team == 1 || !kr_team_pays(shape->work, omp_get_wtime());
  for (int k = 0; k < most; k++) {
    atomic_init(&crew.posts[k].jobs_done, 0);
  }
  if (crew.is_alone) {
    kr_crew_member member = enlist(&crew, shape, 0, 1);
    work(&member, arguments);
    return;
  }

  const femode_t callers = kr_modes_for_workers();
#pragma omp parallel num_threads(team)
  {
    const int count = (int)kr_min(omp_get_num_threads(), most);
    if (omp_get_thread_num() < count) {
      KR_WITH_MODES(&callers); /* or their recurrences could part */
      kr_crew_member member = enlist(&crew, shape, omp_get_thread_num(), count);
      work(&member, arguments);
    }
  }
}
