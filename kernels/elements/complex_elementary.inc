/* The elementary functions of a complex number; NVRTC has no library of them. Branch cuts and the
   signs of zeros on them are C's. The formulas are Kahan's: "Branch cuts for complex elementary
   functions", in The State of the Art in Numerical Analysis (1987). */
#if KR_BITS == 32
#define KR_LARGE 0x1p60f /* a sum of a few squares of smaller numbers is finite */
#define KR_EXP_LIMIT 88  /* the exponential of a smaller number is finite */
#else
#define KR_LARGE 0x1p500
#define KR_EXP_LIMIT 709
#endif

KR_ELEMENT T F(times_i)(T z) {
  return F(of)(-z.im, z.re);
}

KR_ELEMENT T F(over_i)(T z) {
  return F(of)(z.im, -z.re);
}

KR_ELEMENT R F(larger_part)(T z) {
  return P(maximum)(M(fabs)(z.re), M(fabs)(z.im));
}

/* A factor, with an exact root, that takes z away from overflow and underflow. */
KR_ELEMENT R F(safe_scale)(T z) {
  const R size = F(larger_part)(z);
  return size > KR_LARGE ? 1 / KR_LARGE : (size < 1 / KR_LARGE ? KR_LARGE : 1);
}

KR_ELEMENT T F(sqrt)(T z) {
  if (P(isinf)(z.im) || (z.re == 0 && z.im == 0)) {
    return F(of)(M(fabs)(z.im), z.im);
  }
  const R scale = F(safe_scale)(z);
  const T w = F(scaled)(z, scale);
  const R root = M(sqrt)((M(fabs)(w.re) + F(absolute)(w)) / 2);
  const R larger = scale == 1 ? root : root / M(sqrt)(scale);
  const R smaller = M(fabs)(z.im) / (2 * larger);
  return z.re >= 0 ? F(of)(larger, M(copysign)(smaller, z.im))
                   : F(of)(smaller, M(copysign)(larger, z.im));
}

/* log1p, which is slow, only where it is needed. */
KR_ELEMENT R F(log_of_1_plus)(R x) {
  return x > (R)0.5 ? M(log)(1 + x) : M(log1p)(x);
}

/* factor e^x (cos y + i sin y), also where e^x alone would overflow. */
KR_ELEMENT T F(polar)(R factor, R x, R y) {
  if (y == 0 && !(x > KR_EXP_LIMIT)) {
    return F(of)(factor * M(exp)(x), y);
  }
  const T turn = F(of)(factor * M(cos)(y), factor * M(sin)(y));
  if (x > KR_EXP_LIMIT) {
    const R half = M(exp)(x / 2);
    return F(of)(turn.re * half * half, y == 0 ? y : turn.im * half * half);
  }
  return F(scaled)(turn, M(exp)(x));
}

KR_ELEMENT T F(exp)(T z) {
  return z.re == -(R)KR_INFINITY && !P(isfinite)(z.im) ? F(of)(0, 0) : F(polar)(1, z.re, z.im);
}

KR_ELEMENT T F(exp2)(T z) {
  const T w = F(scaled)(z, (R)KR_LN2);
  if (!(M(fabs)(w.re) < KR_EXP_LIMIT)) {
    return F(exp)(w);
  }
  return F(scaled)(F(of)(M(cos)(w.im), M(sin)(w.im)), M(exp2)(z.re));
}

KR_ELEMENT T F(expm1)(T z) {
  if (!(z.re < 1)) {
    return F(subtract)(F(exp)(z), F(of)(1, 0));
  }
  const R half = M(sin)(z.im / 2);
  return F(of)(M(expm1)(z.re) * M(cos)(z.im) - 2 * half * half, M(exp)(z.re) * M(sin)(z.im));
}

KR_ELEMENT T F(log)(T z) {
  const R x = F(larger_part)(z);
  if (x > (R)0.5 && x < 2) { /* near the unit circle, where log |z| would cancel */
    const R y = P(minimum)(M(fabs)(z.re), M(fabs)(z.im));
    return F(of)(F(log_of_1_plus)((x - 1) * (x + 1) + y * y) / 2, F(angle)(z));
  }
  const R scale = F(safe_scale)(z);
  const R length = M(log)(F(absolute)(F(scaled)(z, scale)));
  return F(of)(scale == 1 ? length : length - M(log)(scale), F(angle)(z));
}

KR_ELEMENT T F(log2)(T z) {
  return F(scaled)(F(log)(z), (R)(1 / KR_LN2));
}

KR_ELEMENT T F(log10)(T z) {
  return F(scaled)(F(log)(z), (R)(1 / KR_LN10));
}

KR_ELEMENT T F(log1p)(T z) {
  const T w = F(of)(1 + z.re, z.im);
  if (F(larger_part)(z) < (R)0.5) {
    return F(of)(F(log_of_1_plus)(z.re * (2 + z.re) + z.im * z.im) / 2, F(angle)(w));
  }
  return F(log)(w);
}

