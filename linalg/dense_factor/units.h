/* Scaling matrices to unit size by powers of two, which adds no rounding error. */
#ifndef KRAIT_LINALG_DENSE_FACTOR_UNITS_H
#define KRAIT_LINALG_DENSE_FACTOR_UNITS_H

#include "linalg/array/buffer.h"

/* The largest magnitude over the last 1 or 2 axes, which keep length 1. `a` must not be empty. */
kr_status kr_find_largest(kr_scope *scope, const kr_array *a, int axes, kr_array *out);

/* That largest magnitude, rounded down to a power of two whose reciprocal is also normal. */
kr_status kr_find_units(kr_scope *scope, const kr_array *a, int axes, kr_array *units);

#endif
