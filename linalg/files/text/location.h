/* A line of a file, for messages. */
#ifndef KRAIT_LINALG_FILES_TEXT_LOCATION_H
#define KRAIT_LINALG_FILES_TEXT_LOCATION_H

#include <stdbool.h>

#include "kernels/base/error.h"

typedef struct kr_location {
  const char *name;
  int64_t line; /* from 1, or KR_NO_LINE */
} kr_location;

enum { KR_NO_LINE = -1 };

static inline bool kr_is_blank(char c) {
  const uint64_t blanks = 1ULL << ' ' | 1ULL << '\t' | 1ULL << '\f' | 1ULL << '\v' | 1ULL << '"' |
                          1ULL << '(' | 1ULL << ')' | 1ULL << 0x1a /* ends a file under DOS */;
  return (unsigned char)c < 64 && (blanks >> c & 1);
}

static inline bool kr_ends_line(char c) {
  return c == '\n' || c == '\r';
}

/* The length of the field at `text`, but no more than suits a message. */
int kr_quoted_length(const char *text);

/* Records "name:line: message". */
void kr_record_error_at(kr_location location, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

#define KR_FAIL_AT(location, ...) (kr_record_error_at(location, __VA_ARGS__), KR_INVALID_FILE)

/* Refuses the file unless `condition` holds. */
#define KR_EXPECT(location, condition, ...)     \
  do {                                          \
    if (!(condition)) {                         \
      return KR_FAIL_AT(location, __VA_ARGS__); \
    }                                           \
  } while (0)

#endif
