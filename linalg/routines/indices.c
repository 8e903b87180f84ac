/* Selection by indices: take, put and scatter-add. */
#include <inttypes.h>

#include "krait/select.h"
#include "linalg/array/views.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

/* The selection has the array's shape, with the indices' axes in place of the indexed axis. */
typedef struct selection {
  kr_context *context;
  kr_bounds bounds;
  int64_t length, stride; /* of the indexed axis */
  kr_axis_set axes;       /* the selection's axes that come from the indices */
  kr_array first;         /* the array at index 0, in the selection's shape */
  kr_array indices;       /* with an axis of length 1 for each later axis of the array */
} selection;

static kr_status check_operands(const kr_array *array, const kr_array *indices, kr_bounds bounds,
                                kr_operand_context *common) {
  KR_TRY(kr_array_check(array, "the array"));
  KR_TRY(kr_array_check(indices, "the indices"));
  KR_REQUIRE(kr_is_integer(indices->dtype), "the indices are %s %s, not integers",
             kr_dtype_name(indices->dtype), kr_format_shape(indices).text);
  KR_REQUIRE(bounds == KR_BOUNDS_CHECK || bounds == KR_BOUNDS_WRAP || bounds == KR_BOUNDS_CLIP,
             "%d is not a kr_bounds", (int)bounds);
  KR_TRY(kr_operand_context_add(common, array, "the array"));
  return kr_operand_context_add(common, indices, "the array of indices");
}

static kr_value load_indices(kr_graph *graph, const kr_array *indices) {
  return kr_graph_cast(graph, kr_graph_load(graph, indices, "the indices"),
                       kr_widest_of_kind(indices->dtype));
}

static kr_status check_bounds(const kr_array *indices, int64_t n) {
  KR_NEW_GRAPH(g);
  const kr_value i = load_indices(g, indices);
  const kr_value is_outside = KR_APPLY(g, logical_or, KR_APPLY(g, less, i, kr_integer(-n)),
                                       KR_APPLY(g, greater_equal, i, kr_integer(n)));
  int64_t position = 0;
  KR_TRY(kr_graph_find_first(g, is_outside, &position));
  if (position < 0) {
    return KR_OK;
  }
  kr_array bad_index =
      kr_array_scalar((char *)indices->data + kr_element_offset(indices, position), indices->dtype);
  bad_index.context = indices->context;
  char index[32];
  KR_TRY(kr_array_format(&bad_index, sizeof index, index, NULL));
  return KR_FAIL(KR_INVALID_ARGUMENT,
                 "index %s, at position %" PRId64
                 " of the indices, is out of bounds for an axis of length %" PRId64,
                 index, position, n);
}

static kr_status start_selection(const kr_array *array, const kr_array *indices, int axis,
                                 selection *s) {
  KR_TRY(kr_axis_of(array, &axis));
  s->length = array->shape[axis];
  s->stride = kr_element_count(array) > 0 ? kr_broadcast_stride(array, array->ndim, axis) : 0;
  s->axes = KR_EVERY_AXIS(indices->ndim) << axis;
  s->first = *array;
  kr_remove_axes(&s->first, axis, 1);
  KR_TRY(kr_insert_axes(&s->first, axis, indices->ndim, indices->shape));
  s->indices = *indices;
  if (indices->ndim > 0) {
    KR_TRY(kr_insert_axes(&s->indices, indices->ndim, array->ndim - 1 - axis, NULL));
  }
  return s->bounds == KR_BOUNDS_CHECK || s->length == 0 ? check_bounds(indices, s->length) : KR_OK;
}

/* Maps the indices into [0, length). */
static kr_value resolve_indices(kr_graph *g, const selection *s) {
  const kr_value i = load_indices(g, &s->indices);
  const kr_value n = kr_integer(s->length);
  kr_value resolved;
  if (s->bounds == KR_BOUNDS_WRAP) {
    resolved = KR_APPLY(g, remainder, i, n);
  } else if (s->bounds == KR_BOUNDS_CLIP) {
    resolved = KR_APPLY(g, clip, i, kr_integer(0), kr_integer(kr_max(s->length - 1, 0)));
  } else {
    resolved = KR_APPLY(g, where, KR_APPLY(g, less, i, kr_integer(0)), KR_APPLY(g, add, i, n), i);
  }
  return kr_graph_cast(g, resolved, KR_I64);
}

static kr_value offset_on_axis(kr_graph *g, const selection *s) {
  return KR_APPLY(g, multiply, resolve_indices(g, s), kr_integer(s->stride));
}

/* With KR_FLAT, makes the array a vector: a view if possible, and otherwise a copy. */
static kr_status resolve_flat(kr_array *array, int *axis, kr_scope *scope) {
  if (*axis == KR_FLAT && !kr_try_to_flatten(array)) {
    KR_TRY(kr_scope_copy(scope, array->context, array, array));
    kr_try_to_flatten(array);
  }
  *axis = *axis == KR_FLAT ? 0 : *axis;
  return KR_OK;
}

