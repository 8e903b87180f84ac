/* What follows from equal, less, less_equal and isnan, for any T. */

KR_ELEMENT bool F(not_equal)(T a, T b) {
  return !F(equal)(a, b);
}

KR_ELEMENT bool F(greater)(T a, T b) {
  return F(less)(b, a);
}

KR_ELEMENT bool F(greater_equal)(T a, T b) {
  return F(less_equal)(b, a);
}

/* minimum and maximum propagate a NaN; fmin and fmax ignore it. The first step of each is one
   instruction. */
KR_ELEMENT T F(minimum)(T a, T b) {
  const T smaller = F(less)(b, a) ? b : a;
  return F(isnan)(b) ? b : smaller;
}

KR_ELEMENT T F(maximum)(T a, T b) {
  const T larger = F(less)(a, b) ? b : a;
  return F(isnan)(b) ? b : larger;
}

KR_ELEMENT T F(fmin)(T a, T b) {
  const T smaller = F(less)(b, a) ? b : a;
  return F(isnan)(a) ? b : smaller;
}

KR_ELEMENT T F(fmax)(T a, T b) {
  const T larger = F(less)(a, b) ? b : a;
  return F(isnan)(a) ? b : larger;
}

KR_ELEMENT T F(clip)(T x, T low, T high) {
  return F(minimum)(F(maximum)(x, low), high);
}

KR_ELEMENT T F(where)(kr_b8 condition, T a, T b) {
  return condition ? a : b; /* NOLINT(bugprone-narrowing-conversions): back from int */
}

KR_ELEMENT bool F(logical_not)(T x) {
  return F(equal)(x, F(from_i64)(0));
}

KR_ELEMENT bool F(logical_and)(T a, T b) {
  return !F(logical_not)(a) & !F(logical_not)(b);
}

KR_ELEMENT bool F(logical_or)(T a, T b) {
  return !F(logical_not)(a) | !F(logical_not)(b);
}

KR_ELEMENT bool F(logical_xor)(T a, T b) {
  return F(logical_not)(a) != F(logical_not)(b);
}
