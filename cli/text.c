#include "cli/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

text grouped(int64_t count) {
  char digits[24];
  const int length = snprintf(digits, sizeof digits, "%" PRId64, count);
  text out = {""};
  for (int from = 0, to = 0; from < length; from++) {
    if (from > 0 && (length - from) % 3 == 0) {
      out.s[to++] = ',';
    }
    out.s[to++] = digits[from];
  }
  return out;
}

text duration(double seconds) {
  const double amount = seconds < 1 ? 1000 * seconds : seconds;
  text out;
  snprintf(out.s, sizeof out.s, "%.*f %s", amount < 10 ? 1 : 0, amount, seconds < 1 ? "ms" : "s");
  return out;
}

text complex_number(kr_complex z) {
  text out;
  snprintf(out.s, sizeof out.s, z.im == 0 ? "%g" : "%g%+gi", z.re, z.im);
  return out;
}

bool append(char *string, size_t size, const char *format, ...) {
  const size_t used = strlen(string);
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(string + used, size - used, format, arguments);
  va_end(arguments);
  return used + (size_t)length < size;
}

/* Control codes, and characters that break a line, reverse the text, or cannot stand in XML. */
static bool is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

int printable_length(const char *s) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000}; /* code point for each length */
  const uint32_t lead = (unsigned char)*s;
  const int length = lead < 0x80 ? 1 : lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  uint32_t code = length == 1 ? lead : lead & 0xffU >> length;
  for (int k = 1; k < length; k++) {
    if ((s[k] & 0xc0) != 0x80) {
      return 0;
    }
    code = code << 6 | (uint32_t)(s[k] & 0x3f);
  }
  const bool is_character =
      code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return is_character && !is_control(code) ? length : 0;
}

void print_plain(FILE *stream, const char *format, ...) {
  char line[2 * PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);

  enum { WIDEST = 4 }; /* the bytes of an escape, or of a character */
  char shown[WIDEST * sizeof line];
  char *to = shown;
  for (const char *c = line; *c;) {
    const int length = printable_length(c);
    to += length > 0 ? snprintf(to, WIDEST + 1, "%.*s", length, c)
                     : snprintf(to, WIDEST + 1, "\\x%02x", (unsigned char)*c);
    c += length > 0 ? length : 1;
  }
  fprintf(stream, "%.*s\n", (int)(to - shown), shown);
}
