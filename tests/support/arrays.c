#include "tests/support/arrays.h"

const char *const letters[8] = {"a", "b", "c", "d", "f", "g", "h", "i"};

wide wide_of(long double re, long double im) {
  return __builtin_complex(re, im);
}

static long double round_to_half(long double x) {
  if (x == 0 || !isfinite(x)) {
    return x;
  }
  const long double unit = ldexpl(1, (int)kr_max(ilogbl(x), -14) - 10);
  const long double rounded = rintl(x / unit) * unit;
  return fabsl(rounded) > 65504 ? copysignl(INFINITY, x) : rounded;
}

static uint16_t bits_of_half(long double x) {
  const int sign = signbit(x) ? 0x8000 : 0;
  if (!isfinite(x)) {
    return sign | (isnan(x) ? 0x7e00 : 0x7c00);
  }
  const int exponent = x == 0 ? -14 : (int)kr_max(ilogbl(x), -14);
  return sign | ((exponent + 14) * 1024 + (int)ldexpl(fabsl(x), 10 - exponent));
}

static long double half_of_bits(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const long double special = fraction ? NAN : INFINITY;
  const long double finite =
      exponent ? ldexpl(1024 + fraction, exponent - 25) : ldexpl(fraction, -24);
  return copysignl(exponent == 31 ? special : finite, bits >> 15 ? -1 : 1);
}

static void encode(kr_dtype dtype, wide value, void *to) {
  const long double re = creall(value);
  if (dtype == KR_BOOL) {
    *(uint8_t *)to = value != 0;
  } else if (kr_is_integer(dtype)) {
    memcpy(to, &(__int128){(__int128)re}, kr_dtype_size(dtype));
  } else if (dtype == KR_F16) {
    memcpy(to, &(uint16_t){bits_of_half(round_to_half(re))}, sizeof(uint16_t));
  } else if (kr_is_single(dtype)) {
    memcpy(to, (float[]){(float)re, (float)cimagl(value)}, kr_dtype_size(dtype));
  } else {
    memcpy(to, (double[]){(double)re, (double)cimagl(value)}, kr_dtype_size(dtype));
  }
}

static wide decode(kr_dtype dtype, const void *from) {
  union {
    uint64_t bits;
    float singles[2];
    double doubles[2];
  } element = {.doubles = {0, 0}};
  memcpy(&element, from, kr_dtype_size(dtype));
  const uint64_t bits = element.bits;
  if (dtype == KR_F16) {
    return half_of_bits(bits);
  }
  if (kr_is_inexact(dtype)) {
    return is_single(dtype) ? wide_of(element.singles[0], element.singles[1])
                            : wide_of(element.doubles[0], element.doubles[1]);
  }
  const long double range = ldexpl(1, 8 * (int)kr_dtype_size(dtype));
  return kr_is_signed(dtype) && bits >= range / 2 ? bits - range : bits;
}

wide round_to(kr_dtype dtype, wide value) {
  kr_complex element = {0};
  encode(dtype, value, &element);
  return decode(dtype, &element);
}

double epsilon_of(kr_dtype dtype) {
  if (!kr_is_inexact(dtype)) {
    return 0;
  }
  return dtype == KR_F16 ? 0x1p-10 : kr_epsilon(dtype);
}

static long double random_real(kr_dtype dtype) {
  const int reach = random_below(4) ? 2 : (dtype == KR_F16 ? 7 : 20);
  const long double fraction = random_below(1LL << 40) * 0x1p-39L - 1;
  return ldexpl(fraction, (int)random_below(2 * reach + 1) - reach + 1);
}

wide random_element(kr_dtype dtype, bool specials) {
  const bool is_special = specials && random_below(5) == 0;
  if (dtype == KR_BOOL) {
    return random_below(2);
  }
  if (kr_is_integer(dtype)) {
    const long double top = ldexpl(1, 8 * (int)kr_dtype_size(dtype) - 1);
    const long double extremes[] = {0, 1, -1, top, top - 1};
    const long double any = random_below(1LL << 32) * 0x1p32L + random_below(1LL << 32);
    const long double plain = random_below(3) ? random_below(24) - 6 : any;
    return round_to(dtype, is_special ? extremes[random_below(5)] : plain);
  }
  const long double reals[] = {0, -0.0L, 1, -1, 2, 0.5, -2.5, INFINITY, -INFINITY, NAN};
  const long double re =
      is_special ? reals[random_below(is_complex(dtype) ? 7 : 10)] : random_real(dtype);
  const long double im =
      is_special && random_below(2) ? reals[random_below(4)] : random_real(dtype);
  return round_to(dtype, wide_of(re, im));
}

