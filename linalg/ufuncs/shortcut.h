/* The commonest small call, without a graph or a pass, which would take most of its time. */
#ifndef KRAIT_LINALG_UFUNCS_SHORTCUT_H
#define KRAIT_LINALG_UFUNCS_SHORTCUT_H

#include "linalg/array/array.h"

/* Applies a built-in function if its arrays, which have been checked, are small, contiguous, alike
   and on the CPU, and need no cast. Returns whether it did. `out` may be null. */
bool kr_take_shortcut(kr_op op, const kr_array *const *operands, const kr_array *out);

#endif
