/* The files of --near-null and --fields. */
#ifndef KRAIT_CLI_HINTS_H
#define KRAIT_CLI_HINTS_H

#include "cli/vectors.h"

/* Reads those of the two whose paths are not null, for a matrix of `n` columns, and gives them to
   the solver. */
kr_status give_hints(kr_solver *solver, const char *near_null, const char *fields,
                     const reading *how, extent n);

#endif
