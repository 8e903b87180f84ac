/* Bringing matrices to unit size by powers of two, which rounds nothing. */
#ifndef KRAIT_LINALG_DENSE_FACTOR_UNITS_H
#define KRAIT_LINALG_DENSE_FACTOR_UNITS_H

#include "linalg/array/buffer.h"

/* The largest magnitude over the last one or two axes, which stay with a length of 1. `a` is not
   empty. */
kr_status kr_find_largest(kr_scope *scope, const kr_array *a, int axes, kr_array *out);

/* A power of two near that. */
kr_status kr_find_units(kr_scope *scope, const kr_array *a, int axes, kr_array *units);

/* Multiplies or divides the array by them. */
kr_status kr_apply_units(kr_op op, const kr_array *units, const kr_array *array);

#endif
