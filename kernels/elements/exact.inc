/* What booleans and integers share: they are whole, real and finite. */

KR_ELEMENT T F(floor)(T x) {
  return x;
}

KR_ELEMENT T F(ceil)(T x) {
  return x;
}

KR_ELEMENT T F(trunc)(T x) {
  return x;
}

KR_ELEMENT T F(real)(T x) {
  return x;
}

KR_ELEMENT T F(imag)(T x) {
  (void)x;
  return 0;
}

KR_ELEMENT bool F(isnan)(T x) {
  (void)x;
  return false;
}

KR_ELEMENT bool F(isinf)(T x) {
  (void)x;
  return false;
}

KR_ELEMENT bool F(isfinite)(T x) {
  (void)x;
  return true;
}
