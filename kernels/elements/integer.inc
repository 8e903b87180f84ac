/* Integers of KR_BITS bits, signed if KR_SIGNED. They wrap around, and division by zero gives 0. */

/* An unsigned type that C does not promote to int, in which overflow is defined. */
#if KR_BITS == 64
#define U uint64_t
#else
#define U uint32_t
#endif

#if KR_SIGNED
#define KR_WIDE i64
#define KR_HIGHEST ((T)(~(uint64_t)0 >> (65 - KR_BITS)))
#define KR_LOWEST ((T)(-KR_HIGHEST - 1))
#define KR_IS_NEGATIVE(x) ((x) < 0)
#else
#define KR_WIDE u64
#define KR_HIGHEST ((T) ~(uint64_t)0)
#define KR_LOWEST ((T)0)
#define KR_IS_NEGATIVE(x) false
#endif

KR_ELEMENT KR_PASTE(kr_, KR_WIDE) F(widen)(T x) {
  return x;
}

/* Toward zero. What does not fit becomes the nearest that does, and a NaN becomes 0. */
KR_ELEMENT T F(from_f64)(double x) {
  if (x >= (double)KR_HIGHEST) {
    return KR_HIGHEST;
  }
  if (x <= (double)KR_LOWEST) {
    return KR_LOWEST;
  }
  return isnan(x) ? (T)0 : (T)x;
}

KR_ELEMENT T F(add)(T a, T b) {
  return (T)((U)a + (U)b);
}

KR_ELEMENT T F(subtract)(T a, T b) {
  return (T)((U)a - (U)b);
}

KR_ELEMENT T F(multiply)(T a, T b) {
  return (T)((U)a * (U)b);
}

KR_ELEMENT T F(negative)(T x) {
  return F(subtract)(0, x);
}

KR_ELEMENT U F(magnitude)(T x) {
  return KR_IS_NEGATIVE(x) ? 0 - (U)x : (U)x;
}

KR_ELEMENT T F(absolute)(T x) {
  return KR_IS_NEGATIVE(x) ? F(negative)(x) : x;
}

KR_ELEMENT T F(sign)(T x) {
  return (T)((x > 0) - KR_IS_NEGATIVE(x));
}

KR_IDENTITY(round)

/* Toward zero, for b other than 0. Vector units cannot divide integers, but a floating-point
   quotient with 8 bits to spare has the right whole part. */
KR_ELEMENT T F(quotient)(T a, T b) {
#if KR_BITS <= 16
  return (T)(int32_t)((float)a / (float)b);
#else
  const bool minus_one = KR_SIGNED && b == (T)-1; /* the lowest number over it would overflow */
  const T divisor = minus_one ? 1 : b;
  const T whole = KR_BITS == 32 ? (T)((double)a / (double)divisor) : a / divisor;
  return minus_one ? F(negative)(a) : whole;
#endif
}

/* With the sign of a. */
KR_ELEMENT T F(fmod)(T a, T b) {
  const T divisor = (T)(b + (b == 0));
  return F(subtract)(a, F(multiply)(F(quotient)(a, divisor), divisor));
}

/* With the sign of b. */
KR_ELEMENT T F(remainder)(T a, T b) {
  const T rest = F(fmod)(a, b);
  const bool has_other_sign = (rest != 0) & KR_IS_NEGATIVE(rest ^ b);
  return F(add)(rest, (T)(has_other_sign ? b : 0));
}

KR_ELEMENT T F(floor_divide)(T a, T b) {
  const T whole = F(quotient)(a, (T)(b + (b == 0)));
  const bool rounded_up = (F(multiply)(whole, b) != a) & KR_IS_NEGATIVE(a ^ b);
  return (T)(b == 0 ? 0 : F(subtract)(whole, (T)rounded_up));
}

KR_ELEMENT T F(reciprocal)(T x) {
  return F(magnitude)(x) == 1 ? x : (T)0;
}

/* A negative exponent gives the whole part of the power. */
KR_ELEMENT T F(power)(T a, T b) {
  U base = (U)(KR_IS_NEGATIVE(b) ? F(reciprocal)(a) : a);
  U product = 1;
  U exponent = F(magnitude)(b);
  do { /* six bits at a time, so that the usual exponents take no branch that is hard to predict */
    for (int bit = 0; bit < 6; bit++, exponent >>= 1) {
      product *= 1 + ((base - 1) & (0 - (exponent & 1)));
      base *= base;
    }
  } while (exponent > 0);
  return (T)product;
}

KR_ELEMENT U F(euclid)(U a, U b) {
  while (b != 0) {
    const U rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

KR_ELEMENT T F(gcd)(T a, T b) {
  return (T)F(euclid)(F(magnitude)(a), F(magnitude)(b));
}

KR_ELEMENT T F(lcm)(T a, T b) {
  const U divisor = F(euclid)(F(magnitude)(a), F(magnitude)(b));
  return (T)(divisor == 0 ? 0 : F(magnitude)(a) / divisor * F(magnitude)(b));
}

KR_ELEMENT T F(bitwise_and)(T a, T b) {
  return (T)(a & b);
}

KR_ELEMENT T F(bitwise_or)(T a, T b) {
  return (T)(a | b);
}

KR_ELEMENT T F(bitwise_xor)(T a, T b) {
  return (T)(a ^ b);
}

KR_ELEMENT T F(invert)(T x) {
  return (T)~x;
}

/* A count that is negative, or not less than the width, shifts every bit out. */
KR_ELEMENT T F(left_shift)(T a, T b) {
  return (T)((U)b < KR_BITS ? (U)a << ((U)b % KR_BITS) : 0);
}

KR_ELEMENT T F(right_shift)(T a, T b) {
  return (T)((U)b < KR_BITS ? a >> ((U)b % KR_BITS) : -(int)KR_IS_NEGATIVE(a));
}

KR_ELEMENT uint8_t F(bitwise_count)(T x) {
#ifdef __CUDA_ARCH__
  return (uint8_t)__popcll(F(magnitude)(x));
#elif KR_BITS == 8 /* in pairs, then in fours, which vectorises */
  const uint8_t bits = (uint8_t)F(absolute)(x);
  const uint8_t pairs = (uint8_t)(bits - (bits >> 1 & 0x55));
  const uint8_t fours = (uint8_t)((pairs & 0x33) + (pairs >> 2 & 0x33));
  return (uint8_t)((fours & 0x0f) + (fours >> 4));
#else
  return (uint8_t)__builtin_popcountll(F(magnitude)(x));
#endif
}

#include "kernels/elements/exact.inc"
#include "kernels/elements/native.inc"
#include "kernels/elements/order.inc"
#include "kernels/elements/reducers.inc"

#undef U
#undef KR_IS_NEGATIVE
#undef KR_SIGNED
#undef KR_BITS
#undef KR_T
