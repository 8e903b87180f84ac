#include "linalg/ufuncs/run.h"

#include "linalg/ufuncs/literals.h"

/* With fewer elements or steps, a reduction or scan is not parallelised over its steps. */
enum { SCRATCH_WORK = 1 << 14, SCRATCH_STEPS = 128 };

/* A caller's CPU context is preferred to the null context, for its thread count and memory pool. */
static kr_status add_context(kr_operand_context *common, kr_context *context, const char *name) {
  if (context == common->context) {
    return KR_OK;
  }
  if (common->context && !kr_same_queue(common->context, context)) {
    KR_REQUIRE(kr_same_device(common->context, context),
               "%s is on %s and %s is on %s; move one with kr_array_convert", common->name,
               common->context->name, name, context->name);
    return KR_FAIL(KR_INVALID_ARGUMENT,
                   "%s and %s have different contexts on %s, whose work is not in order",
                   common->name, name, context->name);
  }
  if (!common->context || common->context == kr_context_resolve(NULL)) {
    *common = (kr_operand_context){context, name};
  }
  return KR_OK;
}

kr_status kr_operand_context_add(kr_operand_context *common, const kr_array *array,
                                 const char *name) {
  return kr_is_host_scalar(array) ? KR_OK
                                  : add_context(common, kr_context_resolve(array->context), name);
}

static kr_status find_context(const kr_graph *graph, const kr_target *target, kr_context **out) {
  kr_operand_context common = {0};
  for (int k = KR_OUTPUT + 1; k < graph->count; k++) {
    const kr_operand *operand = &graph->operands[k];
    if (operand->is_read) {
      KR_TRY(add_context(&common, kr_context_resolve(operand->array->context),
                         operand->name ? operand->name : "an operand"));
    }
  }
  if (target->array) {
    KR_TRY(kr_operand_context_add(&common, target->array, "out"));
  }
  *out = kr_context_resolve(common.context);
  if (graph->program.call.function && !(*out)->backend->host_memory) {
    return KR_FAIL(KR_UNSUPPORTED, "a ufunc from a C function cannot run on %s; use an expression",
                   (*out)->name);
  }
  return KR_OK;
}

static bool reduces(const kr_plan *plan, int axis) {
  const bool removes_axes = plan->sink.kind == KR_REDUCE || plan->sink.kind == KR_FOLD;
  return removes_axes && axis < KR_MAX_NDIM && plan->axes >> axis & 1;
}

static void shape_result(const kr_plan *plan, const kr_shape *space, kr_shape *result) {
  if (plan->flattens) {
    *result = (kr_shape){1, {kr_shape_size(space)}};
    return;
  }
  result->ndim = 0;
  for (int axis = 0; axis < space->ndim; axis++) {
    const bool is_reduced = reduces(plan, axis);
    if (!is_reduced || plan->keepdims) {
      result->extents[result->ndim++] = is_reduced ? 1 : space->extents[axis];
    }
  }
}

/* The output's stride on each axis of the operands' shape. */
static void find_output_strides(const kr_plan *plan, const kr_shape *space, const kr_array *out,
                                int64_t *strides) {
  int own = out->ndim;
  int64_t flat = plan->flattens ? out->strides[0] : 0;
  for (int axis = space->ndim - 1; axis >= 0; axis--) {
    const bool is_reduced = reduces(plan, axis);
    own -= !is_reduced || plan->keepdims;
    if (plan->flattens) {
      strides[axis] = flat;
      flat *= space->extents[axis];
    } else {
      strides[axis] = is_reduced || plan->sink.offset != KR_NONE ? 0 : out->strides[own];
    }
  }
}

static bool needs_scratch(const kr_context *context, const kr_array_kernel *kernel) {
  const bool shares_steps = kernel->sink.kind == KR_REDUCE ||
                            (kernel->sink.associative && !context->backend->host_memory);
  return shares_steps && kernel->steps.count >= SCRATCH_STEPS &&
         kernel->lanes.count * kernel->steps.count >= SCRATCH_WORK;
}

