/* One parallel region for many jobs over one range. Starting and ending a region takes
   microseconds, as long as a small system's pass; a persistent team only exchanges its sums. */
#ifndef KRAIT_KERNELS_CPU_THREADS_PERSISTENT_TEAM_H
#define KRAIT_KERNELS_CPU_THREADS_PERSISTENT_TEAM_H

#include "kernels/cpu/threads/parallel.h"

typedef struct kr_team_member {
  struct kr_persistent_team *team;
  int index, count;
  int64_t first_chunk, end_chunk;
  int64_t jobs;
  bool should_resize; /* another team size would be faster; the same for all members */
} kr_team_member;

/* The leader is the calling thread. */
static inline bool kr_is_leader(const kr_team_member *member) {
  return member->index == 0;
}

/* Has each member call `work`. They must all go through the same jobs, which differ from `shape`
   only in their task, its arguments and its direction, and have the two sums of a kr_sums. */
void kr_run_persistent_team(const kr_device *device, const kr_job *shape,
                            void (*work)(kr_team_member *member, void *arguments), void *arguments);

/* Does the member's part of a job, and waits for the others'. The sums equal kr_run_job's. */
kr_sums kr_team_sum(kr_team_member *member, const kr_job *job);

#endif
