#include "linalg/ufuncs/literals.h"

#include <inttypes.h>

#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/run.h"

enum { BOOLEAN, INTEGER, REAL, COMPLEX };

/* Integers are exact below 2^EXACT_BITS, so that an __int128 holds the sum of any two. */
enum { EXACT_BITS = 126 };

static bool is_exact(double whole) {
  return fabs(whole) < ldexp(1, EXACT_BITS);
}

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

kr_value kr_whole(__int128 value) {
  if (value >= INT64_MIN && value <= (__int128)UINT64_MAX) {
    return (kr_value){.instruction = KR_NONE,
                      .dtype = value > INT64_MAX ? KR_U64 : KR_I64,
                      .literal.natural = (uint64_t)value};
  }
  kr_value real = kr_real((double)value);
  real.is_large_integer = is_exact(real.literal.real) && (__int128)real.literal.real == value;
  return real;
}

static bool is_whole(const kr_value *literal) {
  return !kr_is_inexact(literal->dtype) || literal->is_large_integer;
}

static __int128 whole_of(const kr_value *literal) {
  if (literal->is_large_integer) {
    return (__int128)literal->literal.real;
  }
  return literal->dtype == KR_U64 ? (__int128)literal->literal.natural : literal->literal.integer;
}

kr_value kr_saturate_literal(const kr_value *value, kr_dtype dtype, bool from_above) {
  if (kr_literal_fits(value, dtype) || (whole_of(value) > 0) != from_above) {
    return *value;
  }
  const __int128 end = (__int128)1 << (8 * kr_dtype_size(dtype) - kr_is_signed(dtype));
  return kr_whole(from_above ? end - 1 : -end * kr_is_signed(dtype));
}

/* The result is a real literal if the exponent is negative or the power is 2^126 or more. */
static kr_value whole_power(__int128 base, __int128 exponent) {
  const double real = pow((double)base, (double)exponent);
  if (exponent < 0 || !is_exact(real)) {
    return kr_real(real);
  }
  /* A larger exponent has a base of 0, 1 or -1, for which only its parity matters. */
  __int128 product = 1;
  for (__int128 k = exponent > EXACT_BITS ? 2 + exponent % 2 : exponent; k > 0; k--) {
    product *= base;
  }
  return kr_whole(product);
}

static kr_value whole_product(__int128 a, __int128 b) {
  const double real = (double)a * (double)b;
  return is_exact(real) ? kr_whole(a * b) : kr_real(real);
}

/* Python's integer operators, which never wrap. Returns KR_NO_VALUE for any other function. */
static kr_value fold_integers(kr_op op, __int128 a, __int128 b) {
  const __int128 rest = b != 0 ? (a % b + b) % b : 0;
  switch (op) {
    case KR_OP_add:
      return kr_whole(a + b);
    case KR_OP_subtract:
      return kr_whole(a - b);
    case KR_OP_negative:
      return kr_whole(-a);
    case KR_OP_multiply:
      return whole_product(a, b);
    case KR_OP_power:
      return whole_power(a, b);
    case KR_OP_remainder:
      return kr_whole(rest);
    case KR_OP_floor_divide:
      return kr_whole(b != 0 ? (a - rest) / b : 0);
    case KR_OP_left_shift:
      if (b >= 0 && b < EXACT_BITS) {
        return whole_product(a, (__int128)1 << b);
      }
      return b < 0 || a == 0 ? kr_whole(0) : kr_real((double)a * exp2((double)b));
    case KR_OP_right_shift:
      return kr_whole(a >> (b >= 0 && b < 127 ? b : 127));
    case KR_OP_bitwise_and:
      return kr_whole(a & b);
    case KR_OP_bitwise_or:
      return kr_whole(a | b);
    case KR_OP_bitwise_xor:
      return kr_whole(a ^ b);
    case KR_OP_invert:
      return kr_whole(~a);
    default:
      return KR_NO_VALUE;
  }
}

/* Runs the function on the CPU. */
// NOLINTNEXTLINE(misc-no-recursion)
static kr_value compute(kr_graph *parent, kr_op op, const kr_value *arguments) {
  KR_NEW_GRAPH(g);
  kr_value constants[3];
  for (int a = 0; a < kr_arity(op); a++) {
    constants[a] = kr_graph_cast(g, arguments[a], arguments[a].dtype);
  }
  const kr_value value = kr_graph_apply(g, op, constants);

  kr_value result = {.instruction = KR_NONE, .dtype = kr_widest_of_kind(value.dtype)};
  const kr_array scalar = kr_array_scalar(&result.literal, result.dtype);
  parent->status = kr_graph_store_in(g, value, &scalar);
  result.dtype = value.dtype == KR_BOOL ? KR_BOOL : result.dtype;
  return result.dtype == KR_U64 ? kr_whole(result.literal.natural) : result;
}

// NOLINTNEXTLINE(misc-no-recursion)
kr_value kr_fold_literals(kr_graph *graph, kr_op op, const kr_value *arguments) {
  const kr_value *a = &arguments[0];
  const kr_value *b = &arguments[kr_arity(op) - 1];
  const bool is_logic =
      a->dtype == KR_BOOL && b->dtype == KR_BOOL && op >= KR_OP_bitwise_and && op <= KR_OP_invert;
  if (is_whole(a) && is_whole(b) && !is_logic) {
    const kr_value result = fold_integers(op, whole_of(a), whole_of(b));
    if (result.dtype) {
      return result;
    }
  }
  return op == KR_OP_negative && a->dtype == KR_F64 ? kr_real(-a->literal.real)
                                                    : compute(graph, op, arguments);
}
