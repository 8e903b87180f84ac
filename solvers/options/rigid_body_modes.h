/* The near-null vectors of elasticity, from the coordinates of a mesh's nodes. */
#ifndef KRAIT_SOLVERS_OPTIONS_RIGID_BODY_MODES_H
#define KRAIT_SOLVERS_OPTIONS_RIGID_BODY_MODES_H

#include "solvers/options/hints.h"

/* Checks the coordinates against A's columns, and sets `node_size` and any `near_null`. */
kr_status kr_read_coordinates(const kr_operator *a, const kr_array *given, kr_host_hints *out);

#endif
