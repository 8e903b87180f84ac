#include "tests/linalg/ufuncs/reference.h"

/* Modulo 2^128. */
static whole times(whole a, whole b) {
  return (whole)((unsigned __int128)a * (unsigned __int128)b);
}

static whole size(whole a) {
  return a < 0 ? -a : a;
}

static whole modulo(whole a, whole b) {
  return (a % b + b) % b;
}

static whole gcd(whole a, whole b) {
  return b ? gcd(b, a % b) : size(a);
}

static whole whole_power(whole a, whole b) {
  if (b < 0) {
    return size(a) == 1 ? whole_power(a, -b) : 0;
  }
  return b == 0 ? 1 : times(whole_power(times(a, a), b / 2), b % 2 ? a : 1);
}

static whole count_bits(whole a) {
  return a ? a % 2 + count_bits(a / 2) : 0;
}

static long double real_modulo(long double a, long double b) {
  const long double rest = fmodl(a, b);
  return rest * b < 0 ? rest + b : rest;
}

static long double real_floor_divide(long double a, long double b) {
  if (b == 0) {
    return a / b;
  }
  if (isinf(b) && isfinite(a)) {
    return a * b < 0 ? -1 : 0;
  }
  return isinf(a) ? NAN : floorl(a / b);
}

static long double log_of_sum(long double a, long double b, long double log_of_base) {
  if (isnan(a) || isnan(b)) {
    return NAN;
  }
  const long double top = fmaxl(a, b);
  return isinf(top) ? top : top + log1pl(expl((fminl(a, b) - top) * log_of_base)) / log_of_base;
}

static long double order(wide a, wide b) {
  return creall(a) != creall(b) ? creall(a - b) : cimagl(a - b);
}

/* A row: the name and arity; whether it takes booleans; then what it is for integers, reals and
   complex numbers, in IS(), or NO(). */
