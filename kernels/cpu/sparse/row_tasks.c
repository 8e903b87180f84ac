/* The tasks of kernels/ops/row_sizes.h, on the CPU's threads. */
#include <pthread.h>

#include "kernels/base/error.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/sparse/row_windows.h"

typedef struct row_job {
  const kr_row_task *task;
  kr_row_extremes extremes;
  pthread_mutex_t lock;
} row_job;

static kr_row_extremes do_rows(kr_row_task task, kr_matrix a, int64_t begin, int64_t end) {
  kr_row_extremes extremes = {{0}};
  for (int64_t row = begin; row < end; row++) {
    kr_do_row_task(&task, &a, row, &extremes);
  }
  return extremes;
}

/* With the step and the dtypes as constants, the loop has no branch on them. */
static kr_row_extremes do_real_rows(kr_row_step step, kr_row_task task, kr_matrix a, int64_t begin,
                                    int64_t end) {
  task.step = step;
  task.dtype = task.sizes.dtype = a.dtype = KR_F64;
  task.is_euclidean = false;
  task.shift.im = task.damping = 0;
  return do_rows(task, a, begin, end);
}

#define SPECIALIZE(step) \
  case step:             \
    return do_real_rows(step, *task, *a, begin, end)

/* The steps that most solves take are compiled apart for real systems in double precision. */
__attribute__((flatten)) static kr_row_extremes dispatch(const kr_row_task *task,
                                                         const kr_matrix *a, int64_t begin,
                                                         int64_t end) {
  if (a->dtype == KR_F64 && task->sizes.dtype == KR_F64 && task->dtype == KR_F64 &&
      !task->is_euclidean && task->shift.im == 0 && task->damping == 0) {
    switch (task->step) {
      SPECIALIZE(KR_ROWS_SUM);
      SPECIALIZE(KR_ROWS_RANGE);
      SPECIALIZE(KR_ROWS_COUPLINGS);
      SPECIALIZE(KR_ROWS_JOIN);
      SPECIALIZE(KR_ROWS_ROOTS);
      SPECIALIZE(KR_ROWS_FILL);
      SPECIALIZE(KR_ROWS_RANDOMIZE);
      SPECIALIZE(KR_ROWS_DIVIDE);
      SPECIALIZE(KR_ROWS_RELAX);
      SPECIALIZE(KR_ROWS_DENOISE);
      default:
        break;
    }
  }
  return do_rows(*task, *a, begin, end);
}

static void run_range(void *arguments, const kr_matrix *a, int64_t begin, int64_t end) {
  row_job *job = arguments;
  const kr_row_extremes own = dispatch(job->task, a, begin, end);
  pthread_mutex_lock(&job->lock);
  for (int k = 0; k < KR_ROW_EXTREMES; k++) {
    kr_raise_extreme(&job->extremes, k, own.of[k]);
  }
  pthread_mutex_unlock(&job->lock);
}

kr_status kr_cpu_row_task(kr_device *device, const kr_row_task *task, kr_row_extremes *out) {
  row_job job = {task, {{0}}, PTHREAD_MUTEX_INITIALIZER};
  const kr_matrix none = {.dtype = task->sizes.dtype};
  KR_TRY(kr_for_rows(device, task->matrix ? task->matrix : &none, kr_row_task_length(task),
                     run_range, &job));
  if (out) {
    *out = job.extremes;
  }
  return KR_OK;
}
