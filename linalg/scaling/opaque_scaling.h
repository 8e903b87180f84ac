/* Scalings R A C of a matrix-free square operator, from row norms estimated by random probes. */
#ifndef KRAIT_LINALG_SCALING_OPAQUE_SCALING_H
#define KRAIT_LINALG_SCALING_OPAQUE_SCALING_H

#include "linalg/scaling/row_norms.h"

/* Scaling only the fixed rows brings them to the free rows' size, and adds no noise to the rest. */
typedef enum kr_opaque_scaling {
  KR_SCALE_FIXED_ROWS,
  KR_SCALE_ALL_ROWS,
  KR_SCALE_FIXED_BOTH_SIDES,
  KR_SCALE_ALL_BOTH_SIDES
} kr_opaque_scaling;

/* Collective. Allocates R on A's device, for vectors of `dtype` and the shift in `rows`. A
   two-sided scaling has C = R. On failure `*out` may still need releasing. */
kr_status kr_find_opaque_scales(kr_operator *a, const kr_row_norms *rows, kr_opaque_scaling kind,
                                kr_dtype dtype, void **out);

/* Allocates the reciprocals of `scales`. On failure `*out` may still need releasing. */
kr_status kr_invert_scales(kr_context *context, kr_space space, const void *scales, void **out);

#endif