// clang-format off
#define REFERENCES(X) \
  X(add, 2, 1, IS(a + b), IS(a + b), IS(a + b)) \
  X(subtract, 2, 0, IS(a - b), IS(a - b), IS(a - b)) \
  X(multiply, 2, 1, IS(times(a, b)), IS(a * b), IS(a * b)) \
  X(divide, 2, 0, NO(), IS(a / b), IS(a / b)) \
  X(floor_divide, 2, 0, IS(b ? (a - modulo(a, b)) / b : 0), IS(real_floor_divide(a, b)), NO()) \
  X(remainder, 2, 0, IS(b ? modulo(a, b) : 0), IS(real_modulo(a, b)), NO()) \
  X(fmod, 2, 0, IS(b ? a % b : 0), IS(fmodl(a, b)), NO()) \
  X(power, 2, 0, IS(whole_power(a, b)), IS(powl(a, b)), IS(b == 0 ? 1 : cpowl(a, b))) \
  X(gcd, 2, 0, IS(gcd(a, b)), NO(), NO()) \
  X(lcm, 2, 0, IS(a && b ? times(size(a) / gcd(a, b), size(b)) : 0), NO(), NO()) \
  X(negative, 1, 0, IS(-a), IS(-a), IS(-a)) \
  X(positive, 1, 0, IS(a), IS(a), IS(a)) \
  X(absolute, 1, 1, IS(size(a)), IS(fabsl(a)), IS(cabsl(a))) \
  X(fabs, 1, 0, NO(), IS(fabsl(a)), NO()) \
  X(sign, 1, 0, IS((a > 0) - (a < 0)), \
    IS(isnan(a) ? a : (a > 0) - (a < 0)), \
    IS(a == 0 ? 0 : a / cabsl(a))) \
  X(copysign, 2, 0, NO(), IS(copysignl(a, b)), NO()) \
  X(heaviside, 2, 0, NO(), IS(a == 0 ? b : (isnan(a) ? a : a > 0)), NO()) \
  X(square, 1, 0, IS(times(a, a)), IS(a * a), IS(a * a)) \
  X(reciprocal, 1, 0, IS(a ? 1 / a : 0), IS(1 / a), IS(1 / a)) \
  X(equal, 2, 1, IS(a == b), IS(a == b), IS(order(a, b) == 0)) \
  X(not_equal, 2, 1, IS(a != b), IS(a != b), IS(order(a, b) != 0)) \
  X(less, 2, 1, IS(a < b), IS(a < b), IS(order(a, b) < 0)) \
  X(less_equal, 2, 1, IS(a <= b), IS(a <= b), IS(order(a, b) <= 0)) \
  X(greater, 2, 1, IS(a > b), IS(a > b), IS(order(a, b) > 0)) \
  X(greater_equal, 2, 1, IS(a >= b), IS(a >= b), IS(order(a, b) >= 0)) \
  X(minimum, 2, 1, IS(a < b ? a : b), \
    IS(isnan(a) || isnan(b) ? NAN : fminl(a, b)), \
    IS(order(a, b) < 0 ? a : b)) \
  X(maximum, 2, 1, IS(a > b ? a : b), \
    IS(isnan(a) || isnan(b) ? NAN : fmaxl(a, b)), \
    IS(order(a, b) > 0 ? a : b)) \
  X(fmin, 2, 1, IS(a < b ? a : b), IS(fminl(a, b)), IS(order(a, b) < 0 ? a : b)) \
  X(fmax, 2, 1, IS(a > b ? a : b), IS(fmaxl(a, b)), IS(order(a, b) > 0 ? a : b)) \
  X(clip, 3, 1, IS(a > c || b > c ? c : (a < b ? b : a)), \
    IS(isnan(a) || isnan(b) || isnan(c) ? NAN : fminl(fmaxl(a, b), c)), \
    IS(order(a, c) > 0 || order(b, c) > 0 ? c : (order(a, b) < 0 ? b : a))) \
  X(where, 3, 1, IS(a != 0 ? b : c), IS(a != 0 ? b : c), IS(a != 0 ? b : c)) \
  X(logical_and, 2, 1, IS(a != 0 && b != 0), IS(a != 0 && b != 0), IS(a != 0 && b != 0)) \
  X(logical_or, 2, 1, IS(a != 0 || b != 0), IS(a != 0 || b != 0), IS(a != 0 || b != 0)) \
  X(logical_xor, 2, 1, IS((a != 0) != (b != 0)), \
    IS((a != 0) != (b != 0)), \
    IS((a != 0) != (b != 0))) \
  X(logical_not, 1, 1, IS(a == 0), IS(a == 0), IS(a == 0)) \
  X(bitwise_and, 2, 1, IS(a & b), NO(), NO()) \
  X(bitwise_or, 2, 1, IS(a | b), NO(), NO()) \
  X(bitwise_xor, 2, 1, IS(a ^ b), NO(), NO()) \
  X(invert, 1, 1, IS(bits == 1 ? !a : ~a), NO(), NO()) \
  X(left_shift, 2, 0, IS(b < 0 || b >= bits ? 0 : times(a, (whole)1 << b)), NO(), NO()) \
  X(right_shift, 2, 0, IS(a >> (b < 0 || b >= bits ? bits : b)), NO(), NO()) \
  X(bitwise_count, 1, 0, IS(count_bits(size(a))), NO(), NO()) \
  X(floor, 1, 1, IS(a), IS(floorl(a)), NO()) \
  X(ceil, 1, 1, IS(a), IS(ceill(a)), NO()) \
  X(trunc, 1, 1, IS(a), IS(truncl(a)), NO()) \
  X(rint, 1, 0, NO(), IS(rintl(a)), IS(wide_of(rintl(creall(a)), rintl(cimagl(a))))) \
  X(round, 1, 0, IS(a), IS(rintl(a)), IS(wide_of(rintl(creall(a)), rintl(cimagl(a))))) \
  X(sqrt, 1, 0, NO(), IS(sqrtl(a)), IS(csqrtl(a))) \
  X(exp, 1, 0, NO(), IS(expl(a)), IS(cexpl(a))) \
  X(log, 1, 0, NO(), IS(logl(a)), IS(clogl(a))) \
  X(sin, 1, 0, NO(), IS(sinl(a)), IS(csinl(a))) \
  X(cos, 1, 0, NO(), IS(cosl(a)), IS(ccosl(a))) \
  X(tan, 1, 0, NO(), IS(tanl(a)), IS(ctanl(a))) \
  X(sinh, 1, 0, NO(), IS(sinhl(a)), IS(csinhl(a))) \
  X(cosh, 1, 0, NO(), IS(coshl(a)), IS(ccoshl(a))) \
  X(tanh, 1, 0, NO(), IS(tanhl(a)), IS(ctanhl(a))) \
  X(arcsin, 1, 0, NO(), IS(asinl(a)), IS(casinl(a))) \
  X(arccos, 1, 0, NO(), IS(acosl(a)), IS(cacosl(a))) \
  X(arctan, 1, 0, NO(), IS(atanl(a)), IS(catanl(a))) \
  X(arcsinh, 1, 0, NO(), IS(asinhl(a)), IS(casinhl(a))) \
  X(arccosh, 1, 0, NO(), IS(acoshl(a)), IS(cacoshl(a))) \
  X(arctanh, 1, 0, NO(), IS(atanhl(a)), IS(catanhl(a))) \
  X(cbrt, 1, 0, NO(), IS(cbrtl(a)), NO()) \
  X(exp2, 1, 0, NO(), IS(exp2l(a)), IS(cexpl(a * M_LN2l))) \
  X(expm1, 1, 0, NO(), \
    IS(expm1l(a)), \
    IS(cabsl(a) < 1 ? 2 * cexpl(a / 2) * csinhl(a / 2) : cexpl(a) - 1)) \
  X(log2, 1, 0, NO(), IS(log2l(a)), IS(clogl(a) / M_LN2l)) \
  X(log10, 1, 0, NO(), IS(log10l(a)), IS(clogl(a) / M_LN10l)) \
  X(log1p, 1, 0, NO(), \
    IS(log1pl(a)), \
    IS(cabsl(a) < 0.5 ? 2 * catanhl(a / (2 + a)) : clogl(__builtin_complex(1 + creall(a), cimagl(a))))) \
  X(logaddexp, 2, 0, NO(), IS(log_of_sum(a, b, 1)), NO()) \
  X(logaddexp2, 2, 0, NO(), IS(log_of_sum(a, b, M_LN2l)), NO()) \
  X(arctan2, 2, 0, NO(), IS(atan2l(a, b)), NO()) \
  X(hypot, 2, 0, NO(), IS(hypotl(a, b)), NO()) \
  X(deg2rad, 1, 0, NO(), IS(a * M_PIl / 180), NO()) \
  X(rad2deg, 1, 0, NO(), IS(a * 180 / M_PIl), NO()) \
  X(conjugate, 1, 0, IS(a), IS(a), IS(conjl(a))) \
  X(real, 1, 1, IS(a), IS(a), IS(creall(a))) \
  X(imag, 1, 1, IS(0), IS(0), IS(cimagl(a))) \
  X(angle, 1, 0, NO(), IS(atan2l(0, a)), IS(cargl(a))) \
  X(complex, 2, 0, NO(), IS(wide_of(a, b)), NO()) \
  X(isnan, 1, 1, IS(0), IS(isnan(a) != 0), IS(0)) \
  X(isinf, 1, 1, IS(0), IS(isinf(a) != 0), IS(0)) \
  X(isfinite, 1, 1, IS(1), IS(isfinite(a) != 0), IS(1)) \
  X(signbit, 1, 0, NO(), IS(signbit(a) != 0), NO())
