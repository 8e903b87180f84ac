/* Reads the fields of a line in order. They are separated by blanks, with at most one comma or
   semicolon; quotes and parentheses count as blanks. `what` names a field in messages. */
#ifndef KRAIT_LINALG_FILES_TEXT_FIELDS_H
#define KRAIT_LINALG_FILES_TEXT_FIELDS_H

#include "linalg/files/text/commas.h"
#include "linalg/files/text/decimal.h"
#include "linalg/files/text/lines.h"

typedef struct kr_fields {
  const char *line, *rest;
  kr_location location;
  kr_commas *commas;
} kr_fields;

static inline bool kr_is_separator(char c) {
  return c == ',' || c == ';';
}

static inline bool kr_ends_field(char c) {
  return kr_is_blank(c) || kr_ends_line(c) || kr_is_separator(c);
}

static inline bool kr_ends_plain_field(char c) {
  return c == ' ' || c == '\t' || kr_ends_line(c);
}

static inline const char *kr_skip_spaces(const char *c) {
  while (*c == ' ' || *c == '\t') {
    c++;
  }
  return c;
}

static inline const char *kr_skip_blanks(const char *c) {
  while (kr_is_blank(*c)) {
    c++;
  }
  return c;
}

/* Past blanks and separators, such as those with which a spreadsheet pads its rows. */
static inline const char *kr_skip_padding(const char *c) {
  while (kr_is_blank(*c) || kr_is_separator(*c)) {
    c++;
  }
  return c;
}

/* Whether it is a spreadsheet's error value, such as #N/A, which must not pass for a comment. */
bool kr_is_failed_cell(const char *text);

/* Whether there is a field before the end of the line, or a comment. */
static inline bool kr_has_field(const char *rest) {
  const char *c = kr_skip_padding(rest);
  return !kr_ends_line(*c) && (!kr_starts_comment(*c) || kr_is_failed_cell(c));
}

/* The end of `lower_case` at the start of `text` in any letter case, or null if it is not there. */
const char *kr_skip_spelling(const char *text, const char *lower_case);

/* The next line that has a field. At the end of the file, `out->line` is null. */
kr_status kr_next_fields(kr_lines *lines, kr_commas *commas, kr_fields *out);

/* One of `words`, which end with a null, in any letter case; `*out` is its index. */
kr_status kr_take_word(kr_fields *fields, const char *what, const char *const *words, int *out);

/* A whole number that is not negative, in any notation that shows all its digits. */
kr_status kr_take_any_count(kr_fields *fields, const char *what, int64_t *out);

/* A number that is finite at the precision of `dtype`. */
kr_status kr_take_any_real(kr_fields *fields, const char *what, kr_dtype dtype, double *out);

/* The same two, with a fast path for a plain number between spaces. */
static inline kr_status kr_take_count(kr_fields *fields, const char *what, int64_t *out) {
  const char *text = kr_skip_spaces(fields->rest);
  uint64_t count = 0;
  const char *end = kr_scan_many_digits(text, &count);
  if (end == text || end - text >= KR_EXACT_DIGITS || !kr_ends_plain_field(*end)) {
    return kr_take_any_count(fields, what, out);
  }
  *out = (int64_t)count;
  fields->rest = end;
  return KR_OK;
}

static inline kr_status kr_take_real(kr_fields *fields, const char *what, kr_dtype dtype,
                                     double *out) {
  const char *text = kr_skip_spaces(fields->rest);
  kr_decimal d;
  const char *end = kr_scan_decimal(text, '.', &d);
  *out = kr_round_decimal(&d, dtype);
  if (end == text || !kr_ends_plain_field(*end) || !isfinite(*out)) {
    return kr_take_any_real(fields, what, dtype, out);
  }
  kr_note_point(fields->commas, fields->location, &d, end);
  fields->rest = end;
  return KR_OK;
}

/* Refuses any field that is left after `what`. */
kr_status kr_take_end(const kr_fields *fields, const char *what);

/* Refuses the text of a field that is no decimal number, or no finite one. */
kr_status kr_refuse_number(kr_location location, const char *what, const char *text,
                           kr_dtype dtype);

#endif
