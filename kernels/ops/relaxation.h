/* The fused step of the smoothers and polynomial preconditioners. */
#ifndef KRAIT_KERNELS_OPS_RELAXATION_H
#define KRAIT_KERNELS_OPS_RELAXATION_H
#include "kernels/ops/sliced_matrix.h"
#include "kernels/ops/vector.h"

/* One step of a stationary iteration, in one pass:

     out = keep x + keep_older older + step weights .* (b + shift x - A source)

   A null vector counts as zero, and null weights as ones. Without a matrix, `source` holds the
   product already. `out` may be any of the vectors but the source of a matrix. */
typedef struct kr_relaxation {
  kr_space space;
  const kr_matrix *matrix;
  const void *source, *b, *x, *older;
  const void *weights; /* one for each element of the real view */
  double keep, keep_older, step, shift;
  void *out;
} kr_relaxation;

#endif
