/* R (A - shift I) C for real diagonal R and C, applied factor by factor. It serves one solver. */
#ifndef KRAIT_LINALG_SCALING_SCALED_OPERATOR_H
#define KRAIT_LINALG_SCALING_SCALED_OPERATOR_H

#include "linalg/operator/matvec.h"
#include "linalg/operator/vector.h"

/* Each is null for the identity, or has a number for each element of the vectors' real view. */
typedef struct kr_diagonal_scales {
  void *left, *right;
} kr_diagonal_scales;

/* Its dtype is that of the vectors. It borrows the scales, and has A's symmetry if they are one
   array and the shift allows. On failure `*out` may still need destroying. */
kr_status kr_scaled_operator(kr_operator *a, kr_dtype dtype, double complex shift,
                             kr_diagonal_scales scales, kr_operator **out);

/* Its A. */
const kr_operator *kr_scaled_part(const kr_operator *op);

/* out = factor scales .* x. They may be the same. */
kr_status kr_scale_elements(kr_context *context, kr_space space, double factor, const void *scales,
                            const void *x, void *out);

#endif
