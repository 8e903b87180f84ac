#include "linalg/ufuncs/functions.h"

#include <limits.h>
#include <string.h>

#include "linalg/text/scanner.h"
#include "linalg/ufuncs/literals.h"
#include "linalg/ufuncs/promotion.h"

typedef struct function {
  const char *name;
  kr_form form;
  kr_dtype_set dtypes;
} function;

#define DESCRIBE(name, form, booleans, integers, reals, complexes)         \
  {#name, KR_##form,                                                       \
   (booleans)*KR_SET_OF(KR_BOOL) | (integers)*KR_SET_FROM(KR_I8, KR_U64) | \
       (reals)*KR_SET_FROM(KR_F16, KR_F64) | (complexes)*KR_SET_FROM(KR_C64, KR_C128)},

static const function functions[] = {KR_FUNCTIONS(DESCRIBE)
                                         DESCRIBE(float_power, BINARY, 0, 0, 1, 1)};

static const struct {
  const char *name;
  kr_op op;
} aliases[] = {
    {"abs", KR_OP_absolute},
    {"acos", KR_OP_arccos},
    {"acosh", KR_OP_arccosh},
    {"asin", KR_OP_arcsin},
    {"asinh", KR_OP_arcsinh},
    {"atan", KR_OP_arctan},
    {"atan2", KR_OP_arctan2},
    {"atanh", KR_OP_arctanh},
    {"bitwise_not", KR_OP_invert},
    {"conj", KR_OP_conjugate},
    {"degrees", KR_OP_rad2deg},
    {"fix", KR_OP_trunc},
    {"mod", KR_OP_remainder},
    {"pow", KR_OP_power},
    {"radians", KR_OP_deg2rad},
    {"true_divide", KR_OP_divide},
    {"bitwise_invert", KR_OP_invert},
    {"bitwise_left_shift", KR_OP_left_shift},
    {"bitwise_right_shift", KR_OP_right_shift},
};

bool kr_find_function(const char *name, size_t length, kr_op *out) {
  /* kr_eval parses on every call, so the search compares only names of the right length. */
#define LENGTH(name, ...) sizeof #name - 1,
  static const char lengths[] = {KR_FUNCTIONS(LENGTH) LENGTH(float_power, ) 0};
  const int wanted = length > 0 && length < CHAR_MAX ? (int)length : CHAR_MAX;
  for (const char *at = strchr(lengths, wanted); at; at = strchr(at + 1, wanted)) {
    if (kr_is_word(name, length, functions[at - lengths].name)) {
      *out = (kr_op)(at - lengths);
      return true;
    }
  }
  for (size_t k = 0; k < sizeof aliases / sizeof *aliases; k++) {
    if (kr_is_word(name, length, aliases[k].name)) {
      *out = aliases[k].op;
      return true;
    }
  }
  return false;
}

int kr_arity(kr_op op) {
  switch (functions[op].form) {
    case KR_TERNARY:
    case KR_CHOICE:
      return 3;
    case KR_BINARY:
    case KR_COMPARISON:
    case KR_TO_COMPLEX:
      return 2;
    default:
      return 1;
  }
}

static kr_dtype result_dtype(kr_op op, kr_dtype dtype) {
  switch (functions[op].form) {
    case KR_PREDICATE:
    case KR_COMPARISON:
      return KR_BOOL;
    case KR_TO_REAL:
      return kr_is_complex(dtype) ? kr_real_type(dtype) : dtype;
    case KR_TO_COMPLEX:
      return dtype == KR_F64 ? KR_C128 : KR_C64;
    case KR_TO_COUNT:
      return KR_U8;
    default:
      return dtype;
  }
}

kr_dtype kr_direct_result(kr_op op, kr_dtype dtype) {
  const bool is_direct = functions[op].dtypes & KR_SET_OF(dtype) && dtype != KR_F16 &&
                         op != KR_OP_where && op != KR_OP_float_power;
  return is_direct ? result_dtype(op, dtype) : 0;
}

