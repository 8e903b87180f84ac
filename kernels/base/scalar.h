/* For the sources that the build compiles twice: as they are, and with KR_COMPLEX. */
#ifndef KRAIT_KERNELS_BASE_SCALAR_H
#define KRAIT_KERNELS_BASE_SCALAR_H

#include "kernels/base/dtype.h"

#include <complex.h>

#ifdef KR_COMPLEX

typedef double complex scalar;
#define TYPED(name) name##_complex

static inline scalar scalar_of(double re, double im) {
  return __builtin_complex(re, im);
}

static inline double real_part(scalar z) {
  return creal(z);
}

static inline double imaginary_part(scalar z) {
  return cimag(z);
}

static inline scalar conjugate(scalar z) {
  return conj(z);
}

static inline double magnitude(scalar z) {
  return kr_abs((kr_complex){creal(z), cimag(z)});
}

#else

typedef double scalar;
#define TYPED(name) name##_real

static inline scalar scalar_of(double re, double im) {
  (void)im;
  return re;
}

static inline double real_part(scalar x) {
  return x;
}

static inline double imaginary_part(scalar x) {
  (void)x;
  return 0;
}

static inline scalar conjugate(scalar x) {
  return x;
}

static inline double magnitude(scalar x) {
  return fabs(x);
}

#endif

#endif
