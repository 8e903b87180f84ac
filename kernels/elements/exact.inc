/* What booleans and integers share: they are whole, real and finite. */

KR_IDENTITY(floor)
KR_IDENTITY(ceil)
KR_IDENTITY(trunc)
KR_IDENTITY(real)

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
