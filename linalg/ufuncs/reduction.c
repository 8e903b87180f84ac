#include "linalg/ufuncs/reduction.h"

#include "linalg/ufuncs/functions.h"

kr_status kr_start_terms(const kr_array *array, const kr_over *over, kr_graph *graph,
                         kr_terms *out) {
  KR_TRY(kr_array_check(array, "the array"));
  kr_graph_start(graph);
  *out = (kr_terms){kr_graph_load(graph, array, "the array"), KR_NO_VALUE, over};
  if (!over) {
    return KR_OK;
  }
  KR_TRY(kr_check_reserved_fields(over->reserved, sizeof over->reserved, "over"));
  KR_REQUIRE(over->count >= 0 && over->count <= KR_MAX_NDIM, "over has a count of %d axes",
             over->count);
  for (int k = over->count; k < KR_MAX_NDIM; k++) {
    KR_REQUIRE(over->axes[k] == 0, "over names axis %d, but has a count of %d", over->axes[k],
               over->count);
  }
  if (over->mask) {
    KR_TRY(kr_array_check(over->mask, "the mask"));
    out->mask = kr_graph_load(graph, over->mask, "the mask");
  }
  return KR_OK;
}

kr_status kr_choose_axes(const kr_over *over, const kr_shape *shape, kr_axis_set *out) {
  *out = over && over->count > 0 ? 0 : KR_EVERY_AXIS(shape->ndim);
  for (int k = 0; over && k < over->count; k++) {
    int axis = over->axes[k];
    KR_TRY(kr_resolve_axis(&axis, shape->ndim, shape->ndim, shape->extents));
    KR_REQUIRE(!(*out >> axis & 1), "axis %d is named twice", axis);
    *out |= (kr_axis_set)1 << axis;
  }
  return KR_OK;
}

kr_status kr_plan_over(kr_graph *graph, const kr_over *over, kr_plan *plan, int64_t *steps) {
  kr_shape shape;
  KR_TRY(kr_graph_shape(graph, &shape));
  if (kr_choose_axes(over, &shape, &plan->axes) != KR_OK) {
    kr_graph_fail(graph, KR_INVALID_ARGUMENT);
    return KR_INVALID_ARGUMENT;
  }
  plan->keepdims = over && over->keepdims;
  *steps = 1;
  for (int axis = 0; axis < shape.ndim; axis++) {
    *steps *= plan->axes >> axis & 1 ? shape.extents[axis] : 1;
  }
  return KR_OK;
}

/* Returns the dtype of the reducer's input, and sets `*result` to that of its output. */
static kr_dtype choose_dtypes(kr_reducer reducer, kr_dtype dtype, kr_dtype *result) {
  *result = dtype;
  switch (reducer) {
    case KR_REDUCER_add:
    case KR_REDUCER_multiply:
      *result = kr_total_dtype(dtype);
      break;
    case KR_REDUCER_argmin:
    case KR_REDUCER_argmax:
      *result = KR_I64;
      break;
    case KR_REDUCER_norm:
      dtype = kr_is_inexact(dtype) ? dtype : KR_F64;
      *result = kr_is_complex(dtype) ? kr_real_type(dtype) : dtype;
      break;
    default:
      break;
  }
  return dtype == KR_F16 ? KR_F32 : dtype;
}

static bool has_identity(kr_reducer reducer) {
  return !(reducer >= KR_REDUCER_minimum && reducer <= KR_REDUCER_fmax) &&
         reducer != KR_REDUCER_argmin && reducer != KR_REDUCER_argmax;
}

static kr_status plan_reduction(kr_graph *graph, kr_reducer reducer, const kr_terms *terms,
                                kr_plan *plan, int64_t *steps) {
  kr_dtype result = 0;
  const kr_dtype dtype = choose_dtypes(reducer, terms->value.dtype, &result);
  *plan = kr_plan_for(KR_REDUCE, kr_graph_cast(graph, terms->value, dtype));
  plan->sink.reducer = reducer;
  if (dtype == KR_BOOL && (reducer == KR_REDUCER_minimum || reducer == KR_REDUCER_maximum)) {
    plan->sink.reducer =
        reducer == KR_REDUCER_minimum ? KR_REDUCER_bitwise_and : KR_REDUCER_bitwise_or;
  }
  plan->dtype = result;
  if (terms->mask.dtype) {
    plan->sink.mask = kr_graph_cast(graph, terms->mask, KR_BOOL).instruction;
  }
  KR_TRY(kr_plan_over(graph, terms->over, plan, steps));
  if (terms->mask.dtype && terms->mask.dtype != KR_BOOL) {
    KR_GRAPH_REFUSE(graph, "a mask must be bool, not %s", kr_dtype_name(terms->mask.dtype));
  } else if (*steps == 0 && !has_identity(reducer)) {
    KR_GRAPH_REFUSE(graph, "an empty axis has no least or greatest element");
  }
  return graph->status;
}

kr_status kr_graph_reduce_by(kr_graph *graph, kr_reducer reducer, const kr_terms *terms,
                             kr_target *target) {
  kr_plan plan;
  int64_t steps = 0;
  KR_TRY(plan_reduction(graph, reducer, terms, &plan, &steps));
  return kr_graph_run(graph, &plan, target);
}

kr_value kr_terms_of_total(kr_graph *graph, kr_value value, const kr_target *target) {
  const bool becomes_real =
      target->array && kr_is_inexact(target->array->dtype) && !kr_is_inexact(value.dtype);
  return becomes_real ? kr_graph_cast(graph, value, KR_F64) : value;
}

