/* The built-in functions: their names, and the dtypes in which they compute. */
#ifndef KRAIT_LINALG_UFUNCS_FUNCTIONS_H
#define KRAIT_LINALG_UFUNCS_FUNCTIONS_H

#include "linalg/ufuncs/graph.h"

/* The back ends have no float_power; it is `power` in double precision. */
#define KR_OP_float_power KR_FUNCTION_COUNT

/* Finds a function by any of its NumPy names. `name` has `length` bytes. */
bool kr_find_function(const char *name, size_t length, kr_op *out);

int kr_arity(kr_op op);

/* The result's dtype if the back ends have the function for `dtype` itself, and otherwise 0. */
kr_dtype kr_direct_result(kr_op op, kr_dtype dtype);

/* The result is a literal if all the arguments are. */
kr_value kr_graph_apply(kr_graph *graph, kr_op op, const kr_value *arguments);

#define KR_APPLY(graph, name, ...) kr_graph_apply(graph, KR_OP_##name, (kr_value[]){__VA_ARGS__})

#endif