// clang-format on

#define BODY_IS(expression) expression
#define BODY_NO() 0
#define HAS_IS(expression) true
#define HAS_NO() false

#define DEFINE(name, arity, booleans, integers, reals, complexes)            \
  static whole name##_of_integers(whole a, whole b, whole c, int bits) {     \
    return BODY_##integers;                                                  \
  }                                                                          \
  static wide name##_of_reals(long double a, long double b, long double c) { \
    return BODY_##reals;                                                     \
  }                                                                          \
  static wide name##_of_complex(wide a, wide b, wide c) {                    \
    return BODY_##complexes;                                                 \
  }
#define LIST(name, arity, booleans, integers, reals, complexes) \
  {#name,                                                       \
   arity,                                                       \
   booleans,                                                    \
   HAS_##integers ? name##_of_integers : NULL,                  \
   HAS_##reals ? name##_of_reals : NULL,                        \
   HAS_##complexes ? name##_of_complex : NULL},

REFERENCES(DEFINE)

const reference references[] = {REFERENCES(LIST)};
const int reference_count = sizeof references / sizeof *references;

bool takes(const reference *f, kr_dtype dtype) {
  if (kr_is_inexact(dtype)) {
    return is_complex(dtype) ? f->on_complex != NULL : f->on_reals != NULL;
  }
  return dtype == KR_BOOL ? f->takes_booleans : f->on_integers != NULL;
}

wide refer(const reference *f, kr_dtype dtype, const wide *x) {
  if (is_complex(dtype)) {
    return f->on_complex(x[0], x[1], x[2]);
  }
  if (kr_is_inexact(dtype)) {
    return f->on_reals(creall(x[0]), creall(x[1]), creall(x[2]));
  }
  const int bits = dtype == KR_BOOL ? 1 : 8 * (int)kr_dtype_size(dtype);
  return (uint64_t)f->on_integers((whole)creall(x[0]), (whole)creall(x[1]), (whole)creall(x[2]),
                                  bits);
}
