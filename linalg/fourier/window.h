/* Copying an array into a window on its zero-padded or periodic extension. */
#ifndef KRAIT_LINALG_FOURIER_WINDOW_H
#define KRAIT_LINALG_FOURIER_WINDOW_H

#include "linalg/array/buffer.h"

/* On each of the last `rank` axes, element i of the window is element i + start of the extended
   array. On the other axes the two have equal extents. */
typedef struct kr_window {
  int rank;
  int64_t start[KR_MAX_FOURIER_RANK];
  bool is_periodic; /* the array repeats; otherwise it is 0 beyond its ends */
} kr_window;

/* Fills `padded`, which is contiguous, with the window's part of the extended array. */
kr_status kr_fill_window(const kr_window *window, const kr_array *array, const kr_array *padded);

/* The adjoint: sets each element of the contiguous `array` to the sum of its images in `padded`. */
kr_status kr_fold_window(const kr_window *window, const kr_array *padded, const kr_array *array);

#endif
