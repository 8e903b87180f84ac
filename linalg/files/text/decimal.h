/* Reading and printing decimal numbers as C and Fortran write them, with correct rounding, at
   several times the speed of strtod and printf. */
#ifndef KRAIT_LINALG_FILES_TEXT_DECIMAL_H
#define KRAIT_LINALG_FILES_TEXT_DECIMAL_H

#include <endian.h>
#include <string.h>

#include "kernels/base/dtype.h"
#include "linalg/text/ascii.h"

/* The most digits that always fit in 64 bits. */
enum { KR_EXACT_DIGITS = 19 };

/* Its value is its digits, as one whole number, times 10^exponent. */
typedef struct kr_decimal {
  const char *digits; /* with any point among them */
  int64_t count;      /* of the digits */
  uint64_t whole;     /* the digits modulo 2^64 */
  int64_t exponent;
  bool is_negative, has_point, has_exponent;
} kr_decimal;

static inline const char *kr_scan_digits(const char *c, uint64_t *whole) {
  for (; kr_is_digit(*c); c++) {
    *whole = 10 * *whole + (uint64_t)(*c - '0');
  }
  return c;
}

/* Converts eight digits, one in each byte with the first lowest, by merging neighbours into pairs,
   fours and then one number (SWAR). */
static inline uint64_t kr_merge_digits(uint64_t v) {
  v = (v * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
  v = (v * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
  return v * (10000ULL << 32 | 1) >> 32;
}

/* As kr_scan_digits, eight at a time, and with no branch on where among the last eight they end. */
static inline const char *kr_scan_many_digits(const char *c, uint64_t *whole) {
  static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  const uint64_t each = 0x0101010101010101;
  for (uint64_t v = 0;; c += 8) {
    memcpy(&v, c, sizeof v);
    v = le64toh(v) ^ '0' * each;
    const uint64_t others = ((v + (0x7f - 9) * each) | v) & (0x80 * each);
    if (others) {
      const int count = __builtin_ctzll(others) / 8;
      *whole = scales[count] * *whole + kr_merge_digits(v << 8 << 8 * (7 - count));
      return c + count;
    }
    *whole = scales[8] * *whole + kr_merge_digits(v);
  }
}

/* Fortran writes E, D or Q, and omits the letter before an exponent of three digits. */
static inline const char *kr_scan_exponent(const char *c, kr_decimal *d) {
  const int64_t beyond_any = 1LL << 40;
  const int letter = *c | ('a' ^ 'A');
  const bool has_letter = letter == 'e' || letter == 'd' || letter == 'q';
  const char *sign = c + has_letter;
  const char *digit = sign + (*sign == '+' || *sign == '-');
  if (!kr_is_digit(digit[0]) || !(has_letter || (d->has_point && kr_is_digit(digit[1])))) {
    return c;
  }
  int64_t size = 0;
  for (; kr_is_digit(*digit); digit++) {
    size = kr_min(10 * size + (*digit - '0'), beyond_any);
  }
  d->exponent += *sign == '-' ? -size : size;
  d->has_exponent = true;
  return digit;
}

/* Returns the end of the number, or `text` if there is none. Eight more bytes must be readable. */
__attribute__((always_inline)) static inline const char *kr_scan_decimal(const char *text,
                                                                         char point,
                                                                         kr_decimal *d) {
  const char *digits = text + ((*text == '-') | (*text == '+'));
  uint64_t whole = 0;
  const char *whole_end = kr_scan_digits(digits, &whole);
  const bool has_point = *whole_end == point;
  const char *end = has_point ? kr_scan_many_digits(whole_end + 1, &whole) : whole_end;
  *d = (kr_decimal){.digits = digits,
                    .count = end - digits - has_point,
                    .whole = whole,
                    .exponent = whole_end + has_point - end,
                    .is_negative = *text == '-',
                    .has_point = has_point};
  return d->count > 0 ? kr_scan_exponent(end, d) : text;
}

/* Must have been called before either of the functions below. */
void kr_prepare_decimals(void);

/* 10^k is less than (leading + 2) 2^exponent, and no less than leading 2^exponent. */
typedef struct kr_power {
  uint64_t leading;
  int exponent;
} kr_power;

/* For k from -330 to 330. */
kr_power kr_power_of_ten(int k);

/* The nearest number of the precision of `dtype`, or an infinity. */
double kr_round_decimal(const kr_decimal *d, kr_dtype dtype);

/* Each function writes at most this many bytes, perhaps with no null, and returns their end. */
enum { KR_NUMBER_BYTES = 32 };

char *kr_print_whole(char *to, uint64_t number);

/* The text of kr_format_real. kr_prepare_decimals must have been called. */
char *kr_print_real(char *to, double value, kr_dtype dtype);

#endif
