/* The entries of a sum of terms, a row at a time, for a device that has a thread for each. */
#ifndef KRAIT_KERNELS_OPS_TERM_ENTRIES_H
#define KRAIT_KERNELS_OPS_TERM_ENTRIES_H

#include "kernels/ops/linear_terms.h"

KR_INLINE bool kr_is_in_box(const kr_box *box, int ndim, const int64_t *index) {
  bool holds = true;
  for (int axis = 0; axis < ndim; axis++) {
    holds &= index[axis] >= box->begin[axis] && index[axis] < box->end[axis];
  }
  return holds;
}

KR_INLINE kr_complex kr_term_coefficient(const kr_linear_term *term, kr_dtype dtype, int ndim,
                                         const int64_t *index) {
  kr_complex c = term->scale;
  for (const kr_factor *f = term->factors; f < term->factors + term->factor_count; f++) {
    const kr_complex z = kr_load(f->data, dtype, kr_affine_at(&f->at, ndim, index));
    const double im = f->is_conjugate ? -z.im : z.im;
    const kr_complex product = {c.re * z.re - c.im * im,
                                kr_is_complex(dtype) ? c.re * im + c.im * z.re : 0};
    c = product;
  }
  return c;
}

/* A row that grows in the order of its columns. */
typedef struct kr_sorted_row {
  kr_dtype dtype;
  int32_t *columns;
  void *values;
  int32_t length;
} kr_sorted_row;

KR_INLINE void kr_add_to_row(kr_sorted_row *row, int32_t column, kr_complex value) {
  int32_t place = row->length;
  while (place > 0 && row->columns[place - 1] >= column) {
    place--;
  }
  if (place < row->length && row->columns[place] == column) {
    const kr_complex old = kr_load(row->values, row->dtype, place);
    value.re += old.re;
    value.im += old.im;
  } else {
    for (int32_t k = row->length++; k > place; k--) {
      row->columns[k] = row->columns[k - 1];
      kr_store(row->values, row->dtype, k, kr_load(row->values, row->dtype, k - 1));
    }
    row->columns[place] = column;
  }
  kr_store(row->values, row->dtype, place, value);
}

/* `out` starts empty, with room for the row. */
KR_INLINE void kr_write_term_row(const kr_linear_terms *all, int32_t row, kr_sorted_row *out) {
  int64_t index[KR_MAX_NDIM];
  for (int axis = all->ndim - 1; axis >= 0; axis--) {
    index[axis] = row % (int32_t)all->shape[axis];
    row /= (int32_t)all->shape[axis];
  }
  for (const kr_linear_term *term = all->terms; term < all->terms + all->count; term++) {
    if (kr_is_in_box(&term->box, all->ndim, index)) {
      kr_add_to_row(out, (int32_t)kr_affine_at(&term->source, all->ndim, index),
                    kr_term_coefficient(term, out->dtype, all->ndim, index));
    }
  }
}

#endif
