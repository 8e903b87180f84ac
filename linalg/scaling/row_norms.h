/* An operator's row norms: exact if its entries are stored, and otherwise estimated from products
   with random vectors (probes). Pass the adjoint for column norms. These calls are collective. */
#ifndef KRAIT_LINALG_SCALING_ROW_NORMS_H
#define KRAIT_LINALG_SCALING_ROW_NORMS_H

#include "linalg/operator/matvec.h"
#include "linalg/operator/vector.h"

/* For A - shift I, over all ranks. kernels/ops/row_sizes.h defines free and fixed rows. */
typedef struct kr_row_statistics {
  kr_range free, fixed; /* {infinity, 0} if there are none */
  kr_range diagonal;    /* of the magnitudes */
  bool has_penalty;     /* some fixed row has off-diagonal entries */
  bool has_empty_row, has_nan;

  /* A's entries have similar magnitudes, or its diagonal dominates; if it is matrix-free, its row
     norms are similar. Such a matrix is unlikely to have tiny eigenvalues far below the others. */
  bool is_regular;
} kr_row_statistics;

/* The caller zeroes it, and may set the first three members. */
typedef struct kr_row_norms {
  bool is_euclidean;         /* otherwise 1-norms or, from probes, between the two norms */
  bool has_scaled_penalties; /* two-sided scaling took the root of the fixed rows' ratio */
  bool wants_concentration;  /* of a square operator, which may cost a product more */
  kr_context *context;
  kr_row_sizes sizes;
  int64_t version;                /* of the operator's values, or 0 */
  int probes;                     /* 0 if the norms are exact */
  double contrast, largest_entry; /* off the diagonal, if the norms are exact */
  bool is_connected;              /* each row but the first has an entry before the diagonal */
  double gain;                    /* ||A u|| / ||u|| for the first probe */
  double least_norm;              /* ||A^2 u|| / ||A u|| for it */

  double complex fingerprint; /* a random sum of the last probe's A u, with rows of unit size */

  /* The square of ||A|| over the largest row's norm, from probes; or 0. A Hermitian A has at least
     so many entries in a row, and if they are many, a few eigenvalues hold most of it. */
  double concentration;

  double complex shift;
  kr_row_statistics statistics;
} kr_row_norms;

/* Updates the norms, unless the operator's values and the shift are unchanged. */
kr_status kr_row_norms_refresh(const kr_matvec *a, double complex shift, kr_row_norms *norms);

/* For norms that came from probes: whether one more product shows that the operator is the same.
   `vectors` is workspace, and each is as long as the operator's longer side. */
kr_status kr_row_norms_verify(const kr_matvec *a, const kr_row_norms *norms, void *const vectors[2],
                              bool *is_same);

/* Estimates the norms afresh from `count` probes, with a relative noise of 1 / sqrt(count). */
kr_status kr_row_norms_probe(const kr_matvec *a, int count, kr_row_norms *norms);
void kr_row_norms_release(kr_row_norms *norms);

/* Runs a row task that acts on vectors, filling in `task.sizes` from `norms`. */
kr_status kr_row_norms_apply(const kr_row_norms *norms, kr_row_task task);

/* high / low, or 1 for an empty range. */
static inline double kr_spread(kr_range range) {
  return range.high > 0 ? range.high / range.low : 1;
}

static inline kr_range kr_all_rows(const kr_row_statistics *s) {
  return (kr_range){fmin(s->free.low, s->fixed.low), fmax(s->free.high, s->fixed.high)};
}

/* False for a diagonal matrix, which has no free rows for the fixed rows to disturb. */
static inline bool kr_has_fixed_rows(const kr_row_statistics *s) {
  return s->fixed.high > 0 && s->free.high > 0;
}

/* Row norms that differ by more than this factor indicate different units or materials. It is well
   above the noise of the probes. */
static const double kr_uneven_spread = 100;

#endif
