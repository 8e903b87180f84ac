#include "linalg/files/fields.h"

#include <stdio.h>
#include <string.h>

#include "linalg/numerals.h"

/* Longer fields are cut to this in messages. */
enum { QUOTED = 40 };

typedef struct field {
  const char *text, *end;
  int quoted; /* its length in messages */
} field;

static bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r';
}

char kr_fields_peek(kr_fields *fields) {
  while (is_blank(*fields->rest)) {
    fields->rest++;
  }
  return *fields->rest;
}

static kr_status take(kr_fields *fields, const char *what, field *out) {
  KR_EXPECT(fields->lines, kr_fields_peek(fields), "%s is missing", what);
  out->text = fields->rest;
  while (*fields->rest && !is_blank(*fields->rest)) {
    fields->rest++;
  }
  out->end = fields->rest;
  out->quoted = (int)kr_min(out->end - out->text, QUOTED);
  return KR_OK;
}

/* Not strncasecmp, for which 'I' is not 'i' in a Turkish locale. */
static bool spells(const field *f, const char *lower_case) {
  const char *c = f->text;
  for (; c < f->end && *lower_case; c++, lower_case++) {
    if ((*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c) != *lower_case) {
      return false;
    }
  }
  return c == f->end && *lower_case == '\0';
}

kr_status kr_take_word(kr_fields *fields, const char *what, const char *const *words, int *out) {
  field f;
  KR_TRY(take(fields, what, &f));
  char choices[128] = "";
  for (*out = 0; words[*out]; ++*out) {
    if (spells(&f, words[*out])) {
      return KR_OK;
    }
    const size_t used = strlen(choices);
    const char *joint = words[*out + 1] ? ", " : " or ";
    snprintf(choices + used, sizeof choices - used, "%s%s", used ? joint : "", words[*out]);
  }
  kr_lines_record_error(fields->lines, "%s is '%.*s'; it must be %s", what, f.quoted, f.text,
                        choices);
  return KR_INVALID_FILE;
}

kr_status kr_take_count(kr_fields *fields, const char *what, int64_t *out) {
  field f;
  KR_TRY(take(fields, what, &f));
  int64_t count = 0;
  for (const char *c = f.text; c < f.end; c++) {
    KR_EXPECT(fields->lines, *c >= '0' && *c <= '9',
              "%s is '%.*s'; it must be a whole number, not negative", what, f.quoted, f.text);
    KR_EXPECT(fields->lines, count < INT64_MAX / 10, "%s, %.*s, is too large", what, f.quoted,
              f.text);
    count = 10 * count + (*c - '0');
  }
  *out = count;
  return KR_OK;
}

kr_status kr_take_real(kr_fields *fields, const char *what, kr_dtype dtype, double *out) {
  field f;
  KR_TRY(take(fields, what, &f));
  const char *end = NULL;
  *out = kr_parse_real(f.text, dtype, &end);
  KR_EXPECT(fields->lines, end == f.end, "%s is '%.*s', which is not a number", what, f.quoted,
            f.text);
  KR_EXPECT(fields->lines, isfinite(*out), "%s is '%.*s', which is not finite in %s precision",
            what, f.quoted, f.text, kr_is_single(dtype) ? "single" : "double");
  return KR_OK;
}

kr_status kr_take_end(kr_fields *fields, const char *what) {
  KR_EXPECT(fields->lines, !kr_fields_peek(fields), "there is more, '%.*s', after %s",
            (int)kr_min((int64_t)strcspn(fields->rest, "\r"), QUOTED), fields->rest, what);
  return KR_OK;
}
