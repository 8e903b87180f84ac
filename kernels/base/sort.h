/* Sorting a short list of indices into ascending order. */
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

#endif
