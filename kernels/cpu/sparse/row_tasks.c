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

/* The steps that every solve takes are specialised for float64: each identical call below is
   inlined without its branches on step and dtype. */
__attribute__((flatten)) static kr_row_extremes dispatch(const kr_row_task *given,
                                                         const kr_matrix *matrix, int64_t begin,
                                                         int64_t end) {
  const kr_row_task task = *given;
  const kr_matrix a = *matrix;
  const bool is_common = a.dtype == KR_F64 && task.sizes.dtype == KR_F64 && task.dtype == KR_F64 &&
                         task.sizes.diagonal && !task.is_euclidean;
  if (is_common && task.step == KR_ROWS_SUM && a.csr.row_ptr) {
    return do_rows(task, a, begin, end);
  }
  if (is_common && task.step == KR_ROWS_RANGE) {
    return do_rows(task, a, begin, end);
  }
  if (is_common && task.step == KR_ROWS_DIVIDE) {
    return do_rows(task, a, begin, end);
  }
  if (is_common && task.step == KR_ROWS_FILL) {
    return do_rows(task, a, begin, end);
  }
  return do_rows(task, a, begin, end);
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
