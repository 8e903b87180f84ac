/* A scanner for short texts such as expressions. It ignores the locale, and its errors point at a
   column. */
#ifndef KRAIT_LINALG_TEXT_SCANNER_H
#define KRAIT_LINALG_TEXT_SCANNER_H

#include <string.h>

#include "kernels/base/dtype.h"
#include "kernels/base/error.h"
#include "linalg/text/ascii.h"

/* The functions that read leave `at` on the next character that is not a space. */
typedef struct kr_scanner {
  const char *text, *at;
} kr_scanner;

static inline bool kr_is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool kr_is_name_part(char c) {
  return c == '_' || kr_is_digit(c) || kr_is_letter(c);
}

/* The length of the name at `text`, which is 0 if none starts there. */
static inline size_t kr_name_length(const char *text) {
  size_t length = 0;
  while (kr_is_name_part(text[length]) && !kr_is_digit(*text)) {
    length++;
  }
  return length;
}

static inline void kr_skip(kr_scanner *scanner, size_t length) {
  scanner->at += length;
  while (kr_is_space(*scanner->at)) {
    scanner->at++;
  }
}

static inline kr_scanner kr_scan(const char *text) {
  kr_scanner scanner = {text, text};
  kr_skip(&scanner, 0);
  return scanner;
}

/* Whether `word` is the `length` characters at `text`. */
static inline bool kr_is_word(const char *text, size_t length, const char *word) {
  size_t k = 0;
  while (k < length && text[k] == word[k]) {
    k++;
  }
  return k == length && !word[k];
}

/* Reads `token`, if it is next. A name must be whole. */
static inline bool kr_accept(kr_scanner *scanner, const char *token) {
  if (*scanner->at != *token) {
    return false;
  }
  const size_t length = strlen(token);
  if (strncmp(scanner->at, token, length) != 0 ||
      (kr_is_name_part(*token) && kr_is_name_part(scanner->at[length]))) {
    return false;
  }
  kr_skip(scanner, length);
  return true;
}

kr_status kr_expect(kr_scanner *scanner, const char *token);

/* Reads a decimal integer with any sign. */
kr_status kr_read_integer(kr_scanner *scanner, int64_t *out);

/* Puts the column of `at` before the last error, and the text with a caret after it. */
void kr_point_at(const kr_scanner *scanner, const char *at);

#define KR_SYNTAX_ERROR(scanner, at, ...) \
  (kr_record_error(__VA_ARGS__), kr_point_at(scanner, at), (kr_status)KR_INVALID_ARGUMENT)

#endif
