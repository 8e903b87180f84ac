/* The value of --shifts. */
#ifndef KRAIT_CLI_SHIFTS_H
#define KRAIT_CLI_SHIFTS_H

#include "cli/failure.h"

/* It starts zeroed, and `values` is given to free(). */
typedef struct shifts {
  int64_t count;
  kr_complex *values;
} shifts;

/* Reads numbers between commas, as in "0.1,0.2,1-2i". Null `text` gives none. */
kr_status parse_shifts(const char *text, shifts *out);

#endif
