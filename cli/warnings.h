/* Why a solved x may still not be the one that was wanted. */
#ifndef KRAIT_CLI_WARNINGS_H
#define KRAIT_CLI_WARNINGS_H

#include "cli/summary.h"

/* On standard error. */
void print_warnings(const summary *s);

#endif
