/* ASCII character classes that ignore the locale. In a Turkish one, tolower('I') is not 'i'. */
#ifndef KRAIT_LINALG_TEXT_ASCII_H
#define KRAIT_LINALG_TEXT_ASCII_H

#include <stdbool.h>

static inline bool kr_is_digit(char c) {
  return c >= '0' && c <= '9';
}

static inline char kr_lower(char c) {
  return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool kr_is_letter(char c) {
  return kr_lower(c) >= 'a' && kr_lower(c) <= 'z';
}

#endif
