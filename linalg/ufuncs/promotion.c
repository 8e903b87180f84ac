#include "linalg/ufuncs/promotion.h"

#define SIGNED_FROM(dtype) KR_SET_FROM(dtype, KR_I64)
#define UNSIGNED_FROM(dtype) KR_SET_FROM(dtype, KR_U64)
#define INEXACT_FROM(dtype) KR_SET_FROM(dtype, KR_C128)
#define DOUBLES (KR_SET_OF(KR_F64) | KR_SET_OF(KR_C128))

kr_dtype_set kr_safe_casts(kr_dtype dtype) {
  static const kr_dtype_set casts[KR_DTYPE_END] = {
      [KR_BOOL] = KR_SET_FROM(KR_BOOL, KR_C128),
      [KR_I8] = SIGNED_FROM(KR_I8) | INEXACT_FROM(KR_F16),
      [KR_I16] = SIGNED_FROM(KR_I16) | INEXACT_FROM(KR_F32),
      [KR_I32] = SIGNED_FROM(KR_I32) | DOUBLES,
      [KR_I64] = SIGNED_FROM(KR_I64) | DOUBLES,
      [KR_U8] = UNSIGNED_FROM(KR_U8) | SIGNED_FROM(KR_I16) | INEXACT_FROM(KR_F16),
      [KR_U16] = UNSIGNED_FROM(KR_U16) | SIGNED_FROM(KR_I32) | INEXACT_FROM(KR_F32),
      [KR_U32] = UNSIGNED_FROM(KR_U32) | SIGNED_FROM(KR_I64) | DOUBLES,
      [KR_U64] = UNSIGNED_FROM(KR_U64) | DOUBLES,
      [KR_F16] = INEXACT_FROM(KR_F16),
      [KR_F32] = INEXACT_FROM(KR_F32),
      [KR_F64] = DOUBLES,
      [KR_C64] = INEXACT_FROM(KR_C64),
      [KR_C128] = INEXACT_FROM(KR_C128),
  };
  return casts[dtype];
}

/* NumPy's order is kr_dtype's, except that an unsigned type precedes the wider signed types. */
kr_dtype kr_least_of(kr_dtype_set set) {
  const kr_dtype least = set ? (kr_dtype)__builtin_ctz(set) : 0;
  if (kr_is_signed(least) && least != KR_I8 && (set & KR_SET_OF(least - KR_I16 + KR_U8))) {
    return (kr_dtype)__builtin_ctz(set & UNSIGNED_FROM(KR_U8));
  }
  return least;
}

static int kind_of(kr_dtype dtype) {
  if (kr_is_inexact(dtype)) {
    return kr_is_complex(dtype) ? 4 : 3;
  }
  return kr_is_signed(dtype) ? 2 : kr_is_unsigned(dtype);
}

bool kr_takes_result(kr_dtype to, kr_dtype from) {
  return to == from || kind_of(to) >= kind_of(from);
}

bool kr_holds_integer(kr_dtype dtype, int64_t value, bool is_unsigned) {
  const int64_t bits = 8 * kr_dtype_size(dtype) - kr_is_signed(dtype);
  if (value < 0) {
    return is_unsigned ? dtype == KR_U64 : kr_is_signed(dtype) && ~value >> bits == 0;
  }
  return bits == 64 || value >> bits == 0;
}
