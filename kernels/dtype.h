/* Facts about dtypes, and access to single floating-point elements of any of them. */
#ifndef KRAIT_KERNELS_DTYPE_H
#define KRAIT_KERNELS_DTYPE_H

#include <float.h>

#include "kernels/inline.h"
#include "krait/array.h"

typedef struct kr_complex {
  double re, im;
} kr_complex;

/* In bytes; 0 if `dtype` is not a dtype. */
KR_INLINE int64_t kr_dtype_size(kr_dtype dtype) {
  switch (dtype) {
    case KR_BOOL:
    case KR_I8:
    case KR_U8:
      return 1;
    case KR_I16:
    case KR_U16:
    case KR_F16:
      return 2;
    case KR_I32:
    case KR_U32:
    case KR_F32:
      return 4;
    case KR_I64:
    case KR_U64:
    case KR_F64:
    case KR_C64:
      return 8;
    case KR_C128:
      return 16;
  }
  return 0;
}

const char *kr_dtype_name(kr_dtype dtype);

KR_INLINE bool kr_is_complex(kr_dtype dtype) {
  return dtype == KR_C64 || dtype == KR_C128;
}

KR_INLINE bool kr_is_single(kr_dtype dtype) {
  return dtype == KR_F32 || dtype == KR_C64;
}

/* Whether it is one of the four types that operators have. The functions below take only those. */
KR_INLINE bool kr_is_scalar_type(kr_dtype dtype) {
  return dtype == KR_F32 || dtype == KR_F64 || kr_is_complex(dtype);
}

/* The real numbers in one element. */
KR_INLINE int kr_parts(kr_dtype dtype) {
  return kr_is_complex(dtype) ? 2 : 1;
}

KR_INLINE kr_dtype kr_real_type(kr_dtype dtype) {
  return kr_is_single(dtype) ? KR_F32 : KR_F64;
}

KR_INLINE kr_dtype kr_complex_type(kr_dtype dtype) {
  return kr_is_single(dtype) ? KR_C64 : KR_C128;
}

KR_INLINE double kr_epsilon(kr_dtype dtype) {
  return kr_is_single(dtype) ? FLT_EPSILON : DBL_EPSILON;
}

KR_INLINE double kr_abs(kr_complex z) {
  return z.im == 0 ? fabs(z.re) : hypot(z.re, z.im);
}

/* Element access with the type chosen at run time: for set-up, not for inner loops. */
KR_INLINE kr_complex kr_load(const void *data, kr_dtype dtype, int64_t index) {
  const int64_t at = index * kr_parts(dtype);
  kr_complex z = {0, 0};
  z.re = kr_is_single(dtype) ? ((const float *)data)[at] : ((const double *)data)[at];
  if (kr_is_complex(dtype)) {
    z.im = kr_is_single(dtype) ? ((const float *)data)[at + 1] : ((const double *)data)[at + 1];
  }
  return z;
}

KR_INLINE void kr_store(void *data, kr_dtype dtype, int64_t index, kr_complex z) {
  for (int part = 0; part < kr_parts(dtype); part++) {
    const int64_t at = index * kr_parts(dtype) + part;
    const double value = part == 0 ? z.re : z.im;
    if (kr_is_single(dtype)) {
      ((float *)data)[at] = (float)value;
    } else {
      ((double *)data)[at] = value;
    }
  }
}

#endif
