#include "kernels/cpu/parallel.h"

#include <omp.h>
#include <string.h>

#include "kernels/cpu/teamwork.h"

enum {
  MAX_CHUNKS = 1024,     /* enough to balance a hundred threads */
  MAX_SUMS = 8192,       /* of all the chunks, which are on the stack */
  THREAD_WORK = 12000,   /* the least that pays for waking a thread: a few microseconds */
  BACKWARD_CHUNK = 1024, /* shorter chunks, taken backward, defeat the hardware's prefetcher */
};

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
  if (team == 1) {
    share(arguments, 0, count);
    return;
  }
  const double began = omp_get_wtime();
  if (!kr_team_pays(work, began)) {
    share(arguments, 0, count);
    kr_note_job(&(kr_job_times){work, began, omp_get_wtime(), .was_alone = true});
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
  kr_note_job(&(kr_job_times){work, began, omp_get_wtime(), .busy_seconds = work_seconds});
}

typedef struct chunking {
  const kr_job *job;
  int64_t size, count;
  double sums[MAX_SUMS];
} chunking;

/* The time that the chunks before this one take, counted in the matrix's entries. */
static double load_before(const chunking *chunks, int64_t chunk) {
  const double entries_for_a_row = 3; /* its vectors' share of a pass */
  const kr_matrix *a = chunks->job->balances;
  const int64_t row = kr_min(chunk * chunks->size / kr_parts(a->dtype), a->rows);
  return entries_for_a_row * (double)row + a->csr.starts[row];
}

/* Moves the bound between two threads to where it divides the load as it did the chunks. */
static int64_t balance(const chunking *chunks, int64_t bound) {
  if (!chunks->job->balances || bound == 0 || bound == chunks->count) {
    return bound;
  }
  const double load = load_before(chunks, chunks->count) * (double)bound / (double)chunks->count;
  int64_t low = 0;
  for (int64_t high = chunks->count; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (load_before(chunks, middle) + load_before(chunks, middle + 1) < 2 * load) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static void run_chunks(void *arguments, int64_t first, int64_t end) {
  chunking *chunks = arguments;
  const kr_job *job = chunks->job;
  first = balance(chunks, first);
  end = balance(chunks, end);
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
