/* Lists of indices in ascending order: sorting a short one, and binary search. */
#ifndef KRAIT_KERNELS_BASE_SORT_H
#define KRAIT_KERNELS_BASE_SORT_H

#include "kernels/base/inline.h"

/* Shell sort, which is an insertion sort for fewer than 32 indices. */
KR_INLINE void kr_sort_indices(int32_t *columns, int32_t count) {
  int32_t gap = 1;
  while (gap < count / 16) {
    gap = 3 * gap + 1;
  }
  for (; gap > 0; gap /= 3) {
    for (int32_t k = gap; k < count; k++) {
      const int32_t column = columns[k];
      int32_t at = k;
      for (; at >= gap && columns[at - gap] > column; at -= gap) {
        columns[at] = columns[at - gap];
      }
      columns[at] = column;
    }
  }
}

/* How many of the sorted indices are less than `index`. */
KR_INLINE int32_t kr_count_below(const int32_t *indices, int32_t count, int32_t index) {
  int32_t below = 0;
  for (; count > 1; count -= count / 2) {
    below += indices[below + count / 2] < index ? count / 2 : 0;
  }
  return below + (count == 1 && indices[below] < index);
}

/* Binary search for the last element <= `number`, or else 0. In the ranks' offsets, that finds the
   owner of a global index. */
KR_INLINE int64_t kr_search_sorted(const int64_t *sorted, int64_t count, int64_t number) {
  int64_t low = 0;
  for (; count > 1; count -= count / 2) {
    low += sorted[low + count / 2] <= number ? count / 2 : 0;
  }
  return low;
}

#endif
