#include "kernels/cpu/dense/blas_threads.h"

#include <omp.h>

#include "kernels/cpu/dense/libraries.h"
#include "kernels/cpu/threads/contention.h"

bool kr_blas_has_own_threads(void) {
  return kr_open_blas() == KR_OK && kr_blas->set_threads && kr_blas->get_threads() > 1;
}

kr_blas_team kr_serial_blas_team(const kr_device *device, int64_t count, double multiply_adds) {
  const double per_call = 1000;
  const int64_t work = kr_work_in((double)count * (multiply_adds + per_call));
  const int size = count > 1 ? kr_team_size(device, work) : 1;
  return (kr_blas_team){size, size > 1 ? work : 0, .is_serial = true};
}

kr_blas_team kr_choose_blas_team(const kr_device *device, int64_t count, double multiply_adds) {
  kr_blas_team team = kr_serial_blas_team(device, count, multiply_adds);
  if (multiply_adds <= KR_NEVER_THREADED) {
    team.is_serial = false; /* which spares the settings */
    return team;
  }
  const bool is_even = count % team.size == 0 || count >= 4 * (int64_t)team.size;
  return team.size > 1 && is_even && !kr_blas_has_own_threads()
             ? team
             : (kr_blas_team){1, .wakes_other_threads = kr_blas_has_own_threads()};
}

typedef struct serial_job {
  kr_range_fn body;
  void *arguments;
} serial_job;

static void run_serially(void *arguments, int64_t begin, int64_t end) {
  const serial_job *job = arguments;
  const int usual = omp_get_max_threads();
  const int usual_local = kr_blas->set_local_threads ? kr_blas->set_local_threads(1) : 0;
  omp_set_num_threads(1);
  job->body(job->arguments, begin, end);
  omp_set_num_threads(usual);
  if (kr_blas->set_local_threads) {
    kr_blas->set_local_threads(usual_local);
  }
}

void kr_parallel_blas(const kr_device *device, const kr_blas_team *team, int64_t count,
                      kr_range_fn body, void *arguments) {
  if (team->is_serial && kr_acquire_serial_blas() == KR_OK) {
    kr_parallel_for(device, count, team->work, run_serially, &(serial_job){body, arguments});
    kr_release_serial_blas();
    return;
  }

  /* OpenBLAS waits forever for any thread that it asked for and OpenMP did not give. The settings
     are the calling thread's own. */
  const int before = omp_get_max_threads();
  const int was_dynamic = omp_get_dynamic();
  const int most =
      omp_get_active_level() < omp_get_max_active_levels() ? omp_get_thread_limit() : 1;
  omp_set_dynamic(false);
  omp_set_num_threads((int)kr_min(kr_threads_of(device), most));
  kr_parallel_for(device, count, team->work, body, arguments);
  omp_set_dynamic(was_dynamic);
  omp_set_num_threads(before);
  if (team->wakes_other_threads) {
    kr_make_way_for_threads(omp_get_wtime());
  }
}
