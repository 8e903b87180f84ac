#include "linalg/files/text/lines.h"

#include <string.h>

#include "kernels/runtime/memory.h"

enum {
  FIRST_WINDOW = 1 << 18,
  MAX_LINE = 64 << 20,    /* a row of two million numbers */
  BYTES_PER_NUMBER = 256, /* ten times what one needs, with its share of blanks and comments */
  KEPT_OF_COMMENT = 1 << 16,
  PADDING = 16, /* for a last line's end, and for parsers that load eight bytes at a time */
};

kr_lines kr_lines_on(kr_stream *stream) {
  return (kr_lines){.stream = stream, .location.name = stream->name, .window = FIRST_WINDOW};
}

/* Keeps only the start of the comment that begins at `mark` and fills the buffer. */
static void shorten_comment(kr_lines *lines, size_t mark) {
  const size_t length = lines->filled - mark;
  const size_t kept = length < KEPT_OF_COMMENT ? length : KEPT_OF_COMMENT;
  const char last = lines->buffer[lines->filled - 1]; /* it may be the "\r" that ends it */
  memmove(lines->buffer, lines->buffer + mark, kept);
  lines->buffer[kept] = last == '\r' ? '\r' : ' ';
  lines->filled = kept + (lines->buffer[kept - 1] != '\r');
}

/* The buffer holds part of one line, and no more. */
static kr_status bound_long_line(kr_lines *lines) {
  const size_t indent = strspn(lines->buffer, " \t");
  if (lines->filled > KEPT_OF_COMMENT && kr_starts_comment(lines->buffer[indent])) {
    shorten_comment(lines, indent);
  }
  const kr_location location = {lines->location.name, lines->location.line + 1};
  KR_EXPECT(location, lines->filled <= MAX_LINE, "the line is longer than %d MiB", MAX_LINE >> 20);
  return KR_OK;
}

static kr_status read_more(kr_lines *lines, size_t *got) {
  const size_t needed = lines->filled + lines->window + PADDING;
  if (needed > lines->capacity) {
    KR_TRY(kr_host_resize((int64_t)(needed + needed / 8), 1, (void **)&lines->buffer));
    lines->capacity = needed + needed / 8;
  }
  KR_TRY(kr_stream_read(lines->stream, lines->buffer + lines->filled, lines->window, got));
  lines->filled += *got;
  lines->bytes += (int64_t)*got;
  memset(lines->buffer + lines->filled, 0, PADDING);
  KR_EXPECT(lines->location,
            lines->bytes <= KR_MAX_FILLER_BYTES + BYTES_PER_NUMBER * lines->numbers,
            "the file has over %d MiB of comments and blanks, and may never end",
            KR_MAX_FILLER_BYTES >> 20);
  return KR_OK;
}

/* The length of the whole lines, looking no further back than `from`. A final "\r" may yet be half
   of "\r\n". */
static size_t whole_lines(const kr_lines *lines, size_t from) {
  const char *begin = lines->buffer + from;
  const char *end = lines->buffer + lines->filled;
  const char *newline = memrchr(begin, '\n', (size_t)(end - begin));
  const char *last = newline ? newline : memrchr(begin, '\r', (size_t)(end - begin - 1));
  return last ? (size_t)(last + 1 - lines->buffer) : 0;
}

static bool ends_in_number(const kr_lines *lines) {
  const char *c = lines->buffer + lines->filled - 1;
  const bool has_digit = (*c >= '0' && *c <= '9') || *c == '.';
  while (c > lines->buffer && !kr_ends_line(*c) && !kr_starts_comment(*c)) {
    c--;
  }
  return has_digit && !kr_starts_comment(*c);
}

kr_status kr_lines_fill(kr_lines *lines) {
  if (lines->next != lines->end) {
    return KR_OK;
  }
  if (lines->end) {
    lines->filled -= (size_t)(lines->end - lines->buffer);
    memmove(lines->buffer, lines->end, lines->filled);
  }
  lines->next = lines->end = NULL;

  size_t whole = 0;
  for (size_t from = 0; whole == 0; from = lines->filled - 1) {
    size_t got = 0;
    KR_TRY(read_more(lines, &got));
    if (got < lines->window) {
      if (lines->filled > 0 && !kr_ends_line(lines->buffer[lines->filled - 1])) {
        lines->lacks_line_end = ends_in_number(lines);
        lines->buffer[lines->filled++] = '\n';
      }
      whole = lines->filled;
      break;
    }
    whole = whole_lines(lines, from);
    KR_TRY(whole == 0 ? bound_long_line(lines) : KR_OK);
  }
  lines->next = lines->buffer;
  lines->end = lines->buffer + whole;
  return KR_OK;
}

kr_status kr_lines_next(kr_lines *lines, const char **line) {
  KR_TRY(kr_lines_fill(lines));
  *line = lines->next < lines->end ? lines->next : NULL;
  if (*line) {
    lines->next = kr_line_after(*line);
    lines->location.line++;
  }
  return KR_OK;
}
