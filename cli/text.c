#include "cli/text.h"

#include <inttypes.h>
#include <stdio.h>

text grouped(int64_t count) {
  char digits[24];
  const int length = snprintf(digits, sizeof digits, "%" PRId64, count);
  text out = {""};
  for (int from = 0, to = 0; from < length; from++) {
    if (from > 0 && (length - from) % 3 == 0) {
      out.s[to++] = ',';
    }
    out.s[to++] = digits[from];
  }
  return out;
}

text duration(double seconds) {
  const double amount = seconds < 1 ? 1000 * seconds : seconds;
  text out;
  snprintf(out.s, sizeof out.s, "%.*f %s", amount < 10 ? 1 : 0, amount, seconds < 1 ? "ms" : "s");
  return out;
}
