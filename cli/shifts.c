#include "cli/shifts.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A solver reads each, so that they are written as --shift is. */
static kr_status parse_with(kr_solver *reader, const char *text, shifts *out) {
  for (const char *word = text; word; out->count++) {
    const int length = (int)strcspn(word, ",");
    char option[128];
    const bool fits =
        (size_t)snprintf(option, sizeof option, "shift=%.*s", length, word) < sizeof option;
    REQUIRE(fits && !strpbrk(option, " \t\r\n") && kr_solver_set_options(reader, option) == KR_OK,
            "--shifts has '%.*s'; it must be finite numbers between commas, as in 0.1,0.2,1-2i",
            length, word);
    kr_complex *value = &out->values[out->count];
    TRY(kr_solver_get_shift(reader, &value->re, &value->im));
    word = word[length] ? word + length + 1 : NULL;
  }
  return KR_OK;
}

kr_status parse_shifts(const char *text, shifts *out) {
  if (!text) {
    return KR_OK;
  }
  out->values = calloc(strlen(text) / 2 + 1, sizeof *out->values);
  if (!out->values) {
    return FAIL(KR_OUT_OF_MEMORY, "out of memory for the shifts");
  }
  kr_operator *any = NULL;
  kr_solver *reader = NULL;
  kr_status status = kr_operator_identity(NULL, KR_F64, 0, &any);
  status = status ? status : kr_solver_create(any, NULL, &reader);
  status = status ? status : parse_with(reader, text, out);
  kr_solver_destroy(reader);
  kr_operator_destroy(any);
  return status;
}
