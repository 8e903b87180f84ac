/* R (A - shift I) C for real diagonal R and C, applied factor by factor, for use by one solver. */
#ifndef KRAIT_LINALG_SCALING_SCALED_OPERATOR_H
#define KRAIT_LINALG_SCALING_SCALED_OPERATOR_H

#include "linalg/operator/matvec.h"
#include "linalg/operator/vector.h"

/* Each is null for the identity, or has one scale for each real number in a vector. */
typedef struct kr_diagonal_scales {
  void *left, *right;
} kr_diagonal_scales;

/* `dtype` is that of the vectors. The result borrows the scales, and keeps A's symmetry if left ==
   right and the shift allows it. On failure `*out` may still need destroying. */
kr_status kr_scaled_operator(kr_operator *a, kr_dtype dtype, double complex shift,
                             kr_diagonal_scales scales, kr_operator **out);

/* The operator A inside a scaled operator. */
const kr_operator *kr_unscaled_operator(const kr_operator *op);

/* out = factor scales .* x. `out` may be `x`. */
kr_status kr_scale_elements(kr_context *context, kr_space space, double factor, const void *scales,
                            const void *x, void *out);

#endif
