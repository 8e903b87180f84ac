/* The leading 19 digits times a 64-bit power of ten give the value to a few units in 2^63. That
   decides the rounding unless the value is within that error of a tie, in which case strtod is
   used. */
#include "linalg/files/text/decimal.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "linalg/text/numerals.h"

typedef unsigned __int128 uint128;

enum {
  MAX_POWER = 330,
  /* No tie between two doubles has more digits than 767. */
  DECISIVE_DIGITS = 800,
};

static kr_power powers[2 * MAX_POWER + 1];

/* Works in 124 bits, so that the accumulated error stays far below the 64 bits that are kept. */
static void tabulate_powers(void) {
  const uint128 top = (uint128)1 << 123;
  for (int step = -1; step <= 1; step += 2) {
    uint128 value = top;
    for (int k = 0, exponent = -123; k * step <= MAX_POWER; k += step) {
      powers[MAX_POWER + k] = (kr_power){(uint64_t)(value >> 60), exponent + 60};
      value = step > 0 ? value * 10 : (value << 4) / 10;
      exponent -= step > 0 ? 0 : 4;
      for (; value >= 2 * top; exponent++) {
        value >>= 1;
      }
    }
  }
}

void kr_prepare_decimals(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, tabulate_powers);
}

kr_power kr_power_of_ten(int k) {
  return powers[MAX_POWER + k];
}

/* Copies at most `capacity` digits, from the first that is not zero, and returns how many. Sets the
   power of ten that the last stands for, and whether any after it is not zero. */
static int leading_digits(const kr_decimal *d, int capacity, char *to, int64_t *exponent,
                          bool *more) {
  int count = 0;
  *exponent = d->exponent;
  *more = false;
  for (const char *c = d->digits; c < d->digits + d->count + d->has_point; c++) {
    if (kr_is_digit(*c) && count == capacity) {
      ++*exponent;
      *more |= *c != '0';
    } else if (kr_is_digit(*c) && (count > 0 || *c != '0')) {
      to[count++] = *c;
    }
  }
  return count;
}

static double round_with_strtod(const kr_decimal *d, kr_dtype dtype) {
  char text[DECISIVE_DIGITS + 32];
  int64_t exponent = 0;
  bool more = false;
  const int count = leading_digits(d, DECISIVE_DIGITS, text, &exponent, &more);
  snprintf(text + count, sizeof text - (size_t)count, "%de%" PRId64, more, exponent - 1);
  return kr_parse_real(text, dtype, NULL);
}

static double round_magnitude(const kr_decimal *d, kr_dtype dtype) {
  uint64_t whole = d->whole;
  int64_t exponent = d->exponent;
  bool is_cut = false;
  if (d->count > KR_EXACT_DIGITS) {
    char text[KR_EXACT_DIGITS + 1] = "";
    leading_digits(d, KR_EXACT_DIGITS, text, &exponent, &is_cut);
    whole = 0;
    kr_scan_digits(text, &whole);
  }
  if (whole == 0) {
    return 0;
  }
  if (exponent < -MAX_POWER || exponent > MAX_POWER) {
    return round_with_strtod(d, dtype);
  }

  /* The value is from `high` to `high + doubt`, in units of 2^scale. Digits that were cut are at
     most 10^-18 of it, which is under 20 units. */
  const kr_power *p = &powers[MAX_POWER + exponent];
  const int shift = __builtin_clzll(whole);
  const uint64_t high = (uint64_t)((uint128)(whole << shift) * p->leading >> 64);
  const uint64_t doubt = is_cut ? 24 : 4;
  const int scale = p->exponent - shift + 64;

  const bool single = kr_is_single(dtype);
  const int bits = 63 + (int)(high >> 63);
  const int dropped = bits - (single ? FLT_MANT_DIG : DBL_MANT_DIG);
  const uint64_t half = 1ULL << (dropped - 1);
  const uint64_t rest = high & (2 * half - 1);
  const int limit = single ? -FLT_MIN_EXP : DBL_MAX_EXP - 64; /* clear of both ends of the range */
  if (half - rest <= doubt || bits + scale < -limit || bits + scale > limit) {
    return round_with_strtod(d, dtype);
  }
  const uint64_t unit_bits = (uint64_t)(scale + dropped + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
  double unit = 0;
  memcpy(&unit, &unit_bits, sizeof unit);
  return (double)(int64_t)((high >> dropped) + (rest > half)) * unit;
}

double kr_round_decimal(const kr_decimal *d, kr_dtype dtype) {
  return copysign(round_magnitude(d, dtype), 0.5 - d->is_negative);
}
