/* float16 is only stored: its arithmetic is float32's, rounded after each function, as in NumPy. */
#ifndef KRAIT_KERNELS_ELEMENTS_HALF_H
#define KRAIT_KERNELS_ELEMENTS_HALF_H

#include "kernels/elements/types.h"

#ifdef __CUDA_ARCH__

KR_ELEMENT float kr_half_to_float(kr_f16 h) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h));
  return x;
}

KR_ELEMENT kr_f16 kr_float_to_half(float x) {
  kr_f16 h;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x));
  return h;
}

#endif

/* A float16 has 5 bits of exponent with a bias of 15, and 10 of fraction; a double has 11 with a
   bias of 1023, and 52. */
KR_ELEMENT double kr_widen_f16(kr_f16 h) {
  const uint64_t magnitude = h & 0x7fffU;
  const uint64_t bias = magnitude >= 0x7c00 ? 2047 - 31 : 1023 - 15;
  const double x = magnitude < 0x400 ? (double)(int32_t)magnitude * 0x1p-24
                                     : kr_with_bits((magnitude << 42) + (bias << 52));
  return h & 0x8000 ? -x : x;
}

/* Rounds to the nearest, and ties to even. */
KR_ELEMENT kr_f16 kr_from_f64_f16(double x) {
  const uint64_t sign = kr_bits_of(x) >> 48 & 0x8000;
  const double magnitude = fabs(x);
  if (!(magnitude < 65520)) {
    return (kr_f16)(sign | (magnitude >= 65520 ? 0x7c00 : 0x7e00));
  }
  if (magnitude < 0x1p-14) {
    return (kr_f16)(sign | (uint64_t)rint(magnitude * 0x1p24));
  }
  const uint64_t bits = kr_bits_of(magnitude) - ((uint64_t)(1023 - 15) << 52);
  return (kr_f16)(sign | (bits + ((uint64_t)1 << 41) - 1 + (bits >> 42 & 1)) >> 42);
}

KR_ELEMENT kr_f16 kr_from_i64_f16(int64_t x) {
  return kr_from_f64_f16((double)x);
}

KR_ELEMENT kr_f16 kr_from_u64_f16(uint64_t x) {
  return kr_from_f64_f16((double)x);
}

KR_ELEMENT kr_f16 kr_from_c128_f16(kr_c128 z) {
  return kr_from_f64_f16(z.re);
}

KR_ELEMENT kr_f16 kr_add_f16(kr_f16 a, kr_f16 b) {
  return kr_from_f64_f16(kr_widen_f16(a) + kr_widen_f16(b));
}

#endif