static kr_status take(const kr_array *array, const kr_array *indices, int axis, kr_bounds bounds,
                      kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_operand_context common = {0};
  KR_TRY(check_operands(array, indices, bounds, &common));
  kr_array source = *array;
  KR_TRY(target->array ? kr_scope_detach(&scope, target->array, &source) : KR_OK);
  KR_TRY(resolve_flat(&source, &axis, &scope));
  selection s = {.context = common.context, .bounds = bounds};
  KR_TRY(start_selection(&source, indices, axis, &s));
  const kr_shape shape = kr_shape_of(&s.first);
  KR_TRY(kr_target_prepare(target, s.context, array->dtype, &shape));

  KR_NEW_GRAPH(g);
  return kr_graph_store(g, kr_graph_gather(g, &s.first, "the array", offset_on_axis(g, &s)),
                        target);
}

kr_status kr_take(const kr_array *array, const kr_array *indices, int axis, kr_bounds bounds,
                  const kr_array *out) {
  KR_RETURN_INTO(out, take(array, indices, axis, bounds, &target));
}

kr_status kr_take_new(const kr_array *array, const kr_array *indices, int axis, kr_bounds bounds,
                      kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, take(array, indices, axis, bounds, &target));
}

/* A GPU gives each run of equal indices to one thread, so it needs no atomics and matches the CPU
   bit for bit. */
static kr_status sort_indices(const selection *s, kr_plan *plan, kr_scope *scope) {
  enum { INDICES, STEPS, SORTED_INDICES, SORTED_STEPS, ARRAYS };
  kr_array arrays[ARRAYS];
  for (int k = 0; k < ARRAYS; k++) {
    KR_TRY(
        kr_scope_array(scope, s->context, KR_I64, s->indices.ndim, s->indices.shape, &arrays[k]));
  }
  const kr_array layout = kr_counting_layout(s->indices.ndim, s->indices.shape);
  KR_NEW_GRAPH(g);
  KR_TRY(kr_graph_store_in(g, resolve_indices(g, s), &arrays[INDICES]));
  kr_graph_start(g);
  KR_TRY(kr_graph_store_in(g, kr_graph_position(g, &layout), &arrays[STEPS]));

  kr_sort sort = {.count = kr_element_count(&layout),
                  .limit = s->length,
                  .indices = arrays[INDICES].data,
                  .steps = arrays[STEPS].data,
                  .sorted_indices = arrays[SORTED_INDICES].data,
                  .sorted_steps = arrays[SORTED_STEPS].data};
  KR_TRY(KR_BACKEND(s->context, arrays.sort, &sort));
  KR_TRY(kr_scope_scratch(scope, s->context, sort.scratch_bytes, &sort.scratch));
  plan->sorted_indices = sort.sorted_indices;
  plan->sorted_steps = sort.sorted_steps;
  return KR_BACKEND(s->context, arrays.sort, &sort);
}

static kr_status scatter_into(kr_sink_kind kind, kr_array values, selection *s,
                              const kr_array *array, kr_scope *scope) {
  KR_REQUIRE(kr_broadcasts_to(values.ndim, values.shape, s->first.ndim, s->first.shape),
             "the values have shape %s, which does not broadcast to that of the selection, %s",
             kr_format_shape(&values).text, kr_format_shape(&s->first).text);
  if (kr_element_count(&s->first) == 0) {
    return KR_OK;
  }
  KR_TRY(kr_scope_detach(scope, array, &values));
  KR_TRY(kr_scope_detach(scope, array, &s->indices));
  KR_NEW_GRAPH(g);
  kr_plan plan =
      kr_plan_for(kind, kr_graph_cast(g, kr_graph_load(g, &values, "the values"), array->dtype));
  plan.sink.offset =
      KR_APPLY(g, add, kr_graph_position(g, &s->first), offset_on_axis(g, s)).instruction;
  plan.axes = s->axes;
  KR_TRY(s->context->backend->arrays.sort ? sort_indices(s, &plan, scope) : KR_OK);
  kr_target target;
  return kr_graph_run(g, &plan, kr_target_at(array, &target));
}

static kr_status scatter(kr_sink_kind kind, const kr_array *values, const kr_array *indices,
                         int axis, kr_bounds bounds, const kr_array *array) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_operand_context common = {0};
  KR_TRY(kr_array_check_output(array, "the array"));
  KR_TRY(check_operands(array, indices, bounds, &common));
  KR_TRY(kr_array_check(values, "the values"));
  KR_TRY(kr_check_takes_values(array, values));
  kr_array changed = *array;
  KR_TRY(resolve_flat(&changed, &axis, &scope));
  KR_TRY(kr_operand_context_add(&common, &changed, "the array"));
  KR_TRY(kr_operand_context_add(&common, values, "the array of values"));
  selection s = {.context = common.context, .bounds = bounds};
  KR_TRY(start_selection(&changed, indices, axis, &s));
  KR_TRY(scatter_into(kind, *values, &s, &changed, &scope));
  if (changed.data == array->data) {
    return KR_OK;
  }
  const kr_array copy = kr_array_like(array, array->context, changed.data, array->dtype);
  return kr_copy(&copy, array);
}

kr_status kr_put(const kr_array *values, const kr_array *indices, int axis, kr_bounds bounds,
                 const kr_array *array) {
  return kr_prefix_error(__func__, scatter(KR_SCATTER, values, indices, axis, bounds, array));
}

kr_status kr_scatter_add(const kr_array *values, const kr_array *indices, int axis,
                         kr_bounds bounds, const kr_array *array) {
  return kr_prefix_error(__func__, scatter(KR_SCATTER_ADD, values, indices, axis, bounds, array));
}
