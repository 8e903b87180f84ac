/* Applying a ufunc of two operands along an axis. */
#ifndef KRAIT_LINALG_UFUNCS_SCAN_H
#define KRAIT_LINALG_UFUNCS_SCAN_H

#include "krait/reduce.h"
#include "linalg/ufuncs/run.h"

/* `axis` may be KR_FLAT. */
kr_status kr_graph_accumulate(kr_graph *graph, kr_reduction reduction, kr_value value, int axis,
                              kr_target *target);

#endif