static kr_status launch(kr_graph *graph, const kr_plan *plan, kr_context *context,
                        const kr_shape *space, const kr_array *out) {
  kr_array_kernel kernel;
  kernel.program = &graph->program;
  kernel.sink = plan->sink;
  kernel.sorted_indices = plan->sorted_indices;
  kernel.sorted_steps = plan->sorted_steps;
  kernel.scratch = NULL;
  kernel.arrays = graph->count;
  graph->operands[KR_OUTPUT].array = out;
  for (int k = 0; k < graph->count; k++) {
    kernel.data[k] = graph->operands[k].array->data;
    kernel.dtypes[k] = graph->operands[k].array->dtype;
  }
  int64_t output_strides[KR_MAX_NDIM];
  find_output_strides(plan, space, out, output_strides);
  kr_find_walks(graph, space, plan->axes, output_strides, &kernel);

  if (kernel.lanes.count == 0 || (kernel.steps.count == 0 && kernel.sink.kind != KR_REDUCE)) {
    return KR_OK;
  }
  if (!needs_scratch(context, &kernel)) {
    return KR_BACKEND(context, arrays.run_kernel, &kernel);
  }
  kr_block scratch;
  KR_TRY(kr_pool_take(context, KR_SCRATCH_BYTES, &scratch));
  kernel.scratch = scratch.data;
  const kr_status status = KR_BACKEND(context, arrays.run_kernel, &kernel);
  kr_pool_give(context, scratch);
  return status;
}

static bool can_write_directly(const kr_graph *graph, const kr_plan *plan, const kr_array *out) {
  for (int k = KR_OUTPUT + 1; k < graph->count && plan->sink.offset == KR_NONE; k++) {
    const kr_array *array = graph->operands[k].array;
    if (graph->operands[k].is_read && kr_may_overlap(array, out) &&
        !(plan->sink.kind == KR_MAP && kr_coincides(array, out))) {
      return false;
    }
  }
  return true;
}

/* A map's operands broadcast to the shape of its output. */
static void widen_to_output(const kr_plan *plan, const kr_array *out, kr_shape *space) {
  if (out && plan->sink.kind == KR_MAP && plan->sink.offset == KR_NONE &&
      kr_broadcasts_to(space->ndim, space->extents, out->ndim, out->shape)) {
    kr_broadcast_with(space, out->ndim, out->shape);
  }
}

kr_status kr_graph_run(kr_graph *graph, const kr_plan *plan, kr_target *target) {
  kr_shape space;
  KR_TRY(kr_graph_shape(graph, &space));
  widen_to_output(plan, target->array, &space);
  kr_context *context = NULL;
  KR_TRY(find_context(graph, target, &context));

  if (plan->sink.offset == KR_NONE) {
    kr_shape result;
    shape_result(plan, &space, &result);
    const kr_status status = kr_target_prepare(target, context, plan->dtype, &result);
    if (status != KR_OK) {
      kr_graph_fail(graph, status);
      return status;
    }
  }
  const kr_array *out = target->array;
  if (kr_is_local(out, context) && can_write_directly(graph, plan, out)) {
    return launch(graph, plan, context, &space, out);
  }

  KR_SCOPED_TEMPORARIES(scope);
  kr_array temporary;
  KR_TRY(kr_scope_array(&scope, context, out->dtype, out->ndim, out->shape, &temporary));
  KR_TRY(launch(graph, plan, context, &space, &temporary));
  return kr_copy(&temporary, out);
}

kr_status kr_graph_store(kr_graph *graph, kr_value value, kr_target *target) {
  const kr_dtype stored = target->array ? target->array->dtype : value.dtype;
  kr_plan plan = kr_plan_for(KR_MAP, kr_graph_cast(graph, value, stored));
  plan.dtype = value.dtype;
  if (value.instruction == KR_NONE && kr_is_integer(value.dtype) && kr_is_integer(stored)) {
    kr_check_literal_fits(graph, &value, stored);
    plan.dtype = stored;
  }
  return kr_graph_run(graph, &plan, target);
}

kr_status kr_graph_store_in(kr_graph *graph, kr_value value, const kr_array *out) {
  kr_target target;
  return kr_graph_store(graph, kr_graph_cast(graph, value, out->dtype), kr_target_at(out, &target));
}
