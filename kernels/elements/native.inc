/* What integers and reals share: C's own conversions and comparisons. */

KR_IDENTITY(positive)
KR_IDENTITY(conjugate)

KR_ELEMENT T F(from_i64)(int64_t x) {
  return (T)x;
}

KR_ELEMENT T F(from_u64)(uint64_t x) {
  return (T)x;
}

KR_ELEMENT bool F(equal)(T a, T b) {
  return a == b;
}

KR_ELEMENT bool F(less)(T a, T b) {
  return a < b;
}

KR_ELEMENT bool F(less_equal)(T a, T b) {
  return a <= b;
}
