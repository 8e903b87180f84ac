/* Entry-by-entry access to a sparse matrix or a stencil, for symmetry checks and Jacobi weights. */
#ifndef KRAIT_KERNELS_OPS_MATRIX_ENTRIES_H
#define KRAIT_KERNELS_OPS_MATRIX_ENTRIES_H

#include "kernels/ops/sliced_matrix.h"

/* Walks through one row. In a stencil, boundaries can bring a column up more than once. */
typedef struct kr_row_cursor {
  int64_t row, next, end, stride;
  int64_t col; /* of the term that kr_row_next found */
  kr_complex value;
} kr_row_cursor;

KR_INLINE kr_row_cursor kr_row_open(const kr_matrix *a, int64_t row) {
  const int64_t slice = row / KR_SLICE_ROWS;
  const int64_t own = row - a->first_row;
  const int64_t begin = a->csr.row_ptr ? a->csr.row_ptr[own] : a->slices[slice].pattern;
  const int64_t end = a->csr.row_ptr ? a->csr.row_ptr[own + 1] : begin + a->slices[slice].width;
  const kr_row_cursor cursor = {row, begin, end, 1, 0, {0, 0}};
  return cursor;
}

/* Visits at most `terms` evenly spaced entries, so that a dense row costs no more than others. */
KR_INLINE kr_row_cursor kr_row_sample(const kr_matrix *a, int64_t row, int64_t terms) {
  kr_row_cursor cursor = kr_row_open(a, row);
  if (cursor.end - cursor.next > terms) {
    cursor.stride = kr_divide_up(cursor.end - cursor.next, terms);
  }
  return cursor;
}

/* Sample sizes. A row's scale is computed once for each neighbour, its Jacobi weight only once. */
enum { KR_TERMS_FOR_SCALE = 64, KR_TERMS_FOR_WEIGHT = 1024 };

KR_INLINE kr_complex kr_band_value(const kr_matrix *a, const kr_band *band, int64_t row) {
  const kr_slice *slice = &a->slices[row / KR_SLICE_ROWS];
  const int64_t step = (int64_t)slice->values + band->step;
  return slice->kind == KR_SLICE_CONSTANT ? kr_load(a->constants, a->dtype, step)
                                          : kr_load(a->values, a->dtype, kr_slot(step, row));
}

KR_INLINE bool kr_row_next(const kr_matrix *a, kr_row_cursor *cursor) {
  while (cursor->next < cursor->end) {
    const int64_t k = cursor->next;
    cursor->next += cursor->stride;
    if (a->csr.row_ptr) {
      cursor->col = a->csr.col_idx[k];
      cursor->value = kr_load(a->csr.values, a->dtype, k);
      return true;
    }
    if (kr_has_lane(a->bands[k].lanes, cursor->row)) {
      cursor->col = cursor->row + a->bands[k].offset;
      cursor->value = kr_band_value(a, &a->bands[k], cursor->row);
      return true;
    }
  }
  return false;
}

KR_INLINE kr_complex kr_entry(const kr_matrix *a, int64_t row, int64_t col) {
  const kr_row_cursor cursor = kr_row_open(a, row);
  kr_complex sum = {0, 0};
  if (!a->csr.row_ptr) {
    for (const kr_band *band = a->bands + cursor.next; band < a->bands + cursor.end; band++) {
      if (band->offset == col - row && kr_has_lane(band->lanes, row)) {
        const kr_complex value = kr_band_value(a, band, row);
        sum.re += value.re;
        sum.im += value.im;
      }
    }
    return sum;
  }

  int64_t low = cursor.next;
  for (int64_t count = cursor.end - low; count > 1; count -= count / 2) {
    low += a->csr.col_idx[low + count / 2] <= col ? count / 2 : 0;
  }
  const bool found = low < cursor.end && a->csr.col_idx[low] == col;
  return found ? kr_load(a->csr.values, a->dtype, low) : sum;
}

/* About the row's largest magnitude. */
KR_INLINE double kr_row_scale(const kr_matrix *a, int64_t row) {
  kr_row_cursor cursor = kr_row_sample(a, row, KR_TERMS_FOR_SCALE);
  double scale = 0;
  while (kr_row_next(a, &cursor)) {
    scale = kr_larger(scale, kr_abs(cursor.value));
  }
  return scale;
}

/* Assembling a_ij and a_ji in different orders leaves them a few roundings apart, measured against
   the terms that were summed, for which the scales of the two rows stand in. */
KR_INLINE bool kr_is_beyond_rounding(const kr_matrix *a, const kr_asymmetry *pair, bool conjugate) {
  const kr_complex gap = {pair->value.re - pair->mirror.re,
                          pair->value.im - (conjugate ? -pair->mirror.im : pair->mirror.im)};
  const double allowed = KR_SYMMETRY_ROUNDINGS * kr_epsilon(a->dtype);
  if (!(kr_abs(gap) > allowed * kr_abs(pair->value))) {
    return false;
  }
  const double rows = sqrt(kr_row_scale(a, pair->row)) * sqrt(kr_row_scale(a, pair->col));
  return kr_abs(gap) > allowed * rows;
}