/* Small whole powers are products, so that (1 + i)^2 is exactly 2i. */
KR_ELEMENT T F(power)(T a, T b) {
  if (b.re == 0 && b.im == 0) {
    return F(of)(1, 0);
  }
  if (a.re == 0 && a.im == 0) {
    return b.re > 0 ? F(of)(0, 0) : F(of)((R)KR_NAN, (R)KR_NAN);
  }
  if (b.im != 0 || !(M(fabs)(b.re) < 100) || b.re != M(trunc)(b.re)) {
    return F(exp)(F(multiply)(b, F(log)(a)));
  }
  int exponent = (int)M(fabs)(b.re);
  for (; exponent % 2 == 0; exponent /= 2) {
    a = F(square)(a);
  }
  T product = a;
  for (exponent /= 2; exponent > 0; exponent /= 2) {
    a = F(square)(a);
    product = exponent % 2 ? F(multiply)(product, a) : product;
  }
  return b.re < 0 ? F(reciprocal)(product) : product;
}

/* sinh x and cosh x, as the parts of one number, from one exponential. */
KR_ELEMENT T F(sinh_and_cosh)(R x) {
  const R rise = M(expm1)(M(fabs)(x));
  const R fall = 1 / (rise + 1);
  return F(of)(M(copysign)((rise + rise * fall) / 2, x), (rise + 1 + fall) / 2);
}

KR_ELEMENT T F(sinh)(T z) {
  if (M(fabs)(z.re) > KR_EXP_LIMIT) {
    const T w = F(polar)((R)0.5, M(fabs)(z.re), z.im);
    return F(of)(z.re < 0 ? -w.re : w.re, w.im);
  }
  const T h = F(sinh_and_cosh)(z.re);
  return F(of)(h.re * M(cos)(z.im), z.im == 0 ? z.im : h.im * M(sin)(z.im));
}

KR_ELEMENT T F(cosh)(T z) {
  if (M(fabs)(z.re) > KR_EXP_LIMIT) {
    const T w = F(polar)((R)0.5, M(fabs)(z.re), z.im);
    return F(of)(w.re, z.re < 0 ? -w.im : w.im);
  }
  const T h = F(sinh_and_cosh)(z.re);
  return F(of)(h.im * M(cos)(z.im), h.re * M(sin)(z.im));
}

KR_ELEMENT T F(tanh)(T z) {
  if (M(fabs)(z.re) > (R)KR_EXP_LIMIT / 4) {
    const R turn = P(isinf)(z.re) ? 0 : M(sin)(z.im) * M(cos)(z.im);
    return F(of)(M(copysign)((R)1, z.re), 4 * turn * M(exp)(-2 * M(fabs)(z.re)));
  }
  const T h = F(sinh_and_cosh)(z.re);
  const R cosine = M(cos)(z.im);
  const R divisor = h.re * h.re + cosine * cosine;
  return F(of)(h.re * h.im / divisor, M(sin)(z.im) * cosine / divisor);
}

KR_ELEMENT T F(sin)(T z) {
  return F(over_i)(F(sinh)(F(times_i)(z)));
}

KR_ELEMENT T F(cos)(T z) {
  return F(cosh)(F(times_i)(z));
}

KR_ELEMENT T F(tan)(T z) {
  return F(over_i)(F(tanh)(F(times_i)(z)));
}

/* For a large z, the inverse functions are logarithms of 2z. */
KR_ELEMENT T F(arccosh)(T z) {
  if (F(larger_part)(z) > KR_LARGE) {
    return F(of)(F(log)(z).re + (R)KR_LN2, F(angle)(z));
  }
  const T below = F(sqrt)(F(of)(z.re - 1, z.im));
  const T above = F(sqrt)(F(of)(z.re + 1, z.im));
  return F(of)(M(asinh)(below.re * above.re + below.im * above.im),
               2 * M(atan2)(below.im, above.re));
}

KR_ELEMENT T F(arccos)(T z) {
  const T w = F(arccosh)(z);
  return F(of)(M(fabs)(w.im), M(copysign)(w.re, -z.im));
}

KR_ELEMENT T F(arcsin)(T z) {
  if (F(larger_part)(z) > KR_LARGE) {
    return F(of)(M(atan2)(z.re, M(fabs)(z.im)), M(copysign)(F(log)(z).re + (R)KR_LN2, z.im));
  }
  const T below = F(sqrt)(F(of)(1 - z.re, -z.im));
  const T above = F(sqrt)(F(of)(1 + z.re, z.im));
  return F(of)(M(atan2)(z.re, below.re * above.re - below.im * above.im),
               M(asinh)(below.re * above.im - below.im * above.re));
}

KR_ELEMENT T F(arcsinh)(T z) {
  return F(over_i)(F(arcsin)(F(times_i)(z)));
}

KR_ELEMENT T F(arctanh)(T z) {
  if (F(larger_part)(z) > KR_LARGE) {
    return F(of)(F(isinf)(z) ? 0 : F(reciprocal)(z).re, M(copysign)((R)(KR_PI / 2), z.im));
  }
  const R x = M(fabs)(z.re);
  const R y = z.im;
  const R re = x == 1 && M(fabs)(y) < 1 / KR_LARGE
                   ? ((R)KR_LN2 - M(log)(M(fabs)(y))) / 2
                   : F(log_of_1_plus)(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  const R im = x == 1 && y == 0 ? y : M(atan2)(2 * y, (1 - x) * (1 + x) - y * y) / 2;
  return F(of)(M(copysign)(re, z.re), im);
}

KR_ELEMENT T F(arctan)(T z) {
  return F(over_i)(F(arctanh)(F(times_i)(z)));
}

#undef KR_EXP_LIMIT
#undef KR_LARGE
