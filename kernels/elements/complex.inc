/* Complex numbers whose parts, of type R, have KR_BITS bits: their arithmetic and their order.
   P(name) is a function of the parts' type, and M(name) the C library's. */
#if KR_BITS == 32
#define R float
#define M(name) name##f
#define P(name) kr_##name##_f32
#else
#define R double
#define M(name) name
#define P(name) kr_##name##_f64
#endif

KR_ELEMENT T F(of)(R re, R im) {
  return P(complex)(re, im);
}

KR_ELEMENT kr_c128 F(widen)(T z) {
  return kr_complex_f64(z.re, z.im);
}

KR_ELEMENT T F(from_i64)(int64_t x) {
  return F(of)((R)x, 0);
}

KR_ELEMENT T F(from_u64)(uint64_t x) {
  return F(of)((R)x, 0);
}

KR_ELEMENT T F(from_f64)(double x) {
  return F(of)((R)x, 0);
}

KR_ELEMENT T F(from_c128)(kr_c128 z) {
  return F(of)((R)z.re, (R)z.im);
}

KR_ELEMENT R F(real)(T z) {
  return z.re;
}

KR_ELEMENT R F(imag)(T z) {
  return z.im;
}

KR_ELEMENT R F(angle)(T z) {
  return M(atan2)(z.im, z.re);
}

KR_ELEMENT bool F(isnan)(T z) {
  return P(isnan)(z.re) | P(isnan)(z.im);
}

KR_ELEMENT bool F(isinf)(T z) {
  return P(isinf)(z.re) | P(isinf)(z.im);
}

KR_ELEMENT bool F(isfinite)(T z) {
  return P(isfinite)(z.re) & P(isfinite)(z.im);
}

KR_ELEMENT T F(add)(T a, T b) {
  return F(of)(a.re + b.re, a.im + b.im);
}

KR_ELEMENT T F(subtract)(T a, T b) {
  return F(of)(a.re - b.re, a.im - b.im);
}

KR_ELEMENT T F(multiply)(T a, T b) {
  return F(of)(KR_TIMES(a.re, b.re) - KR_TIMES(a.im, b.im),
               KR_TIMES(a.re, b.im) + KR_TIMES(a.im, b.re));
}

KR_ELEMENT T F(scaled)(T z, R factor) {
  return F(of)(z.re * factor, z.im * factor);
}

KR_ELEMENT T F(negative)(T z) {
  return F(of)(-z.re, -z.im);
}

KR_IDENTITY(positive)

KR_ELEMENT T F(conjugate)(T z) {
  return F(of)(z.re, -z.im);
}

KR_ELEMENT T F(square)(T z) {
  return F(multiply)(z, z);
}

KR_ELEMENT T F(rint)(T z) {
  return F(of)(M(rint)(z.re), M(rint)(z.im));
}

KR_ELEMENT T F(round)(T z) {
  return F(rint)(z);
}

/* Smith, Comm. ACM 5 (1962), which squares nothing and so does not overflow early. It has no
   branches, so that it vectorises. */
KR_ELEMENT T F(divide)(T a, T b) {
  const bool wide = M(fabs)(b.re) >= M(fabs)(b.im);
  const R larger = wide ? b.re : b.im;
  const R smaller = wide ? b.im : b.re;
  const R ratio = smaller / (larger == 0 ? 1 : larger);
  const R divisor = larger == 0 ? 0 : larger + smaller * ratio;
  const T part = F(of)(KR_TIMES(a.re, ratio), KR_TIMES(a.im, ratio));
  const R re = wide ? a.re + part.im : part.re + a.im;
  const R im = wide ? a.im - part.re : part.im - a.re;
  return F(of)(re / divisor, im / divisor);
}

KR_ELEMENT T F(reciprocal)(T z) {
  return F(divide)(F(of)(1, 0), z);
}

/* As hypot, but it vectorises. */
KR_ELEMENT R F(absolute)(T z) {
  const R x = M(fabs)(z.re);
  const R y = M(fabs)(z.im);
  const R larger = x > y ? x : y;
  const R smaller = x > y ? y : x;
  const R ratio = smaller / (larger == 0 ? 1 : larger);
  const R length = larger * M(sqrt)(1 + ratio * ratio);
  return F(isinf)(z) ? (R)KR_INFINITY : length;
}

KR_ELEMENT T F(sign)(T z) {
  if (P(isinf)(z.re) != P(isinf)(z.im)) {
    return P(isinf)(z.re) ? F(of)(P(sign)(z.re), 0) : F(of)(0, P(sign)(z.im));
  }
  z = P(isinf)(F(absolute)(z)) ? F(scaled)(z, (R)0.5) : z;
  const R length = F(absolute)(z);
  return length == 0 ? F(of)(0, 0) : F(of)(z.re / length, z.im / length);
}

KR_ELEMENT bool F(equal)(T a, T b) {
  return (a.re == b.re) & (a.im == b.im);
}

/* By the real parts, and then by the imaginary. A number with a NaN has no order. */
KR_ELEMENT bool F(less)(T a, T b) {
  return ((a.re < b.re) & !P(isnan)(a.im) & !P(isnan)(b.im)) | ((a.re == b.re) & (a.im < b.im));
}

KR_ELEMENT bool F(less_equal)(T a, T b) {
  return F(less)(a, b) | F(equal)(a, b);
}

#define KR_INEXACT
#define KR_WIDE c128
#define KR_HIGHEST F(of)((R)KR_INFINITY, (R)KR_INFINITY)
#define KR_LOWEST F(negative)(KR_HIGHEST)
#include "kernels/elements/complex_elementary.inc"
#include "kernels/elements/order.inc"
#include "kernels/elements/reducers.inc"

#undef P
#undef M
#undef R
#undef KR_BITS
#undef KR_T
