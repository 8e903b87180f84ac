#include "kernels/cpu/threads/chunks.h"

#include <string.h>

/* Shorter chunks, taken backward, defeat the hardware's prefetcher. */
enum { BACKWARD_CHUNK = 1024 };

kr_chunks kr_cut_job(const kr_job *job, double *sums) {
  const int64_t most = kr_min(KR_MAX_CHUNKS, KR_MAX_CHUNK_SUMS / kr_max(job->sums, 1));
  const int64_t size = job->grain * kr_max(1, kr_divide_up(job->count, job->grain * most));
  return (kr_chunks){job, size, kr_divide_up(job->count, size), sums};
}

/* The time that the chunks before this one take, counted in the matrix's entries. */
static double load_before(const kr_chunks *chunks, int64_t chunk) {
  const double entries_for_a_row = 3; /* the cost of a row's vector work */
  const kr_matrix *a = chunks->job->balances;
  const int64_t row = kr_min(chunk * chunks->size / kr_reals_per_entry(a->dtype), a->rows);
  return entries_for_a_row * (double)row + a->csr.row_ptr[row];
}

int64_t kr_balance_chunks(const kr_chunks *chunks, int64_t bound) {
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

void kr_run_chunks(const kr_chunks *chunks, int64_t first, int64_t end) {
  const kr_job *job = chunks->job;
  memset(chunks->sums + first * job->sums, 0, (size_t)((end - first) * job->sums) * sizeof(double));
  const bool backward = job->backward && chunks->size >= BACKWARD_CHUNK;
  for (int64_t k = first; k < end; k++) {
    const int64_t chunk = backward ? first + end - 1 - k : k;
    const int64_t begin = chunk * chunks->size;
    job->task(job->arguments, begin, kr_min(begin + chunks->size, job->count),
              chunks->sums + chunk * job->sums);
  }
}

double kr_total_of_chunks(const kr_chunks *chunks, int k) {
  double total = 0;
  for (int64_t chunk = 0; chunk < chunks->count; chunk++) {
    total += chunks->sums[chunk * chunks->job->sums + k];
  }
  return total;
}
