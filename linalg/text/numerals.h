/* Numbers as text, with a decimal point whatever the program's locale. */
#ifndef KRAIT_LINALG_TEXT_NUMERALS_H
#define KRAIT_LINALG_TEXT_NUMERALS_H

#include "kernels/base/dtype.h"

/* As strtod, correctly rounded to the precision of `dtype`. */
double kr_parse_real(const char *text, kr_dtype dtype, const char **end);

typedef struct kr_numeral {
  char text[64];
} kr_numeral;

/* As "%.*g". */
kr_numeral kr_format_digits(double value, int digits);

/* With 15 significant digits, or 6 in single precision, if those read back exactly; otherwise with
   17 or 9. */
kr_numeral kr_format_real(double value, kr_dtype dtype);

/* The same, as "1.5" or "1.5-2i". */
kr_numeral kr_format_number(kr_complex value, kr_dtype dtype);

#endif
