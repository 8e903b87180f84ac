#include "cli/failure.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void record_failure(const char *format, ...) {
  char message[PATH_MAX + 512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  kr_set_error(KR_INVALID_ARGUMENT, message);
}

const char *failure_message(void) {
  const char *message = kr_last_error();
  const char *rest = message + strspn(message, "abcdefghijklmnopqrstuvwxyz_");
  return strncmp(message, "kr_", 3) == 0 && strncmp(rest, ": ", 2) == 0 ? rest + 2 : message;
}