/* The cursor's first a_ij that differs from a_ji or, with `conjugate`, from conj(a_ji). */
KR_INLINE kr_asymmetry kr_first_asymmetry(const kr_matrix *a, kr_row_cursor cursor,
                                          bool conjugate) {
  const int64_t row = cursor.row;
  while (kr_row_next(a, &cursor)) {
    const kr_complex value = a->csr.row_ptr ? cursor.value : kr_entry(a, row, cursor.col);
    const kr_asymmetry pair = {row, cursor.col, value, kr_entry(a, cursor.col, row)};
    if (kr_is_beyond_rounding(a, &pair, conjugate)) {
      return pair;
    }
  }
  const kr_asymmetry none = {-1, -1, {0, 0}, {0, 0}};
  return none;
}

/* The magnitude of the shifted diagonal entry, with a minus sign if it is negligible.

   Optimisers put a tiny multiple of I where a saddle-point matrix has its zero block, and dividing
   by that does as much harm as dividing by zero. A definite matrix has such a row only if its
   diagonal spans more than eight decades, and even then kr_substitute_diagonal is seldom larger. */
KR_INLINE double kr_signed_diagonal(const kr_matrix *a, int64_t row, kr_complex shift) {
  kr_complex diagonal = kr_entry(a, row, row);
  diagonal.re -= shift.re;
  diagonal.im -= shift.im;
  const double size = kr_abs(diagonal);
  return size > 1e-4 * kr_row_scale(a, row) ? size : -size;
}

KR_INLINE double kr_pivot_of(const kr_matrix *a, const kr_jacobi *jacobi, int64_t row) {
  return jacobi->signed_diagonals ? jacobi->signed_diagonals[row]
                                  : kr_signed_diagonal(a, row, jacobi->shift);
}

/* What stands in for a negligible diagonal entry: the sum of |a_ij|^2 / |a_jj|, which in a
   saddle-point matrix is the diagonal of the approximate Schur complement; or, if every neighbour's
   diagonal entry is negligible too, the row's largest magnitude. */
KR_INLINE double kr_substitute_diagonal(const kr_matrix *a, const kr_jacobi *jacobi, int64_t row) {
  double schur = 0;
  double largest = 0;
  kr_row_cursor cursor = kr_row_sample(a, row, KR_TERMS_FOR_WEIGHT);
  while (kr_row_next(a, &cursor)) {
    if (cursor.col != row) {
      const double size = kr_abs(cursor.value);
      const double pivot = kr_pivot_of(a, jacobi, cursor.col);
      schur += pivot > 0 ? size * (size / pivot) : 0;
      largest = kr_larger(largest, size);
    }
  }
  return schur > 0 ? schur * (double)cursor.stride : largest;
}

/* Raises a diagonal entry that is small beside an a_ij whose a_jj is small too, as in the middle of
   a spectrum, where dividing by the diagonal would only spread the eigenvalues. In a definite
   matrix |a_ij|^2 <= |a_ii a_jj|, so nothing changes there; nor does it if a neighbour's
   kr_substitute_diagonal depends on this entry. */
KR_INLINE double kr_raise_weak_diagonal(const kr_matrix *a, const kr_jacobi *jacobi, int64_t row,
                                        double diagonal) {
  double raised = diagonal;
  kr_row_cursor cursor = kr_row_sample(a, row, KR_TERMS_FOR_WEIGHT);
  while (kr_row_next(a, &cursor)) {
    const double size = kr_abs(cursor.value);
    if (size > diagonal && cursor.col != row) {
      const double pivot = kr_pivot_of(a, jacobi, cursor.col);
      if (!(pivot > 0)) {
        return diagonal;
      }
      raised = kr_larger(raised, size * (size / kr_larger(size, pivot)));
    }
  }
  return raised;
}

/* Stores and returns the row's Jacobi weight, which is always positive and finite: a row that is
   empty, or holds a NaN for the solve to report, gets 1. */
KR_INLINE double kr_jacobi_row(const kr_matrix *a, const kr_jacobi *jacobi, int64_t row) {
  const double pivot = kr_pivot_of(a, jacobi, row);
  const double size = pivot > 0 ? kr_raise_weak_diagonal(a, jacobi, row, pivot)
                                : kr_larger(-pivot, kr_substitute_diagonal(a, jacobi, row));
  const double smallest = kr_is_single(a->dtype) ? FLT_MIN : DBL_MIN;
  const double weight = size >= smallest && size <= 1 / smallest ? 1 / size : 1;
  const kr_complex twice = {weight, weight};
  kr_store(jacobi->weights, jacobi->dtype, row, twice);
  return weight;
}

#endif
