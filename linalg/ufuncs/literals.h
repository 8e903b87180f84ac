/* The numbers written in an expression, which behave as Python's do in NumPy 2 (NEP 50). */
#ifndef KRAIT_LINALG_UFUNCS_LITERALS_H
#define KRAIT_LINALG_UFUNCS_LITERALS_H

#include "linalg/ufuncs/graph.h"
#include "linalg/ufuncs/promotion.h"

/* An int64 if it fits, and otherwise a uint64, or else a float64. */
kr_value kr_whole(__int128 value);

static inline bool kr_are_literals(int count, const kr_value *values) {
  for (int k = 0; k < count; k++) {
    if (values[k].instruction != KR_NONE) {
      return false;
    }
  }
  return true;
}

/* The dtypes to which all the values cast safely. A literal affects the kind but not the size. */
kr_dtype_set kr_common_dtypes(int count, const kr_value *values);

/* False only for an integer literal that is outside the range of an integer dtype. */
bool kr_literal_fits(const kr_value *value, kr_dtype dtype);

/* Fails the graph unless kr_literal_fits. */
void kr_check_literal_fits(kr_graph *graph, const kr_value *value, kr_dtype dtype);

/* Clamps an integer literal to the dtype's maximum if `from_above`, or else to its minimum. */
kr_value kr_saturate_literal(const kr_value *value, kr_dtype dtype, bool from_above);

/* The value of an integer or real literal; NaN for anything else. */
double kr_real_literal(const kr_value *value);

/* A function of literals, as a literal. */
kr_value kr_fold_literals(kr_graph *graph, kr_op op, const kr_value *arguments);

#endif
