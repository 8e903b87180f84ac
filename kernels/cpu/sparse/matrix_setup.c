/* Loading a matrix's values, checking its symmetry, and finding its Jacobi weights. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/error.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/sparse/row_windows.h"
#include "kernels/cpu/threads/parallel.h"
#include "kernels/ops/matrix_entries.h"
#include "kernels/ops/matrix_packing.h"

/* Calls `function` with a copy of the matrix. The call is specialised for float64 CSR, the
   commonest case, which removes the branches on dtype and storage. */
#define WITH_MATRIX(function, matrix, ...)                              \
  ({                                                                    \
    const kr_matrix a_ = *(matrix);                                     \
    a_.dtype == KR_F64 &&a_.csr.row_ptr ? function(&a_, __VA_ARGS__)    \
                                        : (function)(&a_, __VA_ARGS__); \
  })
#define INLINES_ALL __attribute__((flatten))

typedef struct load_job {
  const kr_matrix *a;
  const kr_assembly *assembly;
  const void *given;
} load_job;

static void assemble(const kr_matrix *a, const load_job *job, int64_t begin, int64_t end) {
  const int64_t size = kr_scalar_size(a->dtype);
  if (job->assembly->sources) {
    for (int64_t entry = begin; entry < end; entry++) {
      kr_assemble_entry(a, job->assembly, job->given, entry);
    }
  } else if (job->given != a->csr.values && begin < end) {
    memcpy((char *)a->csr.values + begin * size, (const char *)job->given + begin * size,
           (size_t)((end - begin) * size));
  }
}

static void load_slice(const kr_matrix *a, const load_job *job, int64_t slice) {
  const int64_t first = slice * KR_SLICE_ROWS;
  const int64_t end = kr_min(first + KR_SLICE_ROWS, a->rows);
  assemble(a, job, a->csr.row_ptr[first], a->csr.row_ptr[end]);
  kr_classify_slice(a, slice);
  for (int lane = 0; kr_needs_packing(&a->slices[slice]) && lane < KR_SLICE_ROWS; lane++) {
    kr_pack_row(a, first + lane); /* whole slices are multiplied, so the last is padded */
  }
}

INLINES_ALL static void load_slices(void *arguments, int64_t begin, int64_t end) {
  const load_job *job = arguments;
  for (int64_t slice = begin; slice < end; slice++) {
    WITH_MATRIX(load_slice, job->a, job, slice);
  }
}

/* Copies a window's grouped rows from the CSR arrays, interleaving each group's four rows. */
static void load_window(const kr_matrix *a, int64_t index) {
  const kr_grouping to = a->grouping;
  const int32_t *starts = a->csr.row_ptr + index * kr_window_rows(a);
  int64_t slot = (int64_t)to.windows[index].step * KR_GROUP_ROWS;
  for (int64_t g = to.windows[index].group; g < to.windows[index + 1].group; g++) {
    const kr_row_group group = to.groups[g];
    for (int step = 0; step < group.length; step++) {
      for (int k = 0; k < KR_GROUP_ROWS; k++, slot++) {
        const int32_t entry = starts[group.rows[k]] + step;
        to.columns[slot] = a->csr.col_idx[entry];
        kr_store(to.values, a->dtype, slot, kr_load(a->csr.values, a->dtype, entry));
      }
    }
  }
}

INLINES_ALL static void load_windows(void *arguments, int64_t begin, int64_t end) {
  const load_job *job = arguments;
  for (int64_t index = begin; index < end; index++) {
    WITH_MATRIX(load_window, job->a, index);
  }
}

kr_status kr_cpu_load_values(kr_device *device, const kr_matrix *a, const kr_assembly *assembly,
                             const void *given) {
  load_job job = {a, assembly, given};
  kr_parallel_for(device, kr_slice_count(a), a->nonzeros, load_slices, &job);
  if (a->grouping.windows) {
    kr_parallel_for(device, kr_divide_up(a->rows, kr_window_rows(a)), a->nonzeros, load_windows,
                    &job);
  }
  return KR_OK;
}

/* If the pattern is symmetric, a pass in row order reaches each row's a_ji in column order, with no
   search; `met` counts those reached in each row. False only means that a search must decide. */
