/* Booleans. */

KR_ELEMENT int64_t F(widen)(T x) {
  return x != 0;
}

KR_ELEMENT T F(from_i64)(int64_t x) {
  return x != 0;
}

KR_ELEMENT T F(from_u64)(uint64_t x) {
  return x != 0;
}

KR_ELEMENT T F(from_f64)(double x) {
  return x != 0;
}

KR_ELEMENT T F(from_c128)(kr_c128 z) {
  return fabs(z.re) + fabs(z.im) != 0;
}

KR_ELEMENT T F(bitwise_and)(T a, T b) {
  return (a != 0) & (b != 0);
}

KR_ELEMENT T F(bitwise_or)(T a, T b) {
  return (a | b) != 0;
}

KR_ELEMENT T F(bitwise_xor)(T a, T b) {
  return (a != 0) != (b != 0);
}

KR_ELEMENT T F(invert)(T x) {
  return x == 0;
}

KR_ELEMENT T F(add)(T a, T b) {
  return F(bitwise_or)(a, b);
}

KR_ELEMENT T F(multiply)(T a, T b) {
  return F(bitwise_and)(a, b);
}

KR_ELEMENT T F(absolute)(T x) {
  return x != 0;
}

KR_ELEMENT bool F(equal)(T a, T b) {
  return (a != 0) == (b != 0);
}

KR_ELEMENT bool F(less)(T a, T b) {
  return (a == 0) & (b != 0);
}

KR_ELEMENT bool F(less_equal)(T a, T b) {
  return (a == 0) | (b != 0);
}

#define KR_WIDE i64
#define KR_LOWEST 0
#define KR_HIGHEST 1
#include "kernels/elements/exact.inc"
#include "kernels/elements/order.inc"
#include "kernels/elements/reducers.inc"

#undef KR_T
