#include "linalg/files/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/memory.h"

/* Also the longest line. The format itself allows 1024 characters. */
enum { BUFFER_BYTES = 1 << 20 };

void kr_lines_record_error(const kr_lines *lines, const char *format, ...) {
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
  kr_record_error("%s:%" PRId64 ": %s", lines->path, kr_max(lines->number, 1), cause);
}

kr_status kr_lines_open(const char *path, kr_lines *out) {
  *out = (kr_lines){.path = path};
  KR_TRY(kr_host_allocate(BUFFER_BYTES + 1, 1, (void **)&out->buffer));
  errno = ENOMEM; /* zlib leaves it alone when that is the reason */
  out->file = gzopen(path, "rbe");
  if (!out->file) {
    return KR_FAIL(errno == ENOMEM ? KR_OUT_OF_MEMORY : KR_INVALID_FILE, "%s: cannot open it: %m",
                   path);
  }
  return KR_OK;
}

void kr_lines_close(kr_lines *lines) {
  if (lines->file) {
    gzclose(lines->file);
  }
  free(lines->buffer);
}

static kr_status refill(kr_lines *lines) {
  const size_t kept = lines->end - lines->begin;
  KR_EXPECT(lines, kept < BUFFER_BYTES, "the line is longer than %d bytes", BUFFER_BYTES);
  memmove(lines->buffer, lines->buffer + lines->begin, kept);
  lines->begin = 0;
  lines->end = kept;

  const int got = gzread(lines->file, lines->buffer + kept, (unsigned)(BUFFER_BYTES - kept));
  if (got > 0) {
    lines->end += (size_t)got;
    return KR_OK;
  }
  lines->exhausted = true;
  int error = Z_OK;
  gzerror(lines->file, &error);
  if (error == Z_ERRNO || error == Z_MEM_ERROR) {
    return KR_FAIL(error == Z_ERRNO ? KR_INVALID_FILE : KR_OUT_OF_MEMORY, "%s: cannot read it: %m",
                   lines->path);
  }
  KR_EXPECT(lines, error == Z_OK, "the gzip data %s",
            error == Z_BUF_ERROR ? "is cut short" : "is damaged");
  return KR_OK;
}

kr_status kr_lines_next(kr_lines *lines, const char **line) {
  lines->number++;
  char *newline = NULL;
  while (!(newline = memchr(lines->buffer + lines->begin, '\n', lines->end - lines->begin)) &&
         !lines->exhausted) {
    KR_TRY(refill(lines));
  }

  char *start = lines->buffer + lines->begin;
  const size_t length = newline ? (size_t)(newline - start) : lines->end - lines->begin;
  if (!newline && length == 0) {
    lines->number--;
    *line = NULL;
    return KR_OK;
  }
  KR_EXPECT(lines, !memchr(start, '\0', length),
            "the line holds a zero byte; the file is not plain text");
  start[length] = '\0';
  lines->begin += length + (newline != NULL);
  *line = start;
  return KR_OK;
}