/* The sum, in 64 bits, into a temporary. */
static kr_status wide_sum(kr_graph *graph, const kr_terms *terms, kr_scope *scope, kr_array *out,
                          int64_t *steps) {
  kr_plan plan;
  KR_TRY(plan_reduction(graph, KR_REDUCER_add, terms, &plan, steps));
  plan.dtype = kr_widest_of_kind(plan.dtype);
  kr_target target;
  KR_TRY(kr_graph_run(graph, &plan, kr_target_in(scope, &target)));
  *out = *target.array;
  return KR_OK;
}

static kr_status mean(kr_graph *graph, const kr_terms *given, kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_terms terms = *given;
  const kr_dtype dtype = kr_is_inexact(terms.value.dtype) ? terms.value.dtype : KR_F64;
  const bool could_wrap = kr_is_integer(terms.value.dtype) && kr_dtype_size(terms.value.dtype) > 2;
  if (could_wrap) {
    terms.value = kr_graph_cast(graph, terms.value, KR_F64);
  }
  kr_array sums;
  kr_array counts;
  int64_t steps = 0;
  KR_TRY(wide_sum(graph, &terms, &scope, &sums, &steps));
  if (terms.mask.dtype) {
    KR_TRY(
        wide_sum(graph, &(kr_terms){terms.mask, KR_NO_VALUE, terms.over}, &scope, &counts, &steps));
  }
  const kr_shape shape = kr_shape_of(&sums);
  const kr_status status = kr_target_prepare(target, sums.context, dtype, &shape);
  if (status != KR_OK) {
    kr_graph_fail(graph, status);
    return status;
  }

  kr_graph_start(graph);
  const kr_value sum = kr_graph_load(graph, &sums, "the array");
  const kr_value count = terms.mask.dtype ? kr_graph_load(graph, &counts, NULL) : kr_integer(steps);
  return kr_graph_store(graph, KR_APPLY(graph, divide, sum, count), target);
}

kr_status kr_graph_reduce(kr_graph *graph, kr_reduction reduction, const kr_terms *terms,
                          kr_target *target) {
  static const kr_reducer reducers[] = {
      [KR_SUM] = KR_REDUCER_add,         [KR_PROD] = KR_REDUCER_multiply,
      [KR_NORM] = KR_REDUCER_norm,       [KR_ANY] = KR_REDUCER_bitwise_or,
      [KR_ALL] = KR_REDUCER_bitwise_and, [KR_MIN] = KR_REDUCER_minimum,
      [KR_MAX] = KR_REDUCER_maximum,     [KR_ARGMIN] = KR_REDUCER_argmin,
      [KR_ARGMAX] = KR_REDUCER_argmax,
  };
  KR_TRY(graph->status);
  KR_REQUIRE(reduction >= KR_SUM && reduction <= KR_ARGMAX, "%d is not a kr_reduction",
             (int)reduction);
  if (reduction == KR_MEAN) {
    return mean(graph, terms, target);
  }
  kr_terms cast = *terms;
  if (reduction == KR_ANY || reduction == KR_ALL) {
    cast.value = kr_graph_cast(graph, cast.value, KR_BOOL);
  } else if (reduction == KR_SUM || reduction == KR_PROD) {
    cast.value = kr_terms_of_total(graph, cast.value, target);
  }
  return kr_graph_reduce_by(graph, reducers[reduction], &cast, target);
}

kr_status kr_graph_find_first(kr_graph *graph, kr_value condition, int64_t *position) {
  kr_shape shape;
  KR_TRY(kr_graph_shape(graph, &shape));
  const kr_array layout = kr_counting_layout(shape.ndim, shape.extents);
  int64_t first = INT64_MAX;
  if (kr_element_count(&layout) > 0) {
    const kr_value value =
        KR_APPLY(graph, where, condition, kr_graph_position(graph, &layout), kr_integer(INT64_MAX));
    const kr_array result = kr_array_scalar(&first, KR_I64);
    kr_target target;
    KR_TRY(kr_graph_reduce(graph, KR_MIN, &(kr_terms){value, KR_NO_VALUE, NULL},
                           kr_target_at(&result, &target)));
  }
  *position = first == INT64_MAX ? -1 : first;
  return KR_OK;
}

static kr_status reduce(kr_reduction reduction, const kr_array *array, const kr_over *over,
                        kr_target *target) {
  kr_graph graph;
  kr_terms terms;
  KR_TRY(kr_start_terms(array, over, &graph, &terms));
  return kr_graph_reduce(&graph, reduction, &terms, target);
}

kr_status kr_reduce(kr_reduction reduction, const kr_array *array, const kr_over *over,
                    const kr_array *out) {
  KR_RETURN_INTO(out, reduce(reduction, array, over, &target));
}

kr_status kr_reduce_new(kr_reduction reduction, const kr_array *array, const kr_over *over,
                        kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, reduce(reduction, array, over, &target));
}

kr_status kr_find_nonfinite(const kr_array *array, int64_t *position, int64_t *index) {
  KR_REQUIRE(position, "kr_find_nonfinite: position is null");
  KR_TRY(kr_array_check(array, "kr_find_nonfinite: the array"));
  KR_NEW_GRAPH(g);
  const kr_value is_finite = KR_APPLY(g, isfinite, kr_graph_load(g, array, "the array"));
  KR_TRY(kr_prefix_error(__func__,
                         kr_graph_find_first(g, KR_APPLY(g, logical_not, is_finite), position)));
  if (index && *position >= 0) {
    kr_unravel(array->ndim, array->shape, *position, index);
  }
  return KR_OK;
}
