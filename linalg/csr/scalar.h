/* A host matrix's entries, in the sources that are compiled for real and for complex values. */
#ifndef KRAIT_LINALG_CSR_SCALAR_H
#define KRAIT_LINALG_CSR_SCALAR_H

#include "kernels/base/scalar.h"
#include "linalg/csr/host_csr.h"

/* |z| with no guard against overflow, so for equilibrated entries only. */
static inline double size_of(scalar z) {
#ifdef KR_COMPLEX
  return sqrt(creal(z) * creal(z) + cimag(z) * cimag(z));
#else
  return fabs(z);
#endif
}

static inline scalar conjugate_if(bool condition, scalar z) {
  return condition ? conjugate(z) : z;
}

static inline scalar *values_of(const kr_host_csr *a) {
  return (scalar *)a->values;
}

#endif
