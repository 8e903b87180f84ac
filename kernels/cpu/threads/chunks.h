/* How a job's range is cut. The chunks do not depend on the threads, and their sums are added in
   order, so neither do the totals. */
#ifndef KRAIT_KERNELS_CPU_THREADS_CHUNKS_H
#define KRAIT_KERNELS_CPU_THREADS_CHUNKS_H

#include "kernels/cpu/threads/parallel.h"

enum {
  KR_MAX_CHUNKS = 1024,    /* enough to balance a hundred threads */
  KR_MAX_CHUNK_SUMS = 8192 /* of all the chunks, which are on the stack */
};

typedef struct kr_chunks {
  const kr_job *job;
  int64_t size, count;
  double *sums; /* job->sums doubles for each chunk */
} kr_chunks;

kr_chunks kr_cut_job(const kr_job *job, double *sums);

/* Moves a boundary between threads from a fraction of the chunks to that fraction of the load. */
int64_t kr_balance_chunks(const kr_chunks *chunks, int64_t bound);

/* Does chunks [first, end), and sets their sums. */
void kr_run_chunks(const kr_chunks *chunks, int64_t first, int64_t end);

/* The total of sum k, once all have been run. */
double kr_total_of_chunks(const kr_chunks *chunks, int k);

#endif
