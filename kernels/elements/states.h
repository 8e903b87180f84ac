/* A reducer for the dtype T is a type and four functions:

     kr_state_NAME_T                           what it knows of some elements
     kr_start_NAME_T()                         of none
     kr_step_NAME_T(state, element, position)  of one more, at a later position
     kr_merge_NAME_T(state, state)             of two groups, in either order
     kr_finish_NAME_T(state)                   the result

   This file has what the dtypes share, and reducers.inc the rest. */
#ifndef KRAIT_KERNELS_ELEMENTS_STATES_H
#define KRAIT_KERNELS_ELEMENTS_STATES_H

#include "kernels/elements/types.h"

/* Squares summed in three ranges, each scaled so that it neither overflows nor underflows: Blue,
   ACM TOMS 4 (1978). */
typedef struct kr_squares {
  double small, medium, large;
} kr_squares;

#define KR_SQUARES_LIMIT 0x1p480 /* the medium range is within this factor of 1 */
#define KR_SQUARES_SCALE 0x1p600

KR_ELEMENT kr_squares kr_add_square(kr_squares sums, double x) {
  if (__builtin_expect(fabs(x) > KR_SQUARES_LIMIT, 0)) {
    sums.large += (x * (1 / KR_SQUARES_SCALE)) * (x * (1 / KR_SQUARES_SCALE));
  } else if (__builtin_expect(fabs(x) < 1 / KR_SQUARES_LIMIT, 0)) {
    sums.small += (x * KR_SQUARES_SCALE) * (x * KR_SQUARES_SCALE);
  } else {
    sums.medium += x * x; /* or a NaN */
  }
  return sums;
}

KR_ELEMENT double kr_root_of_squares(kr_squares sums) {
  const double down = 1 / KR_SQUARES_SCALE;
  if (sums.large > 0) {
    return sqrt(sums.large + sums.medium * down * down) * KR_SQUARES_SCALE;
  }
  return sums.medium == 0 ? sqrt(sums.small) * down : sqrt(sums.medium + sums.small * down * down);
}

#endif
