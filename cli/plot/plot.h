/* The pictures of `solve --plot` and `info --plot`, as SVG. */
#ifndef KRAIT_CLI_PLOT_PLOT_H
#define KRAIT_CLI_PLOT_PLOT_H

#include "cli/failure.h"
#include "cli/history.h"
#include "cli/summary.h"

/* It sorts the steps by column. `source` is the matrix's path. */
kr_status plot_convergence(history *h, const summary *s, const char *source, const char *path);

/* `a` is CSR on the host, from the file `source`. */
kr_status plot_pattern(const kr_sparse *a, const char *symmetry, const char *source,
                       const char *path);

#endif
