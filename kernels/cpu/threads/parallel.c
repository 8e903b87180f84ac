#include "kernels/cpu/threads/parallel.h"

#include <omp.h>
#include <pthread.h>
#include <string.h>

#include "kernels/base/fp_traps.h"
#include "kernels/cpu/threads/chunks.h"
#include "kernels/cpu/threads/contention.h"
#include "kernels/cpu/threads/startable.h"

static _Thread_local int default_threads;

int kr_swap_default_threads(int threads) {
  const int old = default_threads;
  default_threads = threads;
  return old;
}

static bool is_in_forked_child;

static void note_fork(void) {
  is_in_forked_child = true;
}

static void watch_for_forks(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

/* In the child of a fork, libgomp would wait for ever for the threads that its parent had. */
int kr_threads_of(const kr_device *device) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_for_forks);
  const int threads = device->threads > 0 ? device->threads : default_threads;
  return is_in_forked_child ? 1 : threads > 0 ? threads : omp_get_max_threads();
}

/* Intermediate sizes would make libgomp end and restart threads whenever the size changed. */
int kr_team_size(const kr_device *device, int64_t work) {
  return work / KR_THREAD_WORK < 2 ? 1 : kr_threads_of(device);
}

void kr_parallel_for(const kr_device *device, int64_t count, int64_t work, kr_range_fn body,
                     void *arguments) {
  const int team = count > 1 ? kr_team_size(device, work) : 1;
  if (team == 1) {
    body(arguments, 0, count);
    return;
  }
  const double began = omp_get_wtime();
  if (!kr_should_use_threads(work, began)) {
    body(arguments, 0, count);
    kr_note_job(&(kr_job_times){work, began, omp_get_wtime(), .was_alone = true});
    return;
  }

  const femode_t callers = kr_modes_for_workers();
  double work_seconds = 0;
#pragma omp parallel num_threads(kr_startable_threads(team)) reduction(+ : work_seconds)
  {
    const int64_t workers = kr_min(omp_get_num_threads(), work / KR_THREAD_WORK);
    const int64_t worker = omp_get_thread_num();
    if (worker < workers) {
      KR_WITH_MODES(&callers);
      const double start = omp_get_wtime();
      body(arguments, count * worker / workers, count * (worker + 1) / workers);
      work_seconds = omp_get_wtime() - start;
    }
  }
  kr_note_job(&(kr_job_times){work, began, omp_get_wtime(), .busy_seconds = work_seconds});
}

static void run_range(void *chunks, int64_t first, int64_t end) {
  kr_run_chunks(chunks, kr_balance_chunks(chunks, first), kr_balance_chunks(chunks, end));
}

void kr_run_job(const kr_device *device, const kr_job *job, void *totals) {
  double sums[KR_MAX_CHUNK_SUMS];
  kr_chunks chunks = kr_cut_job(job, sums);
  kr_parallel_for(device, chunks.count, job->work, run_range, &chunks);
  for (int k = 0; totals && k < job->sums; k++) {
    const double total = kr_total_of_chunks(&chunks, k);
    memcpy((double *)totals + k, &total, sizeof total);
  }
}
