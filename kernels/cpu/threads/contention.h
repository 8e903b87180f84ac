/* Whether a team of threads is quicker than one, as the machine is just now. Each calling thread
   learns that from its own jobs. The clock thus changes who does the work, and never the result.

   Backing off after a slow job is not enough: alone it was up to 1.9 times slower on two cores. */
#ifndef KRAIT_KERNELS_CPU_THREADS_CONTENTION_H
#define KRAIT_KERNELS_CPU_THREADS_CONTENTION_H

#include <stdbool.h>
#include <stdint.h>

/* For a job of so many elements, which would pay for a team on a quiet machine. Times are in
   seconds, from any fixed origin. */
bool kr_should_use_threads(int64_t work, double now);

typedef struct kr_job_times {
  int64_t work;
  double began, ended;
  bool was_alone;
  double busy_seconds; /* of a team's threads, added up */
} kr_job_times;

/* Follows each job that kr_should_use_threads was asked about. */
void kr_note_job(const kr_job_times *job);

/* Says that a library's own threads have just worked for this one, and probably will again. A team
   that spun after a short job would hold them up, so for a while such jobs are done alone. */
void kr_make_way_for_threads(double now);

#endif
