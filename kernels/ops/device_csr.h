/* Sparse matrices in a device's memory, in double precision, as a set-up works on them. */
#ifndef KRAIT_KERNELS_OPS_DEVICE_CSR_H
#define KRAIT_KERNELS_OPS_DEVICE_CSR_H

#include <stddef.h>

#include "kernels/base/dtype.h"
#include "kernels/base/sort.h"
#include "krait/error.h"

/* The columns within a row are distinct and sorted, unless stated otherwise. */
typedef struct kr_device_csr {
  int32_t rows, cols, nonzeros;
  int reals_per_entry; /* 1 if it is real, 2 if complex, and 0 for a pattern, which has no values */
  int32_t *row_ptr, *col_idx;
  double *values;
} kr_device_csr;

/* Loops `k` over the positions of a row's entries in `col_idx` and `values`. */
#define KR_FOR_ROW(k, a, row) \
  for (int32_t k = (a)->row_ptr[row], k##_end = (a)->row_ptr[(row) + 1]; (k) < k##_end; (k)++)

/* Device memory that a back end may ask for, and that the caller frees when the job is done. */
typedef struct kr_scratch_source {
  kr_status (*allocate)(void *owner, size_t bytes, void **out);
  void *owner;
} kr_scratch_source;

/* out = A^H, whose arrays the caller has allocated. It is a stable sort of the entries by column,
   so A's rows may be unsorted, and may repeat a column. If A has no `row_ptr`, each row has one
   entry. */
typedef struct kr_transposition {
  kr_device_csr a, out;
  const uint32_t *labels; /* one for each entry of A, or null for their positions */
  uint32_t *out_labels;   /* optional */
  kr_scratch_source scratch;
} kr_transposition;

/* out = the product of two matrices, or of three where the back end has `fuses_triple_products`.
   Their rows may be unsorted. If `out` has columns, they came from factors with the same patterns,
   and only its values are computed. Otherwise it has room for `row_ptr`. */
typedef struct kr_spgemm_job {
  int count;
  kr_device_csr factors[3], out;
  double max_work; /* the multiply-adds of a third factor, beyond which `out` gets no columns */

  /* Gives `out` its `nonzeros`, and room for them. */
  kr_status (*allocate_entries)(void *owner, int64_t nonzeros, kr_device_csr *out);
  void *owner;
  kr_scratch_source scratch;
} kr_spgemm_job;

/* One of the functions of setup/passes.h, for each of `count` items, in any order or at once. */
typedef struct kr_pass {
  int kind;
  bool is_complex;
  int32_t count;
  int64_t work; /* about the entries that it reads */
  const void *arguments;
} kr_pass;

/* What a pass adds up over its items. All start at zero. */
enum { KR_PASS_SUMS = 8, KR_PASS_MAXIMA = 2 };

typedef struct kr_totals {
  double sums[KR_PASS_SUMS], maxima[KR_PASS_MAXIMA];
} kr_totals;

KR_INLINE void kr_add_totals(kr_totals *totals, const kr_totals *part) {
  for (int k = 0; k < KR_PASS_SUMS; k++) {
    totals->sums[k] += part->sums[k];
  }
  for (int k = 0; k < KR_PASS_MAXIMA; k++) {
    totals->maxima[k] = kr_larger(totals->maxima[k], part->maxima[k]);
  }
}

#endif
