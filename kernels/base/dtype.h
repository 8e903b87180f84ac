/* Facts about dtypes, and access to single floating-point elements of any of them. */
#ifndef KRAIT_KERNELS_BASE_DTYPE_H
#define KRAIT_KERNELS_BASE_DTYPE_H

#include <float.h>

#include "kernels/base/inline.h"
#include "krait/array.h"

/* Each dtype, with its suffix in elements/. */
// clang-format off
#define KR_DTYPES(X)                                              \
  X(KR_BOOL, b8)                                                  \
  X(KR_I8, i8)   X(KR_I16, i16) X(KR_I32, i32) X(KR_I64, i64)     \
  X(KR_U8, u8)   X(KR_U16, u16) X(KR_U32, u32) X(KR_U64, u64)     \
  X(KR_F16, f16) X(KR_F32, f32) X(KR_F64, f64)                    \
  X(KR_C64, c64) X(KR_C128, c128)
// clang-format on

/* The length of a table that dtypes index. */
enum { KR_DTYPE_END = KR_C128 + 1 };

/* In bytes; 0 if `dtype` is not a dtype. */
KR_INLINE int64_t kr_dtype_size(kr_dtype dtype) {
  static const uint8_t sizes[KR_DTYPE_END] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 8, 16};
  return (unsigned)dtype < KR_DTYPE_END ? sizes[dtype] : 0;
}

KR_INLINE bool kr_is_complex(kr_dtype dtype) {
  return dtype == KR_C64 || dtype == KR_C128;
}

KR_INLINE bool kr_is_signed(kr_dtype dtype) {
  return dtype >= KR_I8 && dtype <= KR_I64;
}

KR_INLINE bool kr_is_unsigned(kr_dtype dtype) {
  return dtype >= KR_U8 && dtype <= KR_U64;
}

KR_INLINE bool kr_is_integer(kr_dtype dtype) {
  return kr_is_signed(dtype) || kr_is_unsigned(dtype);
}

/* Floating-point, whether real or complex. */
KR_INLINE bool kr_is_inexact(kr_dtype dtype) {
  return dtype >= KR_F16;
}

/* int64, uint64, float64 or complex128. Booleans count as signed. */
KR_INLINE kr_dtype kr_widest_of_kind(kr_dtype dtype) {
  if (kr_is_inexact(dtype)) {
    return kr_is_complex(dtype) ? KR_C128 : KR_F64;
  }
  return kr_is_unsigned(dtype) ? KR_U64 : KR_I64;
}

KR_INLINE bool kr_is_single(kr_dtype dtype) {
  return dtype == KR_F32 || dtype == KR_C64;
}

/* Whether an operator can have this dtype. The functions below take only these four. */
KR_INLINE bool kr_is_scalar_type(kr_dtype dtype) {
  return dtype == KR_F32 || dtype == KR_F64 || kr_is_complex(dtype);
}

KR_INLINE int kr_reals_per_entry(kr_dtype dtype) {
  return kr_is_complex(dtype) ? 2 : 1;
}

/* kr_dtype_size, in a form that static analysis can see is never 0. */
KR_INLINE int64_t kr_scalar_size(kr_dtype dtype) {
  return kr_is_single(dtype) ? (kr_is_complex(dtype) ? 8 : 4) : (kr_is_complex(dtype) ? 16 : 8);
}

KR_INLINE kr_dtype kr_real_type(kr_dtype dtype) {
  return kr_is_single(dtype) ? KR_F32 : KR_F64;
}

KR_INLINE kr_dtype kr_complex_type(kr_dtype dtype) {
  return kr_is_single(dtype) ? KR_C64 : KR_C128;
}

KR_INLINE kr_dtype kr_single_type(kr_dtype dtype) {
  return kr_is_complex(dtype) ? KR_C64 : KR_F32;
}

KR_INLINE double kr_epsilon(kr_dtype dtype) {
  return kr_is_single(dtype) ? FLT_EPSILON : DBL_EPSILON;
}

/* hypot is many times slower than a root, so it is kept for squares that are out of range. */
KR_INLINE double kr_abs(kr_complex z) {
  if (z.im == 0) {
    return fabs(z.re);
  }
  const double squares = z.re * z.re + z.im * z.im;
  return squares >= DBL_MIN / DBL_EPSILON && squares <= DBL_MAX ? sqrt(squares) : hypot(z.re, z.im);
}

/* Element access with the type chosen at run time: for set-up, not for inner loops. */
KR_INLINE kr_complex kr_load(const void *data, kr_dtype dtype, int64_t index) {
  const int64_t at = index * kr_reals_per_entry(dtype);
  kr_complex z = {0, 0};
  z.re = kr_is_single(dtype) ? ((const float *)data)[at] : ((const double *)data)[at];
  if (kr_is_complex(dtype)) {
    z.im = kr_is_single(dtype) ? ((const float *)data)[at + 1] : ((const double *)data)[at + 1];
  }
  return z;
}

KR_INLINE void kr_store(void *data, kr_dtype dtype, int64_t index, kr_complex z) {
  for (int part = 0; part < kr_reals_per_entry(dtype); part++) {
    const int64_t at = index * kr_reals_per_entry(dtype) + part;
    const double value = part == 0 ? z.re : z.im;
    if (kr_is_single(dtype)) {
      ((float *)data)[at] = (float)value;
    } else {
      ((double *)data)[at] = value;
    }
  }
}

#endif
