/* A fast path for small calls, in which building a graph and an array kernel would dominate. */
#ifndef KRAIT_LINALG_UFUNCS_SHORTCUT_H
#define KRAIT_LINALG_UFUNCS_SHORTCUT_H

#include "linalg/array/array.h"

/* Applies a built-in function if its checked arrays are small, contiguous, of one shape and on the
   CPU, and need no cast. Returns whether it did. `out` may be null. */
bool kr_take_shortcut(kr_op op, const kr_array *const *operands, const kr_array *out);

#endif
