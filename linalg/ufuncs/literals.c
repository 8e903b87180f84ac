#include "linalg/ufuncs/literals.h"

#include <inttypes.h>

#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/run.h"

enum { BOOLEAN, INTEGER, REAL, COMPLEX };

static int kind_of(kr_dtype dtype) {
  return (dtype != KR_BOOL) + kr_is_inexact(dtype) + kr_is_complex(dtype);
}

kr_dtype_set kr_common_dtypes(int count, const kr_value *values) {
  kr_dtype_set common = kr_safe_casts(KR_BOOL);
  int arrays_kind = BOOLEAN;
  for (int k = 0; k < count; k++) {
    if (values[k].instruction != KR_NONE) {
      common &= kr_safe_casts(values[k].dtype);
      arrays_kind = (int)kr_max(arrays_kind, kind_of(values[k].dtype));
    }
  }
  for (int k = 0; k < count; k++) {
    if (values[k].instruction == KR_NONE && kind_of(values[k].dtype) > arrays_kind) {
      common &= kr_safe_casts(arrays_kind == REAL ? KR_C64 : values[k].dtype);
    }
  }
  return common;
}

bool kr_literal_fits(const kr_value *value, kr_dtype dtype) {
  return value->instruction != KR_NONE || !kr_is_integer(value->dtype) || !kr_is_integer(dtype) ||
         kr_holds_integer(dtype, value->literal.integer, value->dtype == KR_U64);
}

void kr_check_literal_fits(kr_graph *graph, const kr_value *value, kr_dtype dtype) {
  if (graph->status == KR_OK && !kr_literal_fits(value, dtype)) {
    const bool negative = value->dtype == KR_I64 && value->literal.integer < 0;
    KR_GRAPH_REFUSE(graph, "%s%" PRIu64 " is out of range for %s", negative ? "-" : "",
                    negative ? 0 - value->literal.natural : value->literal.natural,
                    kr_dtype_name(dtype));
  }
}

double kr_real_literal(const kr_value *value) {
  switch (value->instruction == KR_NONE ? value->dtype : KR_BOOL) {
    case KR_I64:
      return (double)value->literal.integer;
    case KR_U64:
      return (double)value->literal.natural;
    case KR_F64:
      return value->literal.real;
    default:
      return NAN;
  }
}

/* Runs the function on the CPU, with integers as they are or as reals. */
// NOLINTNEXTLINE(misc-no-recursion)
static kr_value compute(kr_graph *parent, kr_op op, const kr_value *arguments, bool as_reals) {
  kr_graph graph;
  kr_graph_start(&graph);
  kr_value constants[3];
  for (int a = 0; a < kr_arity(op); a++) {
    constants[a] = kr_graph_cast(&graph, arguments[a], as_reals ? KR_F64 : arguments[a].dtype);
  }
  const kr_value value = kr_graph_apply(&graph, op, constants);

  kr_value result = {.instruction = KR_NONE, .dtype = kr_widest_of_kind(value.dtype)};
  const kr_array scalar = kr_array_scalar(&result.literal, result.dtype);
  parent->status = kr_graph_store_in(&graph, value, &scalar);
  if (value.dtype == KR_BOOL) {
    result.dtype = KR_BOOL;
  } else if (result.dtype == KR_U64 && result.literal.integer >= 0) {
    result.dtype = KR_I64;
  }
  return result;
}

// NOLINTNEXTLINE(misc-no-recursion)
kr_value kr_fold_literals(kr_graph *graph, kr_op op, const kr_value *arguments) {
  const kr_value *x = arguments;
  if (op == KR_OP_negative && kr_is_integer(x->dtype)) {
    const bool fits =
        x->dtype == KR_I64 ? x->literal.integer != INT64_MIN : x->literal.integer == INT64_MIN;
    return fits ? kr_integer((int64_t)(0 - x->literal.natural)) : kr_real(-kr_real_literal(x));
  }

  /* Python's integers never wrap, and their negative powers are fractions. */
  const kr_value result = compute(graph, op, arguments, false);
  const bool can_grow = op == KR_OP_add || op == KR_OP_subtract || op == KR_OP_multiply ||
                        op == KR_OP_power || op == KR_OP_square;
  if (graph->status != KR_OK || !can_grow || !kr_is_integer(result.dtype)) {
    return result;
  }
  const kr_value real = compute(graph, op, arguments, true);
  const bool is_fraction = op == KR_OP_power && kr_real_literal(&arguments[1]) < 0;
  const bool wrapped = fabs(real.literal.real - kr_real_literal(&result)) > 0x1p62;
  return is_fraction || wrapped ? real : result;
}