wide *random_elements(kr_dtype dtype, int64_t n, bool specials) {
  wide *elements = scratch(n, sizeof *elements);
  for (int64_t k = 0; k < n; k++) {
    elements[k] = random_element(dtype, specials);
  }
  return elements;
}

static void set_elements(const kr_array *array, const wide *elements) {
  const kr_array twin = host_twin(array);
  for (int64_t k = 0; k < kr_element_count(array); k++) {
    encode(twin.dtype, elements ? elements[k] : k + 1,
           (char *)twin.data + k * kr_dtype_size(twin.dtype));
  }
  OK(kr_array_copy(&twin, array));
}

wide *elements_of(kr_array array) {
  const kr_array twin = host_twin(&array);
  OK(kr_array_copy(&array, &twin));
  wide *elements = scratch(kr_element_count(&array), sizeof *elements);
  for (int64_t k = 0; k < kr_element_count(&array); k++) {
    elements[k] = decode(twin.dtype, (char *)twin.data + k * kr_dtype_size(twin.dtype));
  }
  return elements;
}

kr_array tensor(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                const wide *elements) {
  const kr_array array = MADE(kr_array_empty(context, dtype, ndim, shape, KR_C_ORDER, RESULT));
  set_elements(&array, elements);
  return array;
}

kr_array scattered(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                   const wide *elements) {
  int order[KR_MAX_NDIM];
  for (int k = 0; k < ndim; k++) {
    const int place = (int)random_below(k + 1);
    order[k] = place < k ? order[place] : k;
    order[place] = k;
  }
  int64_t strides[KR_MAX_NDIM];
  const int64_t size = kr_dtype_size(dtype);
  int64_t span = 1;
  int64_t first = random_below(2);
  for (int k = 0; k < ndim; k++) {
    const int64_t n = kr_max(shape[order[k]], 1);
    const int64_t stride = span * (1 + (k < 3 && random_below(3) == 0));
    const bool is_reversed = random_below(4) == 0;
    strides[order[k]] = size * (is_reversed ? -stride : stride);
    first += is_reversed ? (n - 1) * stride : 0;
    span = stride * n + (k < 3 && random_below(3) == 0);
  }
  kr_array array = empty_array(context, dtype, span + 1);
  OK(kr_array_wrap(context, (char *)array.data + first * size, dtype, ndim, shape, strides,
                   &array));
  set_elements(&array, elements);
  return array;
}

kr_array scalar(kr_dtype dtype, wide value) {
  return tensor(NULL, dtype, 0, NULL, &value);
}

kr_array view(kr_array array, const char *subscript) {
  OK(kr_array_index(&array, subscript, &array));
  return array;
}

static bool is_same(long double a, long double b) {
  return a == b || (isnan(a) && isnan(b));
}

bool is_near(wide actual, wide expected, double tolerance) {
  return (is_same(creall(actual), creall(expected)) && is_same(cimagl(actual), cimagl(expected))) ||
         (isfinite(cabsl(expected)) && cabsl(actual - expected) <= tolerance * cabsl(expected));
}

void assert_elements(const char *what, kr_array array, int64_t n, const wide *expected,
                     double tolerance) {
  cr_assert_eq(kr_element_count(&array), n, "%s has %ld elements", what, kr_element_count(&array));
  const wide *actual = elements_of(array);
  for (int64_t k = 0; k < n; k++) {
    if (!is_near(actual[k], expected[k], tolerance)) {
      cr_assert_fail("%s, %s: element %ld is %.20Lg%+.20Lgi, not %.20Lg%+.20Lgi", what,
                     kr_dtype_name(array.dtype), k, creall(actual[k]), cimagl(actual[k]),
                     creall(expected[k]), cimagl(expected[k]));
    }
  }
}

void assert_type(const char *what, kr_array array, kr_dtype dtype, int ndim, const int64_t *shape) {
  cr_assert_eq(array.dtype, dtype, "%s is %s", what, kr_dtype_name(array.dtype));
  cr_assert_eq(array.ndim, ndim, "%s has %d axes", what, array.ndim);
  for (int axis = 0; axis < ndim; axis++) {
    cr_assert_eq(array.shape[axis], shape[axis], "%s has length %ld on axis %d", what,
                 array.shape[axis], axis);
  }
}
