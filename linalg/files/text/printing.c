/* As in decimal.c, a 64-bit power of ten decides the rounding, and snprintf is used near a tie. */

#include "linalg/files/text/decimal.h"
#include "linalg/text/numerals.h"

char *kr_print_whole(char *to, uint64_t number) {
  char digits[KR_EXACT_DIGITS + 1];
  char *first = digits + sizeof digits;
  do {
    *--first = (char)('0' + number % 10);
    number /= 10;
  } while (number > 0);
  return mempcpy(to, first, (size_t)(digits + sizeof digits - first));
}

/* The whole number nearest to size 10^exponent, which is below 2^58; or 0 if that is in doubt. */
static uint64_t round_scaled(double size, int exponent) {
  enum { FRACTION_BITS = 16, HALF = 1 << (FRACTION_BITS - 1) };
  const kr_power power = kr_power_of_ten(exponent);
  int scale = 0;
  const uint64_t leading = (uint64_t)(int64_t)(frexp(size, &scale) * 0x1p63);
  const unsigned __int128 fixed =
      (unsigned __int128)leading * power.leading >> (63 - scale - power.exponent - FRACTION_BITS);

  /* The power is too small by up to 2^-62 of itself. */
  const uint64_t whole = (uint64_t)(fixed >> FRACTION_BITS);
  const uint64_t fraction = (uint16_t)fixed;
  const uint64_t doubt = (whole >> (62 - FRACTION_BITS)) + 2;
  return HALF - fraction <= doubt ? 0 : whole + (fraction > HALF);
}

/* Rounds `size` to so many significant digits, which it writes into `text`. It returns false if
   the rounding is in doubt. */
static bool round_to(double size, int count, char *text, kr_decimal *out) {
  const int at_least = (int)floor(ilogb(size) * (M_LN2 / M_LN10)); /* and one more at most */
  for (int exponent = at_least + 1 - count;; exponent++) {
    const uint64_t whole = round_scaled(size, -exponent);
    if (whole == 0 || kr_print_whole(text, whole) == text + count) {
      *out = (kr_decimal){.digits = text, .count = count, .whole = whole, .exponent = exponent};
      return whole > 0;
    }
  }
}

/* With a point after `before` digits, unless only zeros would follow it. */
static char *print_digits(char *to, const kr_decimal *d, int64_t before) {
  int64_t count = d->count;
  while (count > before && d->digits[count - 1] == '0') {
    count--;
  }
  to = mempcpy(to, d->digits, (size_t)before);
  if (count > before && before > 0) {
    *to++ = '.';
  }
  return mempcpy(to, d->digits + before, (size_t)(count - before));
}

/* By the rules of "%g". */
static char *print_decimal(char *to, const kr_decimal *d) {
  const char *const smallest_plain = "0.000";
  const int64_t exponent = d->exponent + d->count - 1;
  if (exponent >= 0 && exponent < d->count) {
    return print_digits(to, d, exponent + 1);
  }
  if (exponent < 0 && 1 - exponent <= (int64_t)strlen(smallest_plain)) {
    return print_digits(mempcpy(to, smallest_plain, (size_t)(1 - exponent)), d, 0);
  }
  const uint64_t size = (uint64_t)(exponent < 0 ? -exponent : exponent);
  to = stpcpy(print_digits(to, d, 1), exponent < 0 ? "e-" : "e+");
  return kr_print_whole(stpcpy(to, size < 10 ? "0" : ""), size);
}

char *kr_print_real(char *to, double value, kr_dtype dtype) {
  const bool single = kr_is_single(dtype);
  const double size = fabs(value);
  char text[KR_EXACT_DIGITS + 1];
  kr_decimal d;
  const bool is_settled = isnormal(size) && round_to(size, single ? FLT_DIG : DBL_DIG, text, &d) &&
                          (kr_round_decimal(&d, dtype) == size ||
                           round_to(size, single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, text, &d));
  if (!is_settled && size != 0) {
    return stpcpy(to, kr_format_real(value, dtype).text);
  }
  to = stpcpy(to, signbit(value) ? "-" : "");
  return is_settled ? print_decimal(to, &d) : stpcpy(to, "0");
}
