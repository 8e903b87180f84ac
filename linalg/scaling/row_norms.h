/* The norms of an operator's rows: from its entries if it is stored, and otherwise from products
   with random vectors. Those of its adjoint are the norms of its columns. All ranks call these
   together. */
#ifndef KRAIT_LINALG_SCALING_ROW_NORMS_H
#define KRAIT_LINALG_SCALING_ROW_NORMS_H

#include "linalg/operator/matvec.h"
#include "linalg/operator/vector.h"

/* Of A - shift I, over all ranks. kernels/ops/row_sizes.h says which rows are free and which fixed.
 */
typedef struct kr_row_statistics {
  kr_range free, fixed; /* {infinity, 0} if there are none */
  kr_range diagonal;    /* of the magnitudes */
  bool has_penalty;     /* a fixed row that has other entries */
  bool has_nan;

  /* A's entries are of a few sizes, or its diagonal dominates. If they cannot be seen, its rows
     are of one size. Such a matrix is unlikely to have tiny eigenvalues far below the others. */
  bool is_regular;
} kr_row_statistics;

/* It starts zeroed, but for the first two. */
typedef struct kr_row_norms {
  bool is_euclidean;         /* and otherwise they are 1-norms, or from probes something between */
  bool has_scaled_penalties; /* from both sides, which takes the root of a fixed row's ratio */
  kr_context *context;
  kr_row_sizes sizes;
  int64_t version;                /* of the operator's values, or 0 */
  int probes;                     /* 0 if they are exact */
  double contrast, largest_entry; /* off the diagonal, if they are exact */
  double gain;                    /* ||A u|| / ||u|| for the first probe */

  double complex shift;
  kr_row_statistics statistics;
} kr_row_norms;

/* Brings them up to date, which costs nothing if the values and the shift are the same. */
kr_status kr_row_norms_refresh(const kr_matvec *a, double complex shift, kr_row_norms *norms);

/* Estimates them anew from so many products, which leaves a relative noise of 1 / sqrt(count). */
kr_status kr_row_norms_probe(const kr_matvec *a, int count, kr_row_norms *norms);
void kr_row_norms_release(kr_row_norms *norms);

/* Runs one of the steps on vectors. The task needs no `sizes`. */
kr_status kr_row_norms_apply(const kr_row_norms *norms, kr_row_task task);

/* The ratio of the largest to the smallest, or 1 if there are none. */
static inline double kr_spread(kr_range range) {
  return range.high > 0 ? range.high / range.low : 1;
}

static inline kr_range kr_all_rows(const kr_row_statistics *s) {
  return (kr_range){fmin(s->free.low, s->fixed.low), fmax(s->free.high, s->fixed.high)};
}

/* A diagonal matrix has no free rows for its fixed ones to disturb. */
static inline bool kr_has_fixed_rows(const kr_row_statistics *s) {
  return s->fixed.high > 0 && s->free.high > 0;
}

/* Rows whose norms differ by more than this are in different units, or of different materials. It
   is well above the noise of the probes. */
static const double kr_uneven_spread = 100;

#endif
