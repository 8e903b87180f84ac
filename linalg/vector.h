/* Work on contiguous vectors of a resolved context, for the solvers. */
#ifndef KRAIT_LINALG_VECTOR_H
#define KRAIT_LINALG_VECTOR_H

#include "kernels/context.h"
#include "kernels/vector.h"

static inline kr_term kr_times(double factor, const void *vector) {
  return (kr_term){{factor, 0}, vector};
}

/* Every inner product of a loop that the host drives passes through here on its way from the back
   end to a method. This is the one place where sums over other processes would join in. */
kr_status kr_finish_sums(kr_context *context, kr_sums *sums);

kr_status kr_vector_clear(kr_context *context, kr_space space, void *x);
kr_status kr_vector_combine(kr_context *context, const kr_combination *combination);

/* Also gives the 2-norm of the result, which neither overflows nor underflows on the way. It is NaN
   or infinite only if the result, or its true norm, is. `out` may be null only for a single term
   with a factor of 1. */
kr_status kr_vector_combine_norm(kr_context *context, const kr_combination *combination,
                                 double *norm);
kr_status kr_vector_norm(kr_context *context, kr_space space, const void *x, double *norm);

/* Re(x^H y). */
kr_status kr_vector_dot(kr_context *context, kr_space space, const void *x, const void *y,
                        double *dot);

#endif
