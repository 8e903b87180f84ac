/* Sharing a loop among threads, with sums that do not depend on how many there are. */
#ifndef KRAIT_KERNELS_CPU_THREADS_PARALLEL_H
#define KRAIT_KERNELS_CPU_THREADS_PARALLEL_H

#include "kernels/backend.h"

/* Tasks work through a range in blocks of this many elements, so that the few vectors of one block
   stay in the first-level cache from one simple loop to the next. */
enum { KR_BLOCK = 256 };

/* The least work that pays for waking a thread: a few microseconds. */
enum { KR_THREAD_WORK = 12000 };

/* Does elements [begin, end), where `begin` is a multiple of KR_BLOCK, and adds to the sums. */
typedef void (*kr_task)(const void *arguments, int64_t begin, int64_t end, double *sums);

typedef struct kr_job {
  kr_task task;
  const void *arguments;
  int64_t count;
  int64_t grain; /* a multiple of KR_BLOCK, of which each chunk is a multiple */
  int sums;      /* how many the task has; at most 4 KR_MAX_BASIS */
  int64_t work;  /* elements and matrix entries in all; it decides how many threads pay */
  bool backward; /* start where the last job ended, which is still in the cache */
  const kr_matrix *balances; /* optional: balance the threads by this matrix's row lengths */
} kr_job;

/* For the calling thread: how many serve a device that sets no number. With 0, OpenMP decides. */
int kr_swap_default_threads(int threads);
int kr_threads_of(const kr_device *device);

/* `totals` is a double for each of the sums, or null. */
void kr_run_job(const kr_device *device, const kr_job *job, void *totals);

/* Does items [begin, end) of some work. */
typedef void (*kr_range_fn)(void *arguments, int64_t begin, int64_t end);

/* Splits `count` items into contiguous ranges, one for each thread that `work` elements justify. */
void kr_parallel_for(const kr_device *device, int64_t count, int64_t work, kr_range_fn body,
                     void *arguments);

/* The work, in elements, that takes as long as so many multiply-adds of a matrix product. */
static inline int64_t kr_work_in(double multiply_adds) {
  return (int64_t)fmin(multiply_adds / 16, 0x1p62);
}

/* The size of the team for `work` elements: one thread, or all of the device's. */
int kr_team_size(const kr_device *device, int64_t work);

#endif
