#include "linalg/files/text/location.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void kr_record_error_at(kr_location location, const char *format, ...) {
  char cause[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);

  /* The cause may quote the file, which must not get to send control codes to a terminal. */
  for (char *c = cause; *c; c++) {
    if (*c < ' ' || *c > '~') {
      *c = '?';
    }
  }
  if (location.line == KR_NO_LINE) {
    kr_record_error("%s: %s", location.name, cause);
    return;
  }
  kr_record_error("%s:%" PRId64 ": %s", location.name, location.line > 1 ? location.line : 1,
                  cause);
}

int kr_quoted_length(const char *text) {
  const int longest = 40;
  int length = 0;
  while (length < longest && !kr_is_blank(text[length]) && !kr_ends_line(text[length])) {
    length++;
  }
  return length;
}
