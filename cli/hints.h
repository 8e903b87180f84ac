/* What the command line can say of a matrix, for its preconditioner. */
#ifndef KRAIT_CLI_HINTS_H
#define KRAIT_CLI_HINTS_H

#include "cli/vectors.h"

/* It starts zeroed. */
typedef struct hints {
  vector near_null, fields;
} hints;

/* Either path may be null. */
kr_status read_hints(const char *near_null, const char *fields, const reading *how, extent n,
                     hints *out);
kr_status give_hints(const hints *self, kr_solver *solver);
void destroy_hints(hints *self);

#endif
