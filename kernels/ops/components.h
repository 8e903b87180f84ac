/* The connected components of a matrix's graph, by union-find on any number of threads: Jaiganesh
   and Burtscher, HPDC 2018.

   `steps` has the distance from each row back to its parent, so a root has 0. A later root always
   goes under an earlier one, so a component's root is its first row, whatever the threads do. */
#ifndef KRAIT_KERNELS_OPS_COMPONENTS_H
#define KRAIT_KERNELS_OPS_COMPONENTS_H

#include "kernels/ops/matrix_entries.h"

KR_INLINE int32_t kr_step_at(const int32_t *steps, int32_t row) {
#ifdef __CUDA_ARCH__
  return ((const volatile int32_t *)steps)[row];
#else
  return __atomic_load_n(steps + row, __ATOMIC_RELAXED);
#endif
}

/* Returns whether the step was still `expected`. */
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes through it.
KR_INLINE bool kr_replace_step(int32_t *steps, int32_t row, int32_t expected, int32_t step) {
#ifdef __CUDA_ARCH__
  return atomicCAS(steps + row, expected, step) == expected;
#else
  return __sync_bool_compare_and_swap(steps + row, expected, step);
#endif
}

/* For a row that is no root, any ancestor will do as its parent, so such writes may race. */
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes through it.
KR_INLINE void kr_set_step(int32_t *steps, int32_t row, int32_t step) {
#ifdef __CUDA_ARCH__
  ((volatile int32_t *)steps)[row] = step;
#else
  __atomic_store_n(steps + row, step, __ATOMIC_RELAXED);
#endif
}

/* It shortens the path on its way. */
KR_INLINE int32_t kr_root_of(int32_t *steps, int32_t row) {
  for (int32_t step = kr_step_at(steps, row); step > 0;) {
    const int32_t next = kr_step_at(steps, row - step);
    if (next > 0) {
      kr_set_step(steps, row, step + next);
    }
    row -= step;
    step = next;
  }
  return row;
}

KR_INLINE void kr_join_row(const kr_matrix *a, int32_t *steps, int32_t row) {
  int32_t own = kr_root_of(steps, row);
  for (kr_row_cursor cursor = kr_row_open(a, row); kr_row_next(a, &cursor);) {
    int32_t other = cursor.value.re != 0 || cursor.value.im != 0 ? (int32_t)cursor.col : own;
    while (other != own) {
      other = kr_root_of(steps, other);
      own = other == own ? own : kr_root_of(steps, own);
      const int32_t first = own < other ? own : other;
      const int32_t last = own < other ? other : own;
      if (first == last || kr_replace_step(steps, last, 0, last - first)) {
        own = other = first;
      }
    }
  }
}

#endif
