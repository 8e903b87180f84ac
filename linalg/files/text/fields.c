#include "linalg/files/text/fields.h"

#include <stdio.h>

#include "linalg/text/numerals.h"

const char *kr_skip_spelling(const char *text, const char *lower_case) {
  for (; *lower_case; text++, lower_case++) {
    if (kr_lower(*text) != *lower_case) {
      return NULL;
    }
  }
  return text;
}

bool kr_is_failed_cell(const char *text) {
  static const char *const failures[] = {"#n/a",  "#div/0!", "#value!", "#ref!",
                                         "#num!", "#name?",  "#null!"};
  for (size_t k = 0; k < sizeof failures / sizeof *failures; k++) {
    const char *end = kr_skip_spelling(text, failures[k]);
    if (end && kr_ends_field(*end)) {
      return true;
    }
  }
  return false;
}

/* pandas writes "" for a missing value that is alone in its row. */
static bool is_empty_cell(const char *line) {
  return line[0] == '"' && line[1] == '"' && kr_ends_line(line[2]);
}

kr_status kr_next_fields(kr_lines *lines, kr_commas *commas, kr_fields *out) {
  const char *line = NULL;
  do {
    KR_TRY(kr_lines_next(lines, &line));
  } while (line && !kr_has_field(line) && !is_empty_cell(line));
  *out = (kr_fields){line, line, lines->location, commas};
  return KR_OK;
}

/* Two separators in a row leave an empty field, which is then refused. */
static inline const char *next_field(const kr_fields *fields) {
  const char *c = kr_skip_blanks(fields->rest);
  return kr_is_separator(*c) && fields->rest != fields->line ? kr_skip_blanks(c + 1) : c;
}

kr_status kr_take_word(kr_fields *fields, const char *what, const char *const *words, int *out) {
  const char *text = next_field(fields);
  KR_EXPECT(fields->location, !kr_ends_field(*text), "%s is missing", what);
  char choices[128] = "";
  for (*out = 0; words[*out]; ++*out) {
    fields->rest = kr_skip_spelling(text, words[*out]);
    if (fields->rest && kr_ends_field(*fields->rest)) {
      return KR_OK;
    }
    const size_t used = strlen(choices);
    const char *joint = words[*out + 1] ? ", " : " or ";
    snprintf(choices + used, sizeof choices - used, "%s%s", used ? joint : "", words[*out]);
  }
  return KR_FAIL_AT(fields->location, "%s is '%.*s'; it must be %s", what, kr_quoted_length(text),
                    text, choices);
}

kr_status kr_refuse_number(kr_location location, const char *what, const char *text,
                           kr_dtype dtype) {
  const int length = kr_quoted_length(text);
  KR_EXPECT(location, !kr_ends_field(*text) && kr_has_field(text), "%s is missing", what);
  KR_EXPECT(location, !kr_begins_with_thousands(text),
            "%s is '%.*s'; Krait reads no separators of thousands", what, length, text);
  KR_EXPECT(location, *text != '*',
            "%s is '%.*s', which Fortran writes when a number overflows the width of its format",
            what, length, text);
  KR_EXPECT(location, !memchr(text, '\0', (size_t)length),
            "the line holds a zero byte; the file is not plain text");
  KR_EXPECT(location, !kr_skip_spelling(text + (*text == '-' || *text == '+'), "nan"),
            "%s is '%.*s', a NaN; every value must be finite", what, length, text);
  kr_decimal d;
  const bool is_number = kr_ends_field(*kr_scan_decimal(text, '.', &d)) ||
                         kr_skip_spelling(text + (*text == '-' || *text == '+'), "inf");
  KR_EXPECT(location, is_number, "%s is '%.*s', which is not a number", what, length, text);
  return KR_FAIL_AT(location, "%s is '%.*s', which is not finite in %s precision", what, length,
                    text, kr_is_single(dtype) ? "single" : "double");
}

/* Scans a field as a number. `*end` is at the field's end only if it is one. */
static inline kr_status scan(const kr_fields *fields, const char *text, kr_decimal *d,
                             const char **end) {
  *end = kr_scan_decimal(text, '.', d);
  kr_note_point(fields->commas, fields->location, d, *end);
  if (**end != ',' || *end == text || d->has_point || d->has_exponent) {
    return KR_OK;
  }
  bool is_decimal = false;
  KR_TRY(kr_judge_comma(fields->commas, fields->line, fields->location, d, &is_decimal));
  *end = is_decimal ? kr_scan_decimal(text, ',', d) : *end;
  return KR_OK;
}

kr_status kr_take_any_count(kr_fields *fields, const char *what, int64_t *out) {
  const char *text = next_field(fields);
  const char *end = NULL;
  kr_decimal d;
  KR_TRY(scan(fields, text, &d, &end));
  KR_EXPECT(fields->location, kr_has_field(text) && !kr_is_separator(*text), "%s is missing", what);
  const int length = kr_quoted_length(text);
  const double value = end != text && kr_ends_field(*end) ? kr_round_decimal(&d, KR_F64) : -1;
  KR_EXPECT(fields->location, value >= 0 && value == floor(value),
            "%s is '%.*s'; it must be a whole number, not negative", what, length, text);
  KR_EXPECT(fields->location, value < 0x1p53, "%s, %.*s, is too large", what, length, text);

  /* Below a million, "%g" shows every digit, and only a round number is written as 1e+05. */
  KR_EXPECT(fields->location, d.exponent <= 0 || value < 1e6,
            "%s is '%.*s', which may have been rounded; write it with all its digits", what, length,
            text);
  *out = (int64_t)value;
  fields->rest = end;
  return KR_OK;
}

kr_status kr_take_any_real(kr_fields *fields, const char *what, kr_dtype dtype, double *out) {
  const char *text = next_field(fields);
  const char *end = NULL;
  kr_decimal d;
  KR_TRY(scan(fields, text, &d, &end));
  *out = kr_round_decimal(&d, dtype);
  if (*end == 'x') {
    *out = kr_parse_real(text, dtype, &end); /* C's hexadecimal */
  }
  const bool is_opened = memchr(fields->rest, '(', (size_t)(text - fields->rest)) != NULL;
  KR_EXPECT(fields->location, !is_opened || *kr_skip_spaces(end) != ')',
            "%s is in parentheses, which may mean that it is negative; take them out", what);
  fields->rest = end;
  return end != text && kr_ends_field(*end) && isfinite(*out)
             ? KR_OK
             : kr_refuse_number(fields->location, what, text, dtype);
}

kr_status kr_take_end(const kr_fields *fields, const char *what) {
  const char *more = kr_skip_padding(fields->rest);
  KR_EXPECT(fields->location, !kr_has_field(more), "there is more, '%.*s', after %s%s",
            kr_quoted_length(more), more, what,
            more > fields->line && more[-1] == ','
                ? "; a comma cannot both part the fields and be a decimal comma"
                : "");
  return KR_OK;
}
