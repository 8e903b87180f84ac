/* The times here are made up, so the machine's own speed plays no part. */
#include "kernels/cpu/threads/contention.h"

#include <criterion/criterion.h>

typedef struct machine {
  double alone, team, busy; /* the seconds that a job takes */
} machine;

static double now;

/* Returns how many of the jobs a team was given. */
static int run_jobs(int count, int64_t work, machine m) {
  int by_team = 0;
  for (int k = 0; k < count; k++) {
    const bool pays = kr_should_use_threads(work, now);
    const double began = now;
    now += pays ? m.team : m.alone;
    kr_note_job(&(kr_job_times){work, began, now, !pays, pays ? m.busy : 0});
    by_team += pays;
  }
  return by_team;
}

static const machine near_cores = {20e-6, 12e-6, 22e-6};
static const machine far_cores = {20e-6, 30e-6, 56e-6};

Test(contention, short_jobs_follow_the_quicker_way_when_the_cores_move) {
  cr_assert_gt(run_jobs(4096, 50000, near_cores), 4000);
  cr_assert_lt(run_jobs(4096, 50000, far_cores), 300);
  cr_assert_gt(run_jobs(4096, 50000, near_cores), 4000);
}

Test(contention, each_size_of_job_is_judged_by_itself) {
  int small = 0;
  int large = 0;
  for (int k = 0; k < 2000; k++) {
    small += run_jobs(1, 30000, far_cores);
    large += run_jobs(1, 300000, near_cores);
  }
  cr_assert(small < 150 && large > 1950, "%d and %d", small, large);
}

Test(contention, long_jobs_and_large_teams_lose_nothing_to_trials) {
  cr_assert_eq(run_jobs(2000, 5000000, near_cores), 2000);
  cr_assert_eq(run_jobs(2000, 50000, (machine){100e-6, 10e-6, 120e-6}), 2000);
}

Test(contention, a_team_that_waits_for_a_taken_core_costs_a_small_part_of_the_time) {
  const double began = now;
  run_jobs(10000, 5000000, (machine){1e-3, 20e-3, 1e-3});
  cr_assert_lt(now - began, 1.1 * 10000 * 1e-3);
  now += 2;
  cr_assert_eq(run_jobs(100, 5000000, near_cores), 100);
}
