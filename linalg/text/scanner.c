#include "linalg/text/scanner.h"

kr_status kr_expect(kr_scanner *scanner, const char *token) {
  return kr_accept(scanner, token) ? KR_OK
                                   : KR_SYNTAX_ERROR(scanner, scanner->at, "expected '%s'", token);
}

kr_status kr_read_integer(kr_scanner *scanner, int64_t *out) {
  const char *start = scanner->at;
  const bool negative = kr_accept(scanner, "-");
  if (!negative) {
    kr_accept(scanner, "+");
  }
  if (!kr_is_digit(*scanner->at)) {
    return KR_SYNTAX_ERROR(scanner, start, "expected an integer");
  }
  int64_t value = 0;
  for (; kr_is_digit(*scanner->at); scanner->at++) {
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, *scanner->at - '0', &value)) {
      return KR_SYNTAX_ERROR(scanner, start, "the integer is too large");
    }
  }
  kr_skip(scanner, 0);
  *out = negative ? -value : value;
  return KR_OK;
}

void kr_point_at(const kr_scanner *scanner, const char *at) {
  enum { REACH = 40 }; /* characters shown on each side */
  const int before = (int)kr_min(at - scanner->text, REACH);
  char shown[2 * REACH + 1] = {0};
  for (int k = 0; k < before + REACH && at[k - before]; k++) {
    shown[k] = (char)(kr_is_space(at[k - before]) ? ' ' : at[k - before]);
  }
  kr_record_error("column %td: %s\n  %s\n  %*s^", at - scanner->text + 1, kr_last_error(), shown,
                  before, "");
}
