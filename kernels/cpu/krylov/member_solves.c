/* Shares a batch among the threads. Members take unequal times, so each thread draws a few at a
   time. */
#include <stdatomic.h>
#include <string.h>

#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads/parallel.h"

enum { ALIGNMENT = 128 };

typedef struct drawing {
  const kr_member_solves *job;
  kr_members_fn *solve;
  int64_t team_bytes, at_once;
  _Atomic int64_t next;
} drawing;

static void draw_members(void *arguments, int64_t thread, int64_t end) {
  drawing *d = arguments;
  char *work = d->job->work + -(uintptr_t)d->job->work % ALIGNMENT + thread * d->team_bytes;
  if (thread == end) {
    return;
  }
  memset(work, 0, (size_t)d->team_bytes);
  for (int64_t first; (first = atomic_fetch_add(&d->next, d->at_once)) < d->job->count;) {
    d->solve(d->job, first, kr_min(first + d->at_once, d->job->count), work);
  }
}

kr_status kr_cpu_solve_members(kr_device *device, kr_member_solves *job) {
  const int64_t usual_iterations = 10;
  const int64_t each = usual_iterations * (job->pattern.slots + KR_SLICE_ROWS);
  const int64_t threads = kr_min(job->count, kr_team_size(device, each * job->count));
  drawing d = {job, kr_isa_of(device)->members[job->dtype],
               ALIGNMENT * kr_divide_up(kr_hot_bytes(job) + kr_cold_bytes(job), ALIGNMENT),
               .at_once = kr_divide_up(KR_THREAD_WORK, each)};
  job->work_bytes = threads * d.team_bytes + ALIGNMENT;
  if (job->work) {
    kr_parallel_for(device, threads, each * job->count, draw_members, &d);
  }
  return KR_OK;
}
