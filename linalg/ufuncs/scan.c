/* Applying a ufunc of two operands along an axis. */

#include "linalg/ufuncs/promotion.h"
#include "linalg/ufuncs/reduction.h"
#include "linalg/ufuncs/ufunc.h"

/* The associative and commutative built-in functions. Those with no reducer are folded, and need an
   `identity` for masks and empty axes. */
typedef struct monoid {
  kr_op op;
  kr_reducer reducer;
  double identity;
} monoid;

#define NO_REDUCER KR_REDUCER_COUNT

static const monoid monoids[] = {
    {.op = KR_OP_add, .reducer = KR_REDUCER_add},
    {.op = KR_OP_multiply, .reducer = KR_REDUCER_multiply},
    {.op = KR_OP_minimum, .reducer = KR_REDUCER_minimum},
    {.op = KR_OP_maximum, .reducer = KR_REDUCER_maximum},
    {.op = KR_OP_fmin, .reducer = KR_REDUCER_fmin},
    {.op = KR_OP_fmax, .reducer = KR_REDUCER_fmax},
    {.op = KR_OP_logical_and, .reducer = KR_REDUCER_bitwise_and},
    {.op = KR_OP_logical_or, .reducer = KR_REDUCER_bitwise_or},
    {.op = KR_OP_logical_xor, .reducer = KR_REDUCER_bitwise_xor},
    {.op = KR_OP_bitwise_and, .reducer = KR_REDUCER_bitwise_and},
    {.op = KR_OP_bitwise_or, .reducer = KR_REDUCER_bitwise_or},
    {.op = KR_OP_bitwise_xor, .reducer = KR_REDUCER_bitwise_xor},
    {.op = KR_OP_gcd, .reducer = NO_REDUCER, .identity = 0},
    {.op = KR_OP_lcm, .reducer = NO_REDUCER, .identity = 1},
    {.op = KR_OP_hypot, .reducer = NO_REDUCER, .identity = 0},
    {.op = KR_OP_logaddexp, .reducer = NO_REDUCER, .identity = -INFINITY},
    {.op = KR_OP_logaddexp2, .reducer = NO_REDUCER, .identity = -INFINITY},
};

static const monoid *monoid_of(const kr_ufunc *f) {
  for (size_t k = 0; f->kind == KR_BUILT_IN && k < sizeof monoids / sizeof *monoids; k++) {
    if (monoids[k].op == f->op) {
      return &monoids[k];
    }
  }
  return NULL;
}

/* The dtype of f(x, x). The trial's instructions are removed from the graph again. */
static kr_dtype try_ufunc(kr_graph *graph, const kr_ufunc *f, kr_value x) {
  kr_program *program = &graph->program;
  const int length = program->length;
  const int constant_count = program->constant_count;
  const kr_dtype dtype = kr_ufunc_apply(f, graph, (kr_value[]){x, x}).dtype;
  program->length = length;
  program->constant_count = constant_count;
  program->call.function = NULL;
  return dtype;
}

/* As in NumPy, a built-in function reduces its input in the dtype of its result. */
static kr_value cast_for_ufunc(kr_graph *graph, const kr_ufunc *f, kr_value value,
                               const kr_target *target) {
  value = kr_graph_cast(graph, value, value.dtype);
  if (f->kind != KR_BUILT_IN) {
    return value;
  }
  if (f->op == KR_OP_add || f->op == KR_OP_multiply) {
    return kr_terms_of_total(graph, value, target);
  }
  const kr_dtype dtype = try_ufunc(graph, f, value);
  if (graph->status == KR_OK && !monoid_of(f) && !kr_takes_result(dtype, value.dtype)) {
    return KR_GRAPH_REFUSE(graph, "the ufunc makes %s of %s, so it cannot take its own results",
                           kr_dtype_name(dtype), kr_dtype_name(value.dtype));
  }
  return kr_graph_cast(graph, value, dtype);
}

/* `value` comes from cast_for_ufunc. A caller's function gets each element in its original dtype,
   and the carry in a dtype that holds both an element and a result. */
static kr_plan plan_scan(kr_graph *graph, kr_sink_kind kind, const kr_ufunc *f, kr_value value) {
  const monoid *m = monoid_of(f);
  const kr_dtype given = value.dtype;
  kr_dtype result = f->kind == KR_BUILT_IN ? given : try_ufunc(graph, f, value);
  kr_dtype working = m && result == KR_F16 ? KR_F32 : kr_promote(given, result);
  if (m && (m->op == KR_OP_add || m->op == KR_OP_multiply)) {
    result = kr_total_dtype(result);
    working = kr_widest_of_kind(working);
  }
  value = kr_graph_cast(graph, value, working);
  const kr_value carry = kr_graph_emit(graph, KR_OP_CARRY, working, 0, NULL);
  const kr_value element = m ? value : kr_graph_cast(graph, value, given);
  const kr_value combined = kr_ufunc_apply(f, graph, (kr_value[]){carry, element});

  kr_plan plan = kr_plan_for(kind, value);
  plan.dtype = result;
  plan.sink.carry = carry.instruction;
  plan.sink.combined = kr_graph_cast(graph, combined, working).instruction;
  plan.sink.associative = m != NULL;
  return plan;
}

static kr_status accumulate(kr_graph *graph, const kr_ufunc *f, kr_value value, int axis,
                            kr_target *target) {
  kr_plan plan = plan_scan(graph, KR_SCAN, f, cast_for_ufunc(graph, f, value, target));
  plan.flattens = axis == KR_FLAT;
  int64_t steps = 0;
  KR_TRY(kr_plan_over(graph, &(kr_over){.count = !plan.flattens, .axes = {axis}}, &plan, &steps));
  return kr_graph_run(graph, &plan, target);
}

