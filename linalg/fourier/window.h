/* Moving an array into a window on its endless continuation. */
#ifndef KRAIT_LINALG_FOURIER_WINDOW_H
#define KRAIT_LINALG_FOURIER_WINDOW_H

#include "linalg/array/buffer.h"

/* On each of the last `rank` axes, element i of the window stands for element i + start of the
   array. The other axes are alike. */
typedef struct kr_window {
  int rank;
  int64_t start[KR_MAX_FOURIER_RANK];
  bool is_periodic; /* the array repeats; otherwise it is 0 beyond its ends */
} kr_window;

/* Fills `seen`, which is contiguous, with what the window shows of the array. */
kr_status kr_fill_window(const kr_window *window, const kr_array *array, const kr_array *seen);

/* The adjoint: each element of the array, which is contiguous, becomes the sum of those that stand
   for it. */
kr_status kr_fold_window(const kr_window *window, const kr_array *seen, const kr_array *array);

#endif
