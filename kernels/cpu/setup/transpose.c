/* A counting sort by column. Each part of the rows has its own counts, so threads share none, and
   the result does not depend on how many parts there are. */
#include <stdlib.h>

#include "kernels/base/error.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/threads/parallel.h"

typedef struct sorting {
  const kr_transposition *job;
  int64_t parts;
  int32_t *places; /* by part and column: first a count, and then the next place in the result */
} sorting;

static int32_t first_row(const sorting *s, int64_t part) {
  return (int32_t)(s->job->a.rows * part / s->parts);
}

static int32_t first_entry(const kr_device_csr *a, int32_t row) {
  return a->row_ptr ? a->row_ptr[row] : row;
}

static void count_columns(void *arguments, int64_t begin, int64_t end) {
  const sorting *s = arguments;
  const kr_device_csr a = s->job->a;
  for (int64_t part = begin; part < end; part++) {
    int32_t *counts = s->places + part * a.cols;
    const int32_t last = first_entry(&a, first_row(s, part + 1));
    for (int32_t k = first_entry(&a, first_row(s, part)); k < last; k++) {
      counts[a.col_idx[k]]++;
    }
  }
}

static void add_counts(void *arguments, int64_t begin, int64_t end) {
  const sorting *s = arguments;
  const kr_device_csr out = s->job->out;
  for (int64_t column = begin; column < end; column++) {
    int32_t sum = 0;
    for (int64_t part = 0; part < s->parts; part++) {
      int32_t *place = &s->places[part * out.rows + column];
      const int32_t count = *place;
      *place = sum;
      sum += count;
    }
    out.row_ptr[column] = sum;
  }
}

static void scatter_entries(void *arguments, int64_t begin, int64_t end) {
  const sorting *s = arguments;
  const kr_transposition job = *s->job;
  const kr_device_csr *a = &job.a;
  const int reals = job.out.reals_per_entry;
  for (int64_t part = begin; part < end; part++) {
    int32_t *places = s->places + part * a->cols;
    for (int32_t row = first_row(s, part), last = first_row(s, part + 1); row < last; row++) {
      for (int64_t k = first_entry(a, row), k_end = first_entry(a, row + 1); k < k_end; k++) {
        const int64_t at = job.out.row_ptr[a->col_idx[k]] + places[a->col_idx[k]]++;
        job.out.col_idx[at] = row;
        if (reals > 0) {
          job.out.values[at * reals] = a->values[k * reals];
        }
        if (reals > 1) {
          job.out.values[2 * at + 1] = -a->values[2 * k + 1];
        }
        if (job.out_labels) {
          job.out_labels[at] = job.labels ? job.labels[k] : (uint32_t)k;
        }
      }
    }
  }
}

/* The counts take about as much memory as the columns, at most. */
kr_status kr_cpu_transpose(kr_device *device, const kr_transposition *job) {
  const kr_device_csr *a = &job->a;
  sorting s = {job, .parts = kr_min(kr_team_size(device, a->nonzeros),
                                    1 + a->nonzeros / kr_max(a->cols, 1))};
  s.places = calloc((size_t)(s.parts * a->cols) + 1, sizeof *s.places);
  if (!s.places) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, to transpose a sparse matrix");
  }
  kr_parallel_for(device, s.parts, a->nonzeros, count_columns, &s);
  kr_parallel_for(device, a->cols, s.parts * a->cols, add_counts, &s);
  const kr_status status = kr_cpu_scan_lengths(device, job->out.row_ptr, a->cols, &(int64_t){0});
  kr_parallel_for(device, s.parts, a->nonzeros, scatter_entries, &s);
  free(s.places);
  return status;
}
