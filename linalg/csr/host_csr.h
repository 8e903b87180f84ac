/* Sparse matrices on the host, in double precision, for building preconditioners. Results are
   allocated from the given arena. The operands of a call are all real or all complex. */
#ifndef KRAIT_LINALG_CSR_HOST_CSR_H
#define KRAIT_LINALG_CSR_HOST_CSR_H

#include <complex.h>

#include "linalg/csr/device_csr.h"

/* The columns within a row are distinct, and sorted unless stated otherwise. */
typedef struct kr_host_csr {
  int32_t rows, cols;
  int reals_per_entry; /* 2 if it is complex, and otherwise 1 */
  int32_t *row_ptr, *col_idx;
  double *values;
  int64_t capacity; /* in entries */
} kr_host_csr;

static inline int32_t kr_csr_nnz(const kr_host_csr *a) {
  return a->row_ptr[a->rows];
}

/* The same arrays, for the functions of device_csr.h. */
static inline kr_device_csr kr_csr_view(const kr_host_csr *a) {
  return (kr_device_csr){a->rows,    a->cols,    kr_csr_nnz(a), a->reals_per_entry,
                         a->row_ptr, a->col_idx, a->values};
}

static inline kr_host_csr kr_host_view(const kr_device_csr *a) {
  return (kr_host_csr){a->rows,    a->cols,   a->reals_per_entry, a->row_ptr,
                       a->col_idx, a->values, a->nonzeros};
}

static inline int32_t kr_row_length(const kr_host_csr *a, int32_t row) {
  return a->row_ptr[row + 1] - a->row_ptr[row];
}

static inline double complex kr_value_at(const kr_host_csr *a, int64_t k) {
  return a->reals_per_entry == 1 ? a->values[k]
                                 : __builtin_complex(a->values[2 * k], a->values[2 * k + 1]);
}

/* As cabs, but several times as fast. */
static inline double kr_magnitude(double complex z) {
  return kr_abs((kr_complex){creal(z), cimag(z)});
}

static inline double kr_magnitude_at(const kr_host_csr *a, int64_t k) {
  return a->reals_per_entry == 1 ? fabs(a->values[k]) : kr_magnitude(kr_value_at(a, k));
}

/* A real matrix takes the real part. */
static inline void kr_put_entry(const kr_host_csr *a, int64_t k, int32_t column,
                                double complex value) {
  a->col_idx[k] = column;
  a->values[k * a->reals_per_entry + a->reals_per_entry - 1] = cimag(value);
  a->values[k * a->reals_per_entry] = creal(value);
}

/* A(row, column), or 0 if that entry is not stored. The row must be sorted. */
double complex kr_entry_at(const kr_host_csr *a, int32_t row, int32_t column);

static inline double complex kr_diagonal_at(const kr_host_csr *a, int32_t row) {
  return kr_entry_at(a, row, row);
}

/* The sum of the magnitudes of a row's entries off the diagonal. */
double kr_off_diagonal_sum(const kr_host_csr *a, int32_t row);

/* A matrix with no entries yet. */
kr_status kr_csr_create(kr_arena *arena, int64_t rows, int64_t cols, int reals, int64_t capacity,
                        kr_host_csr *out);

/* Raises the capacity to at least `count` entries. A reallocation grows it by 25% or more. */
kr_status kr_csr_reserve(kr_arena *arena, kr_host_csr *a, int64_t count);
void kr_csr_drop(kr_arena *arena, kr_host_csr *a);

/* Row i has one entry, scales[j] in column j = picks[i]. Null means j = i, or a scale of 1. */
kr_status kr_csr_selection_matrix(kr_arena *arena, int32_t rows, int32_t cols, int reals,
                                  const int32_t *picks, const double *scales, kr_host_csr *out);

kr_status kr_csr_adjoint(kr_arena *arena, const kr_host_csr *a, kr_host_csr *out);

/* The adjoint of the entries that would be on or below the diagonal if the rows and the columns
   were moved to these positions. */
kr_status kr_csr_lower_adjoint(kr_arena *arena, const kr_host_csr *a, int32_t *const positions[2],
                               kr_host_csr *out);

/* A subset of the rows or of the columns. */
typedef struct kr_selection {
  int32_t count;
  const int32_t *picks; /* null for all, in order */
  const double *scales; /* indexed by the original row or column; or null */
} kr_selection;

/* The scaled submatrix A(rows, cols). Its rows are sorted if `cols.picks` is ascending. */
kr_status kr_csr_select(kr_arena *arena, const kr_host_csr *a, kr_selection rows, kr_selection cols,
                        kr_host_csr *out);

/* A + factor B, with B's top-left entry at row offset[0] and column offset[1]. */
kr_status kr_csr_add(kr_arena *arena, const kr_host_csr *a, double complex factor,
                     const kr_host_csr *b, const int64_t offset[2], kr_host_csr *out);

/* The multiply-adds in A B. */
double kr_spgemm_work(const kr_host_csr *a, const kr_host_csr *b);

/* Selects the real or complex version of a function that is compiled twice (see scalar.h). */
#define KR_FOR_TYPE(a, name) ((a)->reals_per_entry == 1 ? name##_real : name##_complex)

/* A B. The operands need not be sorted. */
kr_status kr_spgemm(kr_arena *arena, const kr_host_csr *a, const kr_host_csr *b, kr_host_csr *out);

#endif
