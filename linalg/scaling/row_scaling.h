/* Scalings K = R (A - shift I) C of a square matrix, found from its entries on the host. */
#ifndef KRAIT_LINALG_SCALING_ROW_SCALING_H
#define KRAIT_LINALG_SCALING_ROW_SCALING_H

#include "linalg/distributed/local_entries.h"

/* Ranks exchange this struct for their ghost rows. */
typedef struct kr_scaled_row {
  double size;         /* the 1-norm of the row of A - shift I */
  double left, right;  /* its elements of R and C */
  int32_t is_fixed;    /* as in kernels/ops/row_sizes.h */
  int32_t is_isolated; /* it has only its diagonal entry */
} kr_scaled_row;

typedef struct kr_row_scaling {
  kr_arena *arena;
  kr_local_entries entries;
  double complex shift;
  kr_scaled_row *rows; /* the local rows, and then the ghost rows */

  /* The symmetry of K. Unless it is KR_GENERAL, K omits the off-diagonal entries in the isolated
     rows' columns, so it equals R (A - shift I) C only on vectors that are zero in those rows. */
  kr_symmetry symmetry;
} kr_row_scaling;

/* Starts with R = C = I. The functions here that return a status are collective. */
kr_status kr_row_scaling_start(kr_arena *arena, kr_operator *a, double complex shift,
                               kr_row_scaling *out);

/* Makes R the inverse of the rows' sizes. */
void kr_scale_rows_to_unit_size(kr_row_scaling *s);

/* Rows whose norms differ by more than this may be in different units, a factor of 10 or more. */
static const double kr_unit_spread = 8;

/* Looks for an R that makes K symmetric or Hermitian, and sets `symmetry` if there is one. An R
   other than I counts only if it also brings the rows' sizes closer together. */
kr_status kr_find_symmetric_scaling(kr_row_scaling *s);

/* Scales the fixed rows to the size of the free rows, preserving the symmetry of K. */
kr_status kr_scale_fixed_rows(kr_row_scaling *s);

/* The range of the sizes of the free rows of R (A - shift I), over all ranks. */
kr_status kr_range_of_free_rows(const kr_row_scaling *s, kr_range *out);

/* Stores K as a sparse matrix, distributed as A is. `*k` is null or from an earlier call for the
   same A. If the pattern's hash equals `*signature`, only the values of `*k` are replaced. */
kr_status kr_store_scaled_matrix(const kr_row_scaling *s, uint64_t *signature, kr_operator **k);

/* Entry `k` of A - shift I, which is in `row`; or 0 if K omits it. */
static inline double complex kr_kept_entry(const kr_row_scaling *s, int32_t row, int32_t k) {
  const int32_t column = s->entries.a.col_idx[k];
  const double complex value = kr_value_at(&s->entries.a, k);
  if (column == row) {
    return value - s->shift;
  }
  return s->symmetry != KR_GENERAL && s->rows[column].is_isolated ? 0 : value;
}

#endif
