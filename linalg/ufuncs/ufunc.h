/* The definition of kr_ufunc. */
#ifndef KRAIT_LINALG_UFUNCS_UFUNC_H
#define KRAIT_LINALG_UFUNCS_UFUNC_H

#include "linalg/array/array.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/syntax.h"

typedef enum kr_ufunc_kind { KR_BUILT_IN = 0, KR_FROM_EXPRESSION, KR_FROM_FUNCTION } kr_ufunc_kind;

struct kr_ufunc {
  kr_ufunc_kind kind;
  int count; /* of operands */
  kr_op op;
  kr_syntax *syntax;
  kr_ufunc_fn function;
  void *user;
  kr_dtype *dtypes; /* of the function's inputs, and then of its output */
};

/* Refuses all but an elementwise function of two operands. */
kr_status kr_check_binary(const kr_ufunc *ufunc);

/* Adds an elementwise ufunc to a graph. A graph can call one C function, once. */
kr_value kr_ufunc_apply(const kr_ufunc *ufunc, kr_graph *graph, const kr_value *operands);

/* Applies a built-in function if its checked arrays are small, contiguous, of one shape and on the
   CPU, and need no cast. Returns whether it did. `out` may be null. */
bool kr_take_shortcut(kr_op op, const kr_array *const *operands, const kr_array *out);

#endif
