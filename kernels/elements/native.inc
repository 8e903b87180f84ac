/* The functions that integers and reals share. */

KR_IDENTITY(positive)
KR_IDENTITY(conjugate)

KR_ELEMENT T F(from_i64)(int64_t x) {
  return (T)x;
}

KR_ELEMENT T F(from_u64)(uint64_t x) {
  return (T)x;
}

KR_ELEMENT T F(from_c128)(kr_c128 z) {
  return F(from_f64)(z.re);
}

KR_ELEMENT T F(square)(T x) {
  return F(multiply)(x, x);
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
