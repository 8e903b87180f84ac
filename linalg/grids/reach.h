/* How an expression acts along the slowest axis of x, whose indices are called layers. Both calls
   look only at the operands' shapes. x is the last operand. */
#ifndef KRAIT_LINALG_GRIDS_REACH_H
#define KRAIT_LINALG_GRIDS_REACH_H

#include "linalg/expression/formula.h"

/* Sets each operand's axis that runs along the layers, or KR_NONE. x needs two layers or more. */
kr_status kr_find_layered_axes(const kr_formula *f, int *axes);

typedef struct kr_reach {
  int64_t layers;   /* an element of y depends on none that is further from it, or from an end */
  uint64_t offsets; /* a hash of all the shifts, each counted from the nearer end */
} kr_reach;

/* For operands with other extents on those axes. It refuses an expression that is not local. */
kr_status kr_find_reach(const kr_formula *f, const kr_array *operands, const int *axes,
                        kr_reach *out);

static inline int kr_slowest_axis(kr_order order, int ndim) {
  return order == KR_C_ORDER ? 0 : ndim - 1;
}

#endif
