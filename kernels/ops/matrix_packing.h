/* Loading new values into a sparse matrix whose layout is fixed. A back end assembles,
   classifies and packs in turn, each over all of its indices in parallel. */
#ifndef KRAIT_KERNELS_OPS_MATRIX_PACKING_H
#define KRAIT_KERNELS_OPS_MATRIX_PACKING_H

#include "kernels/ops/sliced_matrix.h"

KR_INLINE void kr_assemble_entry(const kr_matrix *a, const kr_assembly *assembly, const void *given,
                                 int64_t entry) {
  const int64_t begin = assembly->starts ? assembly->starts[entry] : entry;
  const int64_t end = assembly->starts ? assembly->starts[entry + 1] : entry + 1;
  kr_complex sum = {-0.0, -0.0}; /* which keeps the sign of a zero */
  for (int64_t k = begin; k < end; k++) {
    const uint32_t source = assembly->sources ? assembly->sources[k] : (uint32_t)k;
    const kr_complex value = kr_load(given, a->dtype, source & ~KR_SOURCE_CONJUGATE);
    sum.re += value.re;
    sum.im += (source & KR_SOURCE_CONJUGATE) ? -value.im : value.im;
  }
  kr_store(a->csr.values, a->dtype, entry, sum);
}

/* Whether each band of a slice holds one value, which then becomes its step's constant. */
KR_INLINE bool kr_find_constants(const kr_matrix *a, int64_t index) {
  const kr_slice slice = a->slices[index];
  const kr_band *bands = a->bands + slice.pattern;
  int64_t entry = a->csr.row_ptr[index * KR_SLICE_ROWS];
  for (uint32_t lane = 1; lane != 0; lane <<= 1) {
    for (int k = 0; k < slice.width; k++) {
      if ((bands[k].lanes & lane) == 0) {
        continue;
      }
      const kr_complex value = kr_load(a->csr.values, a->dtype, entry++);
      if ((bands[k].lanes & (lane - 1)) == 0) {
        kr_store(a->constants, a->dtype, slice.values + k, value);
      }
      const kr_complex first = kr_load(a->constants, a->dtype, slice.values + k);
      if (value.re != first.re || value.im != first.im) {
        return false;
      }
    }
  }
  return true;
}

/* Marks a slice of bands as constant or not, by its CSR values. */
KR_INLINE void kr_classify_slice(const kr_matrix *a, int64_t index) {
  kr_slice *slice = &a->slices[index];
  if (slice->kind == KR_SLICE_BANDED || slice->kind == KR_SLICE_CONSTANT) {
    slice->kind = kr_find_constants(a, index) ? KR_SLICE_CONSTANT : KR_SLICE_BANDED;
  }
}

/* A constant slice leaves its part of `values` untouched, which on a host takes no memory. */
KR_INLINE bool kr_needs_packing(const kr_slice *slice) {
  return slice->kind == KR_SLICE_BANDED || slice->kind == KR_SLICE_GATHERED;
}

/* Copies a row's CSR values into its lane, with zeros in the steps where it has no entry. */
KR_INLINE void kr_pack_row(const kr_matrix *a, int64_t row) {
  const kr_slice slice = a->slices[row / KR_SLICE_ROWS];
  int64_t entry = a->csr.row_ptr[kr_min(row, a->rows)];
  for (int k = 0; k < slice.width; k++) {
    const bool present = slice.kind == KR_SLICE_GATHERED
                             ? a->columns[kr_slot(slice.pattern + k, row)] >= 0
                             : kr_has_lane(a->bands[slice.pattern + k].lanes, row);
    const kr_complex zero = {0, 0};
    const kr_complex value = present ? kr_load(a->csr.values, a->dtype, entry++) : zero;
    kr_store(a->values, a->dtype, kr_slot(slice.values + k, row), value);
  }
}

#endif