/* The smallest dtype that `op` supports and to which all the arguments cast safely, or 0. */
static kr_dtype choose_dtype(kr_op op, int count, const kr_value *arguments) {
  const kr_dtype_set common = kr_common_dtypes(count, arguments);
  const kr_dtype_set offered = functions[op].dtypes;
  const bool are_booleans = common & KR_SET_OF(KR_BOOL);
  const bool are_whole = common & KR_SET_FROM(KR_I8, KR_U64);
  switch ((int)op) {
    case KR_OP_logical_and:
    case KR_OP_logical_or:
    case KR_OP_logical_xor:
    case KR_OP_logical_not: /* a cast to a common dtype could only cost time */
      return arguments[0].dtype == arguments[count - 1].dtype ? arguments[0].dtype : KR_BOOL;
    case KR_OP_subtract:
    case KR_OP_negative:
    case KR_OP_positive:
    case KR_OP_sign:
    case KR_OP_gcd:
    case KR_OP_lcm:
      return are_booleans ? 0 : kr_least_of(common & offered);
    case KR_OP_round:
      return are_booleans ? KR_F16 : kr_least_of(common & offered);
    case KR_OP_angle:
      return are_booleans ? KR_F64 : kr_least_of(common & offered);
    case KR_OP_divide:
      return are_whole ? KR_F64 : kr_least_of(common & offered);
    case KR_OP_float_power:
      return kr_least_of(common & kr_safe_casts(KR_F64));
    default:
      return kr_least_of(common & offered);
  }
}

static kr_value refuse_dtypes(kr_graph *graph, kr_op op, const kr_value *arguments) {
  kr_record_error("%s does not take %s", functions[op].name, kr_dtype_name(arguments[0].dtype));
  for (int a = 1; a < kr_arity(op); a++) {
    kr_record_error("%s and %s", kr_last_error(), kr_dtype_name(arguments[a].dtype));
  }
  return kr_graph_fail(graph, KR_INVALID_ARGUMENT);
}

static kr_value convert(kr_graph *graph, const kr_value *argument, kr_dtype dtype) {
  if (argument->instruction != KR_NONE && argument->dtype == dtype && dtype != KR_F16) {
    return *argument;
  }
  kr_check_literal_fits(graph, argument, dtype);
  return kr_graph_cast(graph, kr_graph_cast(graph, *argument, dtype),
                       dtype == KR_F16 ? KR_F32 : dtype);
}

/* Powers 1 to 8 become products, which are several times faster and lose at most a few ulps. */
static kr_value emit_power(kr_graph *graph, kr_dtype given, const kr_value *arguments) {
  enum { MOST_FACTORS = 8 };
  const kr_value base = convert(graph, &arguments[0], given);
  const kr_dtype dtype = base.dtype;
  const double n = kr_real_literal(&arguments[1]);
  if (kr_is_inexact(dtype) && (n == 0.5 || n == -1)) {
    return kr_graph_emit(graph, n == 0.5 ? KR_OP_sqrt : KR_OP_reciprocal, dtype, 1, &base);
  }
  if (kr_is_integer(dtype) && n < 0) {
    return KR_GRAPH_REFUSE(graph, "an integer has no negative power; cast it, as in float64(x)");
  }
  if (!(n >= 1 && n <= MOST_FACTORS && n == trunc(n))) {
    const kr_value exponent = convert(graph, &arguments[1], given);
    return kr_graph_emit(graph, KR_OP_power, dtype, 2, (kr_value[]){base, exponent});
  }
  kr_value product = base;
  for (int bit = ilogb(n) - 1; bit >= 0; bit--) {
    product = kr_graph_emit(graph, KR_OP_square, dtype, 1, &product);
    if ((int)n >> bit & 1) {
      product = kr_graph_emit(graph, KR_OP_multiply, dtype, 2, (kr_value[]){product, base});
    }
  }
  return product;
}

