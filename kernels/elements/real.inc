/* Real numbers of KR_BITS bits. M(sin) is the C library's function of that precision. */
#if KR_BITS == 32
#define M(name) name##f
#define KR_COMPLEX kr_c64
#else
#define M(name) name
#define KR_COMPLEX kr_c128
#endif

#define KR_UNARY_FROM_LIBRARY(name, function) \
  KR_ELEMENT T F(name)(T x) {                 \
    return M(function)(x);                    \
  }

#define KR_BINARY_FROM_LIBRARY(name, function) \
  KR_ELEMENT T F(name)(T a, T b) {             \
    return M(function)(a, b);                  \
  }

KR_UNARY_FROM_LIBRARY(fabs, fabs)
KR_UNARY_FROM_LIBRARY(sqrt, sqrt)
KR_UNARY_FROM_LIBRARY(cbrt, cbrt)
KR_UNARY_FROM_LIBRARY(floor, floor)
KR_UNARY_FROM_LIBRARY(ceil, ceil)
KR_UNARY_FROM_LIBRARY(trunc, trunc)
KR_UNARY_FROM_LIBRARY(rint, rint)
KR_UNARY_FROM_LIBRARY(round, rint)
KR_UNARY_FROM_LIBRARY(absolute, fabs)
KR_UNARY_FROM_LIBRARY(exp, exp)
KR_UNARY_FROM_LIBRARY(exp2, exp2)
KR_UNARY_FROM_LIBRARY(expm1, expm1)
KR_UNARY_FROM_LIBRARY(log, log)
KR_UNARY_FROM_LIBRARY(log2, log2)
KR_UNARY_FROM_LIBRARY(log10, log10)
KR_UNARY_FROM_LIBRARY(log1p, log1p)
KR_UNARY_FROM_LIBRARY(sin, sin)
KR_UNARY_FROM_LIBRARY(cos, cos)
KR_UNARY_FROM_LIBRARY(tan, tan)
KR_UNARY_FROM_LIBRARY(arcsin, asin)
KR_UNARY_FROM_LIBRARY(arccos, acos)
KR_UNARY_FROM_LIBRARY(arctan, atan)
KR_UNARY_FROM_LIBRARY(sinh, sinh)
KR_UNARY_FROM_LIBRARY(cosh, cosh)
KR_UNARY_FROM_LIBRARY(tanh, tanh)
KR_UNARY_FROM_LIBRARY(arcsinh, asinh)
KR_UNARY_FROM_LIBRARY(arccosh, acosh)
KR_UNARY_FROM_LIBRARY(arctanh, atanh)
KR_BINARY_FROM_LIBRARY(power, pow)
KR_BINARY_FROM_LIBRARY(copysign, copysign)
KR_BINARY_FROM_LIBRARY(arctan2, atan2)
KR_BINARY_FROM_LIBRARY(hypot, hypot)

KR_ELEMENT double F(widen)(T x) {
  return x;
}

KR_ELEMENT T F(from_f64)(double x) {
  return (T)x;
}

KR_ELEMENT T F(add)(T a, T b) {
  return a + b;
}

KR_ELEMENT T F(subtract)(T a, T b) {
  return a - b;
}

KR_ELEMENT T F(multiply)(T a, T b) {
  return a * b;
}

KR_ELEMENT T F(divide)(T a, T b) {
  return a / b;
}

KR_ELEMENT T F(negative)(T x) {
  return -x;
}

KR_ELEMENT T F(reciprocal)(T x) {
  return 1 / x;
}

KR_IDENTITY(real)

KR_ELEMENT T F(imag)(T x) {
  (void)x;
  return 0;
}

KR_ELEMENT T F(angle)(T x) {
  return M(atan2)((T)0, x);
}

KR_ELEMENT KR_COMPLEX F(complex)(T a, T b) {
  const KR_COMPLEX z = {a, b};
  return z;
}

KR_ELEMENT bool F(isnan)(T x) {
  return x != x; /* NOLINT(misc-redundant-expression) */
}

KR_ELEMENT bool F(isinf)(T x) {
  return M(fabs)(x) == (T)KR_INFINITY;
}

KR_ELEMENT bool F(isfinite)(T x) {
  return M(fabs)(x) < (T)KR_INFINITY;
}

KR_ELEMENT bool F(signbit)(T x) {
  return M(copysign)((T)1, x) < 0;
}

KR_ELEMENT T F(sign)(T x) {
  const T positive = x > 0 ? 1 : x;
  return x < 0 ? -1 : positive + 0; /* adding 0 takes the sign from a zero */
}

KR_ELEMENT T F(heaviside)(T a, T b) {
  const T step = a > 0 ? 1 : a;
  const T unless_zero = a < 0 ? 0 : step;
  return a == 0 ? b : unless_zero;
}

KR_ELEMENT T F(deg2rad)(T x) {
  return x * (T)(KR_PI / 180);
}

KR_ELEMENT T F(rad2deg)(T x) {
  return x * (T)(180 / KR_PI);
}

/* The C library's fmod takes a step for each bit of the quotient. Below 2^23 or 2^52, the truncated
   quotient is right or 1 too large, and either way an FMA gives its remainder exactly. */
KR_ELEMENT T F(fmod)(T a, T b) {
  const T divisor = M(fabs)(b);
  const T quotient = M(fabs)(a) / divisor;
  if (!(quotient < (KR_BITS == 32 ? (T)0x1p23 : (T)0x1p52) && F(isfinite)(b))) {
    return M(fmod)(a, b);
  }
  const T rest = M(fma)(-M(trunc)(quotient), divisor, M(fabs)(a));
  return M(copysign)(rest < 0 ? rest + divisor : rest, a);
}

/* With the sign of b. */
KR_ELEMENT T F(remainder)(T a, T b) {
  const T rest = F(fmod)(a, b);
  if (rest == 0) {
    return M(copysign)((T)0, b);
  }
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

/* The whole number that goes with the remainder; floor(a / b) can be one more. */
KR_ELEMENT T F(floor_divide)(T a, T b) {
  if (b == 0) {
    return a / b;
  }
  const T rest = F(fmod)(a, b);
  const T whole = M(rint)((a - rest) / b) - (T)(rest != 0 && (rest < 0) != (b < 0));
  return whole == 0 ? M(copysign)((T)0, a / b) : whole;
}

/* Equal arguments are a special case, because inf - inf is NaN. */
KR_ELEMENT T F(logaddexp)(T a, T b) {
  return a == b ? a + (T)KR_LN2 : (a > b ? a : b) + M(log1p)(M(exp)(-M(fabs)(a - b)));
}

KR_ELEMENT T F(logaddexp2)(T a, T b) {
  return a == b ? a + 1 : (a > b ? a : b) + M(log1p)(M(exp2)(-M(fabs)(a - b))) * (T)(1 / KR_LN2);
}

#define KR_INEXACT
#define KR_WIDE f64
#define KR_LOWEST (-(T)KR_INFINITY)
#define KR_HIGHEST ((T)KR_INFINITY)
#include "kernels/elements/native.inc"
#include "kernels/elements/order.inc"
#include "kernels/elements/reducers.inc"

#undef KR_UNARY_FROM_LIBRARY
#undef KR_BINARY_FROM_LIBRARY
#undef KR_COMPLEX
#undef M
#undef KR_BITS
#undef KR_T