static bool is_symmetric_in_one_pass(const kr_matrix *a, bool conjugate, int32_t *met) {
  const kr_csr *csr = &a->csr;
  for (int64_t row = 0; row < a->rows; row++) {
    for (int64_t k = csr->row_ptr[row] + met[row]; k < csr->row_ptr[row + 1]; k++) {
      const int32_t col = csr->col_idx[k];
      const int64_t mirror = csr->row_ptr[col] + met[col]++;
      if (col < row || mirror >= csr->row_ptr[col + 1] || csr->col_idx[mirror] != row) {
        return false;
      }
      const kr_asymmetry pair = {row, col, kr_load(csr->values, a->dtype, k),
                                 kr_load(csr->values, a->dtype, mirror)};
      if (kr_is_beyond_rounding(a, &pair, conjugate)) {
        return false;
      }
    }
  }
  return true;
}

/* The serial check is as fast as a search on several threads. */
INLINES_ALL static bool is_symmetric_without_search(const kr_device *device,
                                                    const kr_matrix *matrix, bool conjugate) {
  const int several = 8;
  const bool pays = matrix->csr.row_ptr && kr_team_size(device, matrix->nonzeros) < several;
  int32_t *met = pays ? calloc((size_t)matrix->rows + 1, sizeof *met) : NULL;
  const bool is_symmetric = met && WITH_MATRIX(is_symmetric_in_one_pass, matrix, conjugate, met);
  free(met);
  return is_symmetric;
}

typedef struct search {
  const kr_matrix *a;
  bool conjugate;
  int64_t first; /* the first asymmetric row */
  pthread_mutex_t lock;
} search;

static void search_rows(void *arguments, int64_t begin, int64_t end) {
  search *job = arguments;
  int64_t row = begin;
  while (row < end &&
         kr_first_asymmetry(job->a, kr_row_open(job->a, row), job->conjugate).row < 0) {
    row++;
  }
  pthread_mutex_lock(&job->lock);
  job->first = row < end ? kr_min(job->first, row) : job->first;
  pthread_mutex_unlock(&job->lock);
}

kr_status kr_cpu_find_asymmetry(kr_device *device, const kr_matrix *a, bool conjugate,
                                kr_asymmetry *out) {
  search job = {a, conjugate, a->rows, PTHREAD_MUTEX_INITIALIZER};
  if (!is_symmetric_without_search(device, a, conjugate)) {
    kr_parallel_for(device, a->rows, a->nonzeros, search_rows, &job);
  }
  const int64_t first = job.first;
  *out = first < a->rows ? kr_first_asymmetry(a, kr_row_open(a, first), conjugate)
                         : (kr_asymmetry){.row = -1};
  return KR_OK;
}

typedef struct jacobi_job {
  kr_jacobi jacobi;
  kr_range range;
  pthread_mutex_t lock;
} jacobi_job;

static void find_diagonals(const kr_matrix *a, kr_jacobi jacobi, int64_t begin, int64_t end) {
  for (int64_t row = begin; row < end; row++) {
    jacobi.signed_diagonals[row] = kr_signed_diagonal(a, row, jacobi.shift);
  }
}

INLINES_ALL static void find_diagonals_of_rows(void *arguments, const kr_matrix *a, int64_t begin,
                                               int64_t end) {
  const jacobi_job *job = arguments;
  WITH_MATRIX(find_diagonals, a, job->jacobi, begin, end);
}

static kr_range find_weights(const kr_matrix *a, kr_jacobi jacobi, int64_t begin, int64_t end) {
  kr_range range = {INFINITY, 0};
  for (int64_t row = begin; row < end; row++) {
    const double weight = kr_jacobi_row(a, &jacobi, row);
    range = (kr_range){weight < range.low ? weight : range.low, kr_larger(range.high, weight)};
  }
  return range;
}

INLINES_ALL static void find_weights_of_rows(void *arguments, const kr_matrix *a, int64_t begin,
                                             int64_t end) {
  jacobi_job *job = arguments;
  const kr_range own = WITH_MATRIX(find_weights, a, job->jacobi, begin, end);
  pthread_mutex_lock(&job->lock);
  job->range = (kr_range){fmin(job->range.low, own.low), fmax(job->range.high, own.high)};
  pthread_mutex_unlock(&job->lock);
}

kr_status kr_cpu_jacobi(kr_device *device, const kr_matrix *a, const kr_jacobi *jacobi,
                        kr_range *out) {
  jacobi_job job = {*jacobi, {INFINITY, 0}, PTHREAD_MUTEX_INITIALIZER};
  job.jacobi.signed_diagonals = malloc(((size_t)a->rows + 1) * sizeof(double));
  if (!job.jacobi.signed_diagonals) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "there is no memory for the matrix's diagonal");
  }
  kr_status status = kr_for_rows(device, a, a->rows, find_diagonals_of_rows, &job);
  status = status ? status : kr_for_rows(device, a, a->rows, find_weights_of_rows, &job);
  free(job.jacobi.signed_diagonals);
  *out = job.range;
  return status;
}
