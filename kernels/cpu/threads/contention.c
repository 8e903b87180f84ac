#include "kernels/cpu/threads/contention.h"

#include <math.h>
#include <stddef.h>

/* OpenMP's threads spin at barriers. When another program takes one of their cores, each barrier
   can cost a time slice, and a team is a hundred times slower than one thread. So a thread keeps
   count of the time that its teams have lost, and works alone for a while when that mounts up. */
typedef struct contention {
  double lost_seconds, alone_until, others_spin_until;
} contention;

/* Where cores share no cache, passing a short vector between them can take longer than the work on
   it, and a virtual machine's cores move. So each period of short jobs of about one size begins
   with a trial of the team, and then one of the thread alone. A trial counts by its best sample,
   since the first samples move the data and wake the threads. Without this calibration, iterations
   on two cores take up to 1.9 times as long. */
enum {
  PERIOD = 2048,
  TEAM_TRIAL = 128, /* a core that has slept is slow for a millisecond or two */
  BOTH_TRIALS = TEAM_TRIAL + 16,
  SAMPLE_JOBS = 4,
  SHORT_JOB_BITS = 20 /* a short job has fewer elements than 2 to this power */
};

typedef struct sample {
  double work, seconds, busy_seconds;
} sample;

typedef struct calibration {
  int jobs;
  sample running, team, alone;
} calibration;

static bool is_quicker(const sample *a, const sample *b) {
  return b->work == 0 || a->seconds * b->work < b->seconds * a->work;
}

static _Thread_local struct {
  contention contention;
  calibration calibrations[SHORT_JOB_BITS];
} learned;

static calibration *calibration_for(int64_t work) {
  return work >> SHORT_JOB_BITS == 0
             ? &learned.calibrations[63 - __builtin_clzll((uint64_t)work | 1)]
             : NULL;
}

/* A team that keeps over three threads busy is quicker than one, and needs no trial against it. */
static bool is_teams_turn(const calibration *c) {
  const double several = 3;
  if (c->jobs < TEAM_TRIAL || c->team.busy_seconds > several * c->team.seconds) {
    return true;
  }
  return c->jobs >= BOTH_TRIALS && is_quicker(&c->team, &c->alone);
}

bool kr_should_use_threads(int64_t work, double now) {
  const int64_t worth_a_clash = 4000000; /* a few milliseconds, which is what one costs */
  const contention *others = &learned.contention;
  if (now < others->alone_until || (now < others->others_spin_until && work < worth_a_clash)) {
    return false;
  }
  const calibration *c = calibration_for(work);
  return !c || is_teams_turn(c);
}

static void note_lost_time(contention *c, const kr_job_times *job) {
  const double tolerated_seconds = 0.01;
  const double alone_per_lost = 20; /* so trying again costs 5% */
  const double longest_alone_seconds = 2;

  c->lost_seconds = fmax(0, c->lost_seconds + (job->ended - job->began) - job->busy_seconds);
  if (c->lost_seconds > tolerated_seconds) {
    c->alone_until = job->ended + fmin(alone_per_lost * c->lost_seconds, longest_alone_seconds);
    c->lost_seconds = 0;
  }
}

static void note_in_calibration(calibration *c, const kr_job_times *job) {
  if (job->was_alone == is_teams_turn(c)) {
    return; /* contention has overruled it */
  }
  c->running.work += (double)job->work;
  c->running.seconds += job->ended - job->began;
  c->running.busy_seconds += job->busy_seconds;
  if (c->jobs < BOTH_TRIALS && c->jobs % SAMPLE_JOBS == SAMPLE_JOBS - 1) {
    sample *best = job->was_alone ? &c->alone : &c->team;
    *best = is_quicker(&c->running, best) ? c->running : *best;
    c->running = (sample){0};
  }
  if (++c->jobs == PERIOD) {
    *c = (calibration){0};
  }
}

void kr_note_job(const kr_job_times *job) {
  if (!job->was_alone) {
    note_lost_time(&learned.contention, job);
  }
  calibration *c = calibration_for(job->work);
  if (c) {
    note_in_calibration(c, job);
  }
}

void kr_make_way_for_threads(double now) {
  const double spin_seconds = 0.1; /* OpenBLAS's */
  learned.contention.others_spin_until = now + spin_seconds;
}
