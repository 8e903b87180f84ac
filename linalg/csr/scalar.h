/* For the sources that the build compiles twice: as they are, and with KR_COMPLEX. */
#ifndef KRAIT_LINALG_CSR_SCALAR_H
#define KRAIT_LINALG_CSR_SCALAR_H

#include "linalg/csr/host_csr.h"

#ifdef KR_COMPLEX

typedef double complex scalar;
#define TYPED(name) name##_complex

/* |z| with no guard against overflow, so for equilibrated entries only. */
static inline double size_of(scalar z) {
  return sqrt(creal(z) * creal(z) + cimag(z) * cimag(z));
}

static inline scalar conjugate_if(bool condition, scalar z) {
  return condition ? conj(z) : z;
}

#else

typedef double scalar;
#define TYPED(name) name##_real

static inline double size_of(scalar x) {
  return fabs(x);
}

static inline scalar conjugate_if(bool condition, scalar x) {
  (void)condition;
  return x;
}

#endif

static inline scalar *values_of(const kr_host_csr *a) {
  return (scalar *)a->values;
}

#endif
