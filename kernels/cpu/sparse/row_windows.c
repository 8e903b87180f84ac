#include "kernels/cpu/sparse/row_windows.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "kernels/base/error.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/loops.h"

enum { WINDOW_ROWS = 1024 };

typedef struct row_job {
  const kr_loops *loops;
  const kr_matrix *a;
  kr_rows_fn body;
  void *arguments;
  atomic_bool lacks_memory;
} row_job;

static kr_status conclude(const row_job *job) {
  return job->lacks_memory ? KR_FAIL(KR_OUT_OF_MEMORY, "there is no memory for the matrix's rows")
                           : KR_OK;
}

static bool write_window(const row_job *job, int64_t begin, int64_t end, const kr_csr *out) {
  if (!job->loops->write_rows(job->a, begin, end, &(kr_csr){.row_ptr = out->row_ptr + 1})) {
    return false;
  }
  out->row_ptr[begin] = 0;
  for (int64_t row = begin; row < end; row++) {
    out->row_ptr[row + 1] += out->row_ptr[row];
  }
  return job->loops->write_rows(job->a, begin, end, out);
}

/* A thread touches only its own part of `row_ptr`, so the rest takes no memory. */
static void visit_windows(row_job *job, int64_t begin, int64_t end) {
  const size_t entries = (size_t)WINDOW_ROWS * (size_t)job->a->longest_row + 1;
  kr_matrix window = *job->a;
  window.terms = NULL;
  window.csr =
      (kr_csr){malloc(((size_t)end + 1) * sizeof(int32_t)), malloc(entries * sizeof(int32_t)),
               malloc(entries * (size_t)kr_scalar_size(window.dtype))};
  bool has_memory = window.csr.row_ptr && window.csr.col_idx && window.csr.values;
  for (int64_t first = begin; has_memory && first < end; first += WINDOW_ROWS) {
    const int64_t last = kr_min(end, first + WINDOW_ROWS);
    has_memory = write_window(job, first, last, &window.csr);
    if (has_memory) {
      job->body(job->arguments, &window, first, last);
    }
  }
  free(window.csr.row_ptr);
  free(window.csr.col_idx);
  free(window.csr.values);
  job->lacks_memory |= !has_memory;
}

static void visit_rows(void *arguments, int64_t begin, int64_t end) {
  row_job *job = arguments;
  if (job->a->terms) {
    visit_windows(job, begin, end);
  } else {
    job->body(job->arguments, job->a, begin, end);
  }
}

kr_status kr_for_rows(const kr_device *device, const kr_matrix *a, int64_t rows, kr_rows_fn body,
                      void *arguments) {
  row_job job = {kr_loops_for(device, a->dtype), a, body, arguments, false};
  kr_parallel_for(device, rows, kr_max(a->nonzeros, 2 * rows), visit_rows, &job);
  return conclude(&job);
}

static void write_range(void *arguments, int64_t begin, int64_t end) {
  row_job *job = arguments;
  job->lacks_memory |= !job->loops->write_rows(job->a, begin, end, job->arguments);
}

kr_status kr_cpu_write_rows(kr_device *device, const kr_matrix *a, const kr_csr *out) {
  row_job job = {kr_loops_for(device, a->dtype), a, .arguments = (void *)out};
  kr_parallel_for(device, a->rows, a->rows * a->terms->count, write_range, &job);
  return conclude(&job);
}