kr_status kr_graph_accumulate(kr_graph *graph, kr_reduction reduction, kr_value value, int axis,
                              kr_target *target) {
  switch (reduction) {
#define ACCUMULATE(name) accumulate(graph, &(kr_ufunc){.op = KR_OP_##name}, value, axis, target)
    case KR_SUM:
      return ACCUMULATE(add);
    case KR_PROD:
      return ACCUMULATE(multiply);
    case KR_MIN:
      return ACCUMULATE(minimum);
    case KR_MAX:
      return ACCUMULATE(maximum);
    case KR_ANY:
      return ACCUMULATE(logical_or);
    case KR_ALL:
      return ACCUMULATE(logical_and);
    default:
      return KR_FAIL(KR_INVALID_ARGUMENT, "only sum, prod, min, max, any and all accumulate");
  }
}

/* Runs an empty sum to get a result of the right shape, and fills that with the identity. */
static kr_status fold_empty(kr_graph *graph, kr_plan plan, double identity, kr_target *target) {
  graph->program.length = plan.sink.carry;
  plan.sink = kr_plan_for(KR_REDUCE, (kr_value){.instruction = plan.sink.value}).sink;
  plan.sink.reducer = KR_REDUCER_add;
  KR_TRY(kr_graph_run(graph, &plan, target));
  kr_graph_start(graph);
  return kr_graph_store_in(graph, kr_real(identity), target->array);
}

static kr_status fold(kr_graph *graph, const kr_ufunc *f, const kr_terms *terms,
                      kr_target *target) {
  const monoid *m = monoid_of(f);
  kr_value value = terms->value;
  if (terms->mask.dtype) {
    KR_REQUIRE(m, "a mask needs a ufunc with an identity");
    KR_REQUIRE(terms->mask.dtype == KR_BOOL, "a mask must be bool, not %s",
               kr_dtype_name(terms->mask.dtype));
    value = KR_APPLY(graph, where, terms->mask, value,
                     kr_graph_cast(graph, kr_real(m->identity), value.dtype));
  }
  if (m && m->identity == 0) { /* a single term must give gcd(0, x) = hypot(0, x) = |x| */
    value = KR_APPLY(graph, absolute, value);
  }
  kr_plan plan = plan_scan(graph, KR_FOLD, f, value);
  int64_t steps = 0;
  KR_TRY(kr_plan_over(graph, terms->over, &plan, &steps));
  if (m) {
    return steps > 0 ? kr_graph_run(graph, &plan, target)
                     : fold_empty(graph, plan, m->identity, target);
  }
  if (__builtin_popcount(plan.axes) > 1) {
    KR_GRAPH_REFUSE(graph, "order matters to this ufunc, so it can reduce only one axis");
  } else if (steps == 0) {
    KR_GRAPH_REFUSE(graph, "this ufunc has no identity, so it cannot reduce an empty axis");
  }
  return kr_graph_run(graph, &plan, target);
}

static kr_status reduce_array(const kr_ufunc *f, const kr_array *array, const kr_over *over,
                              kr_target *target) {
  KR_TRY(kr_check_binary(f));
  kr_graph graph;
  kr_terms terms;
  KR_TRY(kr_start_terms(array, over, &graph, &terms));
  terms.value = cast_for_ufunc(&graph, f, terms.value, target);
  KR_TRY(graph.status);
  const monoid *m = monoid_of(f);
  return m && m->reducer != NO_REDUCER ? kr_graph_reduce_by(&graph, m->reducer, &terms, target)
                                       : fold(&graph, f, &terms, target);
}

static kr_status accumulate_with_ufunc(const kr_ufunc *f, const kr_array *array, int axis,
                                       kr_target *target) {
  KR_TRY(kr_check_binary(f));
  kr_graph graph;
  kr_terms terms;
  KR_TRY(kr_start_terms(array, NULL, &graph, &terms));
  return accumulate(&graph, f, terms.value, axis, target);
}

static kr_status accumulate_array(kr_reduction reduction, const kr_array *array, int axis,
                                  kr_target *target) {
  kr_graph graph;
  kr_terms terms;
  KR_TRY(kr_start_terms(array, NULL, &graph, &terms));
  return kr_graph_accumulate(&graph, reduction, terms.value, axis, target);
}

kr_status kr_ufunc_reduce(const kr_ufunc *ufunc, const kr_array *array, const kr_over *over,
                          const kr_array *out) {
  KR_RETURN_INTO(out, reduce_array(ufunc, array, over, &target));
}

kr_status kr_ufunc_reduce_new(const kr_ufunc *ufunc, const kr_array *array, const kr_over *over,
                              kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, reduce_array(ufunc, array, over, &target));
}

kr_status kr_ufunc_accumulate(const kr_ufunc *ufunc, const kr_array *array, int axis,
                              const kr_array *out) {
  KR_RETURN_INTO(out, accumulate_with_ufunc(ufunc, array, axis, &target));
}

kr_status kr_ufunc_accumulate_new(const kr_ufunc *ufunc, const kr_array *array, int axis,
                                  kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, accumulate_with_ufunc(ufunc, array, axis, &target));
}

kr_status kr_accumulate(kr_reduction reduction, const kr_array *array, int axis,
                        const kr_array *out) {
  KR_RETURN_INTO(out, accumulate_array(reduction, array, axis, &target));
}

kr_status kr_accumulate_new(kr_reduction reduction, const kr_array *array, int axis, kr_array *out,
                            kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, accumulate_array(reduction, array, axis, &target));
}
