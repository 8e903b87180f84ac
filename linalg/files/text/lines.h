/* A window of whole lines on a stream. Each ends with "\n", "\r\n" or "\r", the last of the file
   too, so a parser needs no other bound. */
#ifndef KRAIT_LINALG_FILES_TEXT_LINES_H
#define KRAIT_LINALG_FILES_TEXT_LINES_H

#include "linalg/files/bytes/stream.h"
#include "linalg/files/text/location.h"

typedef struct kr_lines {
  kr_stream *stream;
  kr_location location;   /* of the line last taken */
  const char *next, *end; /* the whole lines not yet taken */
  size_t window;          /* the bytes to read at a time, which the caller may raise */
  int64_t numbers;        /* that the caller has found so far; each earns the file more length */
  char *buffer;
  size_t capacity, filled;
  int64_t bytes;
} kr_lines;

/* The caller ends them with free(buffer). */
kr_lines kr_lines_on(kr_stream *stream);

/* If no line is left in the window, moves that on. It is then empty only at the end of the file. */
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
