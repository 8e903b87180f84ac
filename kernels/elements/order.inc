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

/* minimum and maximum pass a NaN on; fmin and fmax pass it over. */
KR_ELEMENT T F(minimum)(T a, T b) {
  return F(less_equal)(a, b) | F(isnan)(a) ? a : b;
}

KR_ELEMENT T F(maximum)(T a, T b) {
  return F(less_equal)(b, a) | F(isnan)(a) ? a : b;
}

KR_ELEMENT T F(fmin)(T a, T b) {
  return F(less_equal)(a, b) | F(isnan)(b) ? a : b;
}

KR_ELEMENT T F(fmax)(T a, T b) {
  return F(less_equal)(b, a) | F(isnan)(b) ? a : b;
}

KR_ELEMENT T F(clip)(T x, T low, T high) {
  return F(minimum)(F(maximum)(x, low), high);
}

KR_ELEMENT T F(where)(kr_b8 condition, T a, T b) {
  return condition ? a : b;
}
