/* Buffers a stream as a window of whole lines. Every line ends with "\n", "\r\n" or "\r", even the
   file's last, so a parser needs no other bounds check. */
#ifndef KRAIT_LINALG_FILES_TEXT_LINES_H
#define KRAIT_LINALG_FILES_TEXT_LINES_H

#include "linalg/files/bytes/stream.h"
#include "linalg/files/text/location.h"

typedef struct kr_lines {
  kr_stream *stream;
  kr_location location;   /* of the line last taken */
  const char *next, *end; /* the whole lines not yet taken */
  size_t window;          /* the bytes to read at a time, which the caller may raise */
  int64_t numbers;        /* parsed so far; each raises the limit on the file's length */
  bool lacks_line_end;    /* the file ends in what may be a part of a number */
  char *buffer;
  size_t capacity, filled;
  int64_t bytes;
} kr_lines;

/* The caller frees `buffer`. */
kr_lines kr_lines_on(kr_stream *stream);

/* Refills the window if it has no line left. It is then empty only at the end of the file. */
kr_status kr_lines_fill(kr_lines *lines);

/* Takes a line, which is valid until the next fill; or null at the end of the file. */
kr_status kr_lines_next(kr_lines *lines, const char **line);

static inline bool kr_starts_comment(char c) {
  return c == '%' || c == '#';
}

static inline const char *kr_end_of_line(const char *c) {
  while (!kr_ends_line(*c)) {
    c++;
  }
  return c;
}

static inline const char *kr_line_after(const char *c) {
  c = kr_end_of_line(c);
  return c + 1 + (c[0] == '\r' && c[1] == '\n');
}

#endif
