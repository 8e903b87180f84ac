#include "linalg/text/numerals.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static locale_t c_locale;

/* For "C" this returns a static object, so it cannot fail and needs no freeing. */
static void find_c_locale(void) {
  c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

double kr_parse_real(const char *text, kr_dtype dtype, const char **end) {
  pthread_once(&once, find_c_locale);
  return kr_is_single(dtype) ? strtof_l(text, (char **)end, c_locale)
                             : strtod_l(text, (char **)end, c_locale);
}

kr_numeral kr_format_digits(double value, int digits) {
  pthread_once(&once, find_c_locale);
  const locale_t callers = uselocale(c_locale);
  kr_numeral numeral;
  snprintf(numeral.text, sizeof numeral.text, "%.*g", digits, value);
  uselocale(callers);
  return numeral;
}

kr_numeral kr_format_real(double value, kr_dtype dtype) {
  const bool single = kr_is_single(dtype);
  const kr_numeral numeral = kr_format_digits(value, single ? FLT_DIG : DBL_DIG);
  if (kr_parse_real(numeral.text, dtype, NULL) == value) {
    return numeral;
  }
  return kr_format_digits(value, single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG);
}

kr_numeral kr_format_number(kr_complex value, kr_dtype dtype) {
  const kr_numeral real = kr_format_real(value.re, dtype);
  if (value.im == 0) {
    return real;
  }
  kr_numeral numeral;
  snprintf(numeral.text, sizeof numeral.text, "%.30s%c%.30si", real.text, value.im < 0 ? '-' : '+',
           kr_format_real(fabs(value.im), dtype).text);
  return numeral;
}
