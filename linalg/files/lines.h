/* Reading a text file, plain or gzipped, a line at a time. */
#ifndef KRAIT_LINALG_FILES_LINES_H
#define KRAIT_LINALG_FILES_LINES_H

#include <stdbool.h>
#include <zlib.h>

#include "kernels/error.h"

typedef struct kr_lines {
  const char *path;
  int64_t number; /* of the line last read, from 1 */
  gzFile file;
  char *buffer;
  size_t begin, end; /* the part of the buffer that is still unread */
  bool exhausted;
} kr_lines;

/* The caller closes `out`, also after a failure. */
kr_status kr_lines_open(const char *path, kr_lines *out);
void kr_lines_close(kr_lines *lines);

/* The next line without its newline, valid until the next call; or null at the end of the file. */
kr_status kr_lines_next(kr_lines *lines, const char **line);

/* Records "path:line: message". */
void kr_lines_record_error(const kr_lines *lines, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Refuses the file, at the line last read, unless `condition` holds. */
#define KR_EXPECT(lines, condition, ...)         \
  do {                                           \
    if (!(condition)) {                          \
      kr_lines_record_error(lines, __VA_ARGS__); \
      return KR_INVALID_FILE;                    \
    }                                            \
  } while (0)

#endif
