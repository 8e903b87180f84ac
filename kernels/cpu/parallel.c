#include "kernels/cpu/parallel.h"

#include <omp.h>
#include <string.h>

enum {
  MAX_CHUNKS = 1024,            /* enough to balance a hundred threads */
  MAX_SUMS = 8192,              /* of all the chunks, which are on the stack */
  THREAD_WORK = 12000,          /* the least that pays for waking a thread: a few microseconds */
  WORK_WORTH_A_CLASH = 4000000, /* a few milliseconds, which is what one costs */
  BACKWARD_CHUNK = 1024, /* shorter chunks, taken backward, defeat the hardware's prefetcher */
};

/* OpenMP's threads spin at barriers. When another program takes one of their cores, each barrier
   can cost a time slice, and a team is a hundred times slower than one thread. So a calling thread
   keeps count of the time that its teams have lost, and works alone for a while when that mounts
   up. The clock thus changes who does the work, and never the result. */
static _Thread_local struct { double lost_seconds, alone_until, others_spin_until; } contention;

void kr_make_way_for_threads(void) {
  const double spin_seconds = 0.1; /* OpenBLAS's */
  contention.others_spin_until = omp_get_wtime() + spin_seconds;
}

static void account_for_team(double work_seconds, double began) {
  const double tolerated_seconds = 0.01;
  const double alone_per_lost = 20; /* so trying again costs 5% */
  const double longest_alone_seconds = 2;

  const double now = omp_get_wtime();
  contention.lost_seconds = fmax(0, contention.lost_seconds + (now - began) - work_seconds);
  if (contention.lost_seconds > tolerated_seconds) {
    contention.alone_until =
        now + fmin(alone_per_lost * contention.lost_seconds, longest_alone_seconds);
    contention.lost_seconds = 0;
  }
}

/* Sizes in between would make libgomp end and restart threads whenever the size changed. */
int kr_team_size(const kr_device *device, int64_t work) {
  if (work / THREAD_WORK < 2) {
    return 1;
  }
  return device->threads > 0 ? device->threads : omp_get_max_threads();
}

void kr_share(const kr_device *device, int64_t count, int64_t work, kr_share_fn share,
              void *arguments) {
  const int team = count > 1 ? kr_team_size(device, work) : 1;
  const double began = team > 1 ? omp_get_wtime() : 0;
  const bool makes_way = began < contention.others_spin_until && work < WORK_WORTH_A_CLASH;
  if (team == 1 || began < contention.alone_until || makes_way) {
    share(arguments, 0, count);
    return;
  }

  double work_seconds = 0;
#pragma omp parallel num_threads(team) reduction(+ : work_seconds)
  {
    const int64_t workers = kr_min(omp_get_num_threads(), work / THREAD_WORK);
    const int64_t worker = omp_get_thread_num();
    if (worker < workers) {
      const double start = omp_get_wtime();
      share(arguments, count * worker / workers, count * (worker + 1) / workers);
      work_seconds = omp_get_wtime() - start;
    }
  }
  account_for_team(work_seconds, began);
}

typedef struct chunking {
  const kr_job *job;
  int64_t size, count;
  double sums[MAX_SUMS];
} chunking;

static void run_chunks(void *arguments, int64_t first, int64_t end) {
  chunking *chunks = arguments;
  const kr_job *job = chunks->job;
  const bool backward = job->backward && chunks->size >= BACKWARD_CHUNK;
  for (int64_t k = first; k < end; k++) {
    const int64_t chunk = backward ? first + end - 1 - k : k;
    const int64_t begin = chunk * chunks->size;
    job->task(job->arguments, begin, kr_min(begin + chunks->size, job->count),
              chunks->sums + chunk * job->sums);
  }
}

void kr_run_job(const kr_device *device, const kr_job *job, void *totals) {
  const int64_t most_chunks = kr_min(MAX_CHUNKS, MAX_SUMS / kr_max(job->sums, 1));
  const size_t bytes = (size_t)job->sums * sizeof(double);
  chunking chunks;
  chunks.job = job;
  chunks.size = job->grain * kr_max(1, kr_divide_up(job->count, job->grain * most_chunks));
  chunks.count = kr_divide_up(job->count, chunks.size);
  memset(chunks.sums, 0, (size_t)kr_max(chunks.count, 1) * bytes);
  kr_share(device, chunks.count, job->work, run_chunks, &chunks);

  for (int k = 0; k < job->sums; k++) {
    double total = 0;
    for (int64_t chunk = 0; chunk < chunks.count; chunk++) {
      total += chunks.sums[chunk * job->sums + k];
    }
    chunks.sums[k] = total;
  }
  if (totals) {
    memcpy(totals, chunks.sums, bytes);
  }
}
