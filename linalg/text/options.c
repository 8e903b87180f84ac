#include "linalg/text/options.h"

#include <stdio.h>
#include <string.h>

#include "kernels/base/error.h"
#include "linalg/text/ascii.h"
#include "linalg/text/numerals.h"

enum { WORD_BYTES = 128 };

static const char separators[] = " ,\t\r\n";

static bool parse_choice(const char *value, const char *choices, int *out) {
  for (int index = 0; *choices; index++) {
    const size_t length = strcspn(choices, "|");
    if (length == strlen(value) && strncmp(value, choices, length) == 0) {
      *out = index;
      return true;
    }
    choices += length + (choices[length] == '|');
  }
  return false;
}

static bool parse_tolerance(const char *value, double *out) {
  const char *end = NULL;
  *out = kr_parse_real(value, KR_F64, &end);
  return end != value && *end == '\0' && isfinite(*out) && *out >= 0;
}

/* Read as a real, so that "1e6" is a count. */
static bool parse_count(const char *value, int64_t *out) {
  double count = 0;
  if (!parse_tolerance(value, &count) || count != floor(count)) {
    return false;
  }
  *out = count < 0x1p63 ? (int64_t)count : INT64_MAX;
  return true;
}

static bool parse_bytes(const char *value, double *out) {
  static const char suffixes[] = "kmgt";
  const char *end = NULL;
  *out = kr_parse_real(value, KR_F64, &end);
  const bool has_number = end != value;
  const char *suffix = *end ? strchr(suffixes, kr_lower(*end)) : NULL;
  *out *= suffix ? pow(1000, (double)(suffix - suffixes + 1)) : 1;
  end += suffix != NULL;
  end += kr_lower(*end) == 'b';
  return has_number && *end == '\0' && isfinite(*out) && *out >= 0;
}

static bool is_imaginary_unit(const char *text) {
  return strcmp(text, "i") == 0 || strcmp(text, "j") == 0;
}

static bool parse_complex(const char *value, kr_complex *out) {
  const char *rest = NULL;
  const double first = kr_parse_real(value, KR_F64, &rest);
  if (rest == value || !isfinite(first)) {
    return false;
  }
  if (*rest == '\0' || is_imaginary_unit(rest)) {
    *out = *rest ? (kr_complex){0, first} : (kr_complex){first, 0};
    return true;
  }
  const char *end = NULL;
  *out = (kr_complex){first, kr_parse_real(rest, KR_F64, &end)};
  return (*rest == '+' || *rest == '-') && is_imaginary_unit(end) && isfinite(out->im);
}

static kr_status parse_value(const kr_option_field *field, const char *value, void *settings) {
  const char *name = field->option.name;
  void *out = (char *)settings + field->offset;
  switch (field->type) {
    case KR_OPTION_CHOICE:
      KR_REQUIRE(parse_choice(value, field->option.values, out), "%s is '%s'; it must be one of %s",
                 name, value, field->option.values);
      break;
    case KR_OPTION_COUNT:
      KR_REQUIRE(parse_count(value, out), "%s is '%s'; it must be a whole number, 0 or more", name,
                 value);
      break;
    case KR_OPTION_TOLERANCE:
      KR_REQUIRE(parse_tolerance(value, out), "%s is '%s'; it must be a finite number, 0 or more",
                 name, value);
      break;
    case KR_OPTION_BYTES:
      KR_REQUIRE(parse_bytes(value, out),
                 "%s is '%s'; it must be a number of bytes, such as 2e9, 500M or 8G", name, value);
      break;
    case KR_OPTION_NAME:
      KR_REQUIRE(snprintf(out, KR_NAME_BYTES, "%s", value) < KR_NAME_BYTES, "%s is too long", name);
      break;
    case KR_OPTION_COMPLEX:
      KR_REQUIRE(parse_complex(value, out),
                 "%s is '%s'; it must be a finite number, such as 2 or 2-0.5i", name, value);
      break;
  }
  return KR_OK;
}

/* The Levenshtein distance, for a `b` shorter than WORD_BYTES. */
static int64_t edit_distance(const char *a, const char *b) {
  const size_t length = strlen(b);
  int64_t row[WORD_BYTES] = {0};
  for (size_t j = 0; j <= length; j++) {
    row[j] = (int64_t)j;
  }
  for (; *a; a++) {
    int64_t diagonal = row[0]++;
    for (size_t j = 1; j <= length; j++) {
      const int64_t substituted = diagonal + (*a != b[j - 1]);
      diagonal = row[j];
      row[j] = kr_min(substituted, kr_min(row[j], row[j - 1]) + 1);
    }
  }
  return row[length];
}

static kr_status refuse_unknown(const char *name, const kr_option_field *table) {
  const int64_t typing_errors = 2;
  const char *nearest = "";
  char names[512] = "";
  for (const kr_option_field *field = table; field->option.name; field++) {
    if (!*nearest || edit_distance(name, field->option.name) < edit_distance(name, nearest)) {
      nearest = field->option.name;
    }
    const size_t used = strlen(names);
    snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", field->option.name);
  }
  if (edit_distance(name, nearest) <= typing_errors) {
    return KR_FAIL(KR_INVALID_ARGUMENT, "unknown option '%s'; did you mean '%s'?", name, nearest);
  }
  return KR_FAIL(KR_INVALID_ARGUMENT, "unknown option '%s'; the options are %s", name, names);
}

static kr_status parse_word(char *word, const kr_option_field *table, void *settings) {
  char *equals = strchr(word, '=');
  if (equals) {
    *equals = '\0';
  }
  /* Accepts the command line's spelling too, as in max-iterations. */
  for (char *dash = strchr(word, '-'); dash; dash = strchr(dash, '-')) {
    *dash = '_';
  }
  for (const kr_option_field *field = table; field->option.name; field++) {
    if (strcmp(word, field->option.name) == 0) {
      KR_REQUIRE(equals, "%s has no value; write %s=%s, with no spaces", word, word,
                 field->option.values);
      return parse_value(field, equals + 1, settings);
    }
  }
  return refuse_unknown(word, table);
}

kr_status kr_parse_options(const char *text, const kr_option_field *table, void *settings) {
  while (text && *(text += strspn(text, separators))) {
    const size_t length = strcspn(text, separators);
    KR_REQUIRE(length < WORD_BYTES, "the option '%.32s...' is longer than %d characters", text,
               WORD_BYTES - 1);
    char word[WORD_BYTES] = "";
    memcpy(word, text, length);
    KR_TRY(parse_word(word, table, settings));
    text += length;
  }
  return KR_OK;
}
