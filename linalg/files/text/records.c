#include "linalg/files/text/records.h"

#include <inttypes.h>

enum {
  MAX_FORMAT = 64, /* characters */
  MAX_WIDTH = 255,
  MAX_REPEAT = 1 << 20,
  MAX_REPEAT_DIGITS = 7,
  FIELD_END = 9, /* a line's end, and the eight bytes that kr_scan_decimal may load after it */
};

/* Copies a format in lower case and without blanks, and says whether its parentheses close. */
static bool copy_format(const char **text, char to[MAX_FORMAT]) {
  int depth = 0;
  for (int length = 0; !kr_ends_line(**text) && length < MAX_FORMAT - 1;) {
    const char c = *(*text)++;
    if (c != ' ') {
      to[length++] = kr_lower(c);
    }
    depth += (c == '(') - (c == ')');
    if (c == ')' && depth == 0) {
      return *to == '(';
    }
  }
  return false;
}

static int64_t take_number(const char **c, int64_t fallback) {
  uint64_t number = 0;
  const char *begin = *c;
  *c = kr_scan_digits(begin, &number);
  if (*c == begin) {
    return fallback;
  }
  return *c - begin > MAX_REPEAT_DIGITS ? MAX_REPEAT + 1 : (int64_t)number;
}

/* Iw[.m], Fw.d, and Ew.d[Ee] with D, G, ES or EN for E. */
static void take_descriptor(const char **c, char letter, kr_format *f) {
  *c += letter == 'e' && (**c == 's' || **c == 'n');
  f->width += take_number(c, 0);
  if (**c == '.') {
    ++*c;
    const int64_t digits = take_number(c, 0);
    f->decimals = letter == 'i' ? 0 : digits;
  }
  if (**c == 'e') {
    ++*c;
    take_number(c, 0);
  }
  f->scale = letter == 'i' ? 0 : f->scale;
}

static bool parse_format(const char *c, kr_format *f) {
  *f = (kr_format){.repeat = 1};
  int descriptors = 0;
  int64_t skipped = 0;
  while (*c && f->repeat <= MAX_REPEAT) {
    const int64_t sign = *c == '-' ? -1 : 1;
    c += *c == '-' || *c == '+';
    const int64_t count = take_number(&c, 1);
    const char letter = *c++;
    if (letter == 'p') {
      f->scale = sign * count;
    } else if (letter == 'x') {
      skipped += count;
    } else if (letter == '(') {
      f->repeat *= count;
    } else if (letter && strchr("iedfg", letter)) {
      f->repeat *= count;
      *(count == 1 ? &f->width : &f->margin) = skipped;
      take_descriptor(&c, letter, f);
      descriptors++;
    } else if (letter == 's') { /* S, SP and SS matter only for output */
      c += *c == 'p' || *c == 's';
    } else if (letter != ',' && letter != ')') {
      return false;
    }
  }
  return descriptors == 1 && f->repeat > 0 && f->repeat <= MAX_REPEAT && f->width <= MAX_WIDTH;
}

kr_status kr_take_format(kr_location location, const char **text, kr_format *out) {
  char format[MAX_FORMAT] = "";
  const bool closes = copy_format(text, format);
  KR_EXPECT(location, *format, "a Fortran format, such as (16I5), is missing");
  KR_EXPECT(location, closes && parse_format(format, out),
            "the format '%s' is not one I, E, D, F or G descriptor, repeated", format);
  return KR_OK;
}

static const char *skip_gap(const char *c, const char *end) {
  while (c < end && kr_is_blank(*c)) {
    c++;
  }
  return c;
}

static const char *skip_word(const char *c, const char *end) {
  while (c < end && !kr_is_blank(*c)) {
    c++;
  }
  return c;
}

/* Chooses between fixed widths and blank-separated fields for the next line. Programs in other
   languages often ignore the widths that they declare, but separate their numbers; Fortran's
   numbers may touch, or have a blank in the exponent. */
static kr_status start_line(kr_records *r) {
  kr_fields line;
  KR_TRY(kr_next_fields(r->lines, NULL, &line));
  KR_EXPECT(r->lines->location, line.line && kr_has_field(line.line),
            "too few entries: the file ends %" PRId64 " short of its last %s", r->left, r->what);
  r->rest = line.line;
  int64_t words = 0;
  bool splits_a_number = false;
  const char *end = kr_end_of_line(line.line);
  for (const char *c = skip_gap(r->rest, end); c < end; c = skip_gap(r->end, end), words++) {
    r->end = skip_word(c, end);
    splits_a_number |= kr_lower(r->end[-1]) == 'e' || kr_lower(r->end[-1]) == 'd';
  }
  const int64_t width = r->format.width;
  r->rest += kr_min(r->format.margin, skip_gap(r->rest, end) - r->rest);
  r->is_free = width == 0 || (!splits_a_number && (words == kr_min(r->format.repeat, r->left) ||
                                                   words == kr_divide_up(r->end - r->rest, width)));
  KR_EXPECT(line.location, r->is_free || r->end - r->rest <= width * r->format.repeat,
            "the line does not fit its format, of %" PRId64 " numbers that are %" PRId64 " wide",
            r->format.repeat, width);
  return KR_OK;
}

/* The next field, without blanks and as a line of its own. */
typedef struct field {
  char text[MAX_WIDTH + 1 + FIELD_END];
} field;

static kr_status next_field(kr_records *r, field *out) {
  KR_TRY(r->rest < r->end ? KR_OK : start_line(r));
  const char *end = r->is_free ? skip_word(skip_gap(r->rest, r->end), r->end)
                               : r->rest + kr_min(r->format.width, r->end - r->rest);
  int length = 0;
  for (; r->rest < end; r->rest++) {
    KR_EXPECT(r->lines->location, length <= MAX_WIDTH, "a %s is over %d characters long", r->what,
              MAX_WIDTH);
    out->text[length] = *r->rest;
    length += !kr_is_blank(*r->rest);
  }
  memset(out->text + length, '\n', FIELD_END);
  r->lines->numbers++;
  r->left--;
  return KR_OK;
}

kr_status kr_next_real(kr_records *r, kr_dtype dtype, double *out) {
  field f;
  kr_decimal d;
  KR_TRY(next_field(r, &f));
  const char *end = kr_scan_decimal(f.text, '.', &d);

  /* Fortran's rules for input. */
  d.exponent -= (d.has_point ? 0 : r->format.decimals) + (d.has_exponent ? 0 : r->format.scale);
  *out = kr_round_decimal(&d, dtype);
  r->implied_a_point |= !d.has_point && r->format.decimals > 0 && *out != 0;
  return end != f.text && kr_ends_line(*end) && isfinite(*out)
             ? KR_OK
             : kr_refuse_number(r->lines->location, "a value", f.text, dtype);
}

kr_status kr_next_count(kr_records *r, int64_t *out) {
  field f;
  KR_TRY(next_field(r, &f));
  uint64_t count = 0;
  const char *end = kr_scan_digits(f.text, &count);
  KR_EXPECT(r->lines->location,
            end != f.text && kr_ends_line(*end) && end - f.text < KR_EXACT_DIGITS,
            "a %s is '%.*s'; it must be a whole number, not negative", r->what,
            kr_quoted_length(f.text), f.text);
  *out = (int64_t)count;
  return KR_OK;
}