static kr_value emit_plainly(kr_graph *graph, kr_op op, kr_dtype dtype, const kr_value *arguments) {
  if (dtype == KR_BOOL && op >= KR_OP_logical_and && op <= KR_OP_logical_not) {
    /* For booleans the bitwise function is equivalent, and only it has a running (scan) loop. */
    _Static_assert(KR_OP_invert - KR_OP_bitwise_and == KR_OP_logical_not - KR_OP_logical_and,
                   "the two groups are in step");
    op += KR_OP_bitwise_and - KR_OP_logical_and;
  }
  const int count = kr_arity(op);
  kr_value cast[3];
  for (int a = 0; a < count; a++) {
    cast[a] = convert(graph, &arguments[a], op == KR_OP_where && a == 0 ? KR_BOOL : dtype);
  }
  return kr_graph_emit(graph, op, result_dtype(op, dtype == KR_F16 ? KR_F32 : dtype), count, cast);
}

static kr_value emit_function(kr_graph *graph, kr_op op, kr_dtype dtype,
                              const kr_value *arguments) {
  const kr_value result = op == KR_OP_power || op == KR_OP_float_power
                              ? emit_power(graph, dtype, arguments)
                              : emit_plainly(graph, op, dtype, arguments);
  return dtype == KR_F16 ? kr_graph_cast(graph, result, result_dtype(op, dtype)) : result;
}

/* Compares exactly even if no dtype holds both: a negative int64 is less than any uint64. */
static kr_value compare_integers(kr_graph *graph, kr_op op, const kr_value *arguments) {
  kr_value wide[2];
  for (int a = 0; a < 2; a++) {
    wide[a] = kr_graph_cast(graph, arguments[a], arguments[a].dtype == KR_U64 ? KR_U64 : KR_I64);
  }
  if (wide[0].dtype == wide[1].dtype) {
    return emit_function(graph, op, wide[0].dtype, wide);
  }
  const int with_sign = wide[1].dtype == KR_I64;
  kr_value signs[2] = {kr_integer(0), kr_integer(0)};
  signs[with_sign] = wide[with_sign];
  const kr_value choice[] = {
      emit_function(graph, KR_OP_less, KR_I64, (kr_value[]){wide[with_sign], kr_integer(0)}),
      emit_function(graph, op, KR_I64, signs), emit_function(graph, op, KR_U64, wide)};
  return emit_function(graph, KR_OP_where, KR_BOOL, choice);
}

static bool needs_wider_comparison(kr_dtype dtype, const kr_value *arguments) {
  if (kr_is_inexact(arguments[0].dtype) || kr_is_inexact(arguments[1].dtype)) {
    return false;
  }
  return kr_is_inexact(dtype) || !kr_literal_fits(&arguments[0], dtype) ||
         !kr_literal_fits(&arguments[1], dtype);
}

// NOLINTNEXTLINE(misc-no-recursion): folding applies the function once more, to instructions.
kr_value kr_graph_apply(kr_graph *graph, kr_op op, const kr_value *arguments) {
  if (graph->status != KR_OK) {
    return KR_NO_VALUE;
  }
  const int count = kr_arity(op);
  if (kr_are_literals(count, arguments)) {
    return kr_fold_literals(graph, op, arguments);
  }
  const int first = op == KR_OP_where; /* its condition takes no part in promotion */
  const kr_dtype dtype = choose_dtype(op, count - first, arguments + first);
  if (!dtype) {
    return refuse_dtypes(graph, op, arguments);
  }
  if (functions[op].form == KR_COMPARISON && needs_wider_comparison(dtype, arguments)) {
    return compare_integers(graph, op, arguments);
  }
  if (op == KR_OP_clip) { /* a bound outside the dtype's range has no effect */
    const kr_value within[] = {arguments[0], kr_saturate_literal(&arguments[1], dtype, false),
                               kr_saturate_literal(&arguments[2], dtype, true)};
    return emit_function(graph, op, dtype, within);
  }
  return emit_function(graph, op, dtype, arguments);
}
