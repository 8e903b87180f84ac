/* The tests of a 2 x 2 pivot D = [a, c; b, d] with |c| = |b|: Duff and Reid, ACM Trans. Math.
   Softw. 9 (1983). */
#ifndef KRAIT_KERNELS_OPS_PIVOT_TESTS_H
#define KRAIT_KERNELS_OPS_PIVOT_TESTS_H

#include "kernels/base/dtype.h"

/* An elimination of an equilibrated matrix has failed once an entry is this large. */
#define KR_MAX_FACTOR_ENTRY 1e30

/* Magnitudes. */
typedef struct kr_pivot_pair {
  double a, b, d, determinant;
} kr_pivot_pair;

/* Whether D is nonsingular beyond doubt, given the rounding errors in its two rows. */
KR_INLINE bool kr_is_nonsingular_pair(kr_pivot_pair p, double threshold, const double errors[2]) {
  return p.determinant > threshold * p.b * p.b && p.b > errors[0] &&
         p.determinant > errors[0] * p.d + errors[1] * p.a + p.b * sqrt(errors[0] * errors[1]);
}

/* Whether |D^-1| (u, v) is at most 1 / threshold, for the largest other entries of the two rows. */
KR_INLINE bool kr_pair_bounds_factor(kr_pivot_pair p, double threshold, double u, double v) {
  return threshold * (p.d * u + p.b * v) <= p.determinant &&
         threshold * (p.b * u + p.a * v) <= p.determinant;
}

#endif
