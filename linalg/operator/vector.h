/* BLAS-1 operations on contiguous vectors of a resolved context. Dot products and norms are
   all-reduced over its ranks. */
#ifndef KRAIT_LINALG_OPERATOR_VECTOR_H
#define KRAIT_LINALG_OPERATOR_VECTOR_H

#include <complex.h>

#include "kernels/runtime/collectives.h"

static inline double complex kr_number_of(kr_complex z) {
  return __builtin_complex(z.re, z.im);
}

static inline kr_complex kr_complex_of(double complex z) {
  return (kr_complex){creal(z), cimag(z)};
}

static inline kr_term kr_times(double complex factor, const void *vector) {
  return (kr_term){kr_complex_of(factor), vector};
}

kr_status kr_vector_clear(kr_context *context, kr_space space, void *x);

/* Sets every real part and every imaginary part to `value`. */
kr_status kr_vector_fill(kr_context *context, kr_space space, double value, void *x);

kr_status kr_vector_combine(kr_context *context, const kr_combination *combination);

/* out = factor x. They may be the same. */
kr_status kr_vector_scale(kr_context *context, kr_space space, double factor, const void *x,
                          void *out);

/* out = factor x, in single precision if x is in double, and in double if it is in single. */
kr_status kr_vector_convert(kr_context *context, kr_space space, double factor, const void *x,
                            void *out);

/* sum += factor x */
kr_status kr_vector_add(kr_context *context, kr_space space, double factor, const void *x,
                        void *sum);

/* Also gives the 2-norm of the result, which neither overflows nor underflows on the way. It is NaN
   or infinite only if the result, or its true norm, is. `out` may be null only for a single term
   with a factor of 1. */
kr_status kr_vector_combine_norm(kr_context *context, const kr_combination *combination,
                                 double *norm);
kr_status kr_vector_norm(kr_context *context, kr_space space, const void *x, double *norm);

/* The power of two that brings `norm` to between 1 and 2; scaling by it is exact. */
double kr_unit_scale(double norm);

/* `dots` gets one value for each dot product of the sweep. */
kr_status kr_vector_sweep(kr_context *context, const kr_sweep *sweep, double complex *dots);

/* The same without the all-reduce: `dots` gets this rank's partial sums. */
kr_status kr_vector_sweep_local(kr_context *context, const kr_sweep *sweep,
                                kr_complex dots[KR_MAX_DOTS]);

kr_status kr_vector_dot(kr_context *context, kr_space space, kr_dot_pair pair, double complex *dot);

/* Each real or imaginary part is uniform in [-1, 1], and depends only on `seed`, the rank and its
   index. */
kr_status kr_vector_randomize(kr_context *context, kr_space space, uint64_t seed, void *x);

/* The same times (n W)^-1/2, for a diagonal W over the n reals, so that rows of all scales count in
   its norm. Null `weights` leave it as it is. */
kr_status kr_vector_randomize_for(kr_context *context, kr_space space, uint64_t seed,
                                  const void *weights, void *x);

/* `count` vectors of the basis, from the `first` on. */
static inline kr_basis kr_basis_part(const kr_basis *basis, int64_t first, int64_t count) {
  return (kr_basis){basis->space, count, kr_basis_at(basis, first), basis->stride};
}

/* Its vectors as the columns of one array. */
static inline kr_array kr_basis_array(kr_context *context, const kr_basis *basis) {
  const kr_space space = basis->space;
  return (kr_array){basis->first,
                    context,
                    space.dtype,
                    2,
                    {space.length, basis->count},
                    .strides = {kr_scalar_size(space.dtype), basis->stride}};
}

/* v^H x and v^H y for each vector v of a basis of any size. */
kr_status kr_basis_mdot(kr_context *context, const kr_basis *basis, const void *x, const void *y,
                        double complex (*out)[2]);

/* The same in one all-reduce, straight after an SpMV. `out` has room for one more pair. */
kr_status kr_arnoldi_mdot(kr_context *context, const kr_basis *basis, const void *x, const void *y,
                          double complex (*out)[2]);

/* out = term + the sum of factors[k] times vector k, for a basis that is not empty. The term's
   vector may be null, or `out`. `norm` may be null. */
kr_status kr_basis_maxpy(kr_context *context, const kr_basis *basis, const double complex *factors,
                         kr_term term, void *out, double *norm);

/* x -= V V^H x, for an orthonormal basis V. */
kr_status kr_basis_remove(kr_context *context, const kr_basis *basis, void *x);

#endif
