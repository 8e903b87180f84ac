/* A prepared product: a plan that is kept for reuse, with its workspace. */
#include <stdlib.h>

#include "linalg/contraction/plan_builder.h"

struct kr_prepared {
  kr_plan_builder builder; /* it retains its schedule's context */
  kr_block workspace;
};

void kr_prepared_destroy(kr_prepared *prepared) {
  if (prepared) {
    kr_context *context = prepared->builder.schedule.context;
    kr_pool_give(context, prepared->workspace);
    kr_builder_destroy(&prepared->builder);
    kr_context_destroy(context);
    free(prepared);
  }
}

static kr_status allocate_and_warm_up(kr_prepared *prepared) {
  const kr_schedule *schedule = &prepared->builder.schedule;
  if (schedule->workspace_bytes > 0) {
    KR_TRY(kr_pool_take(schedule->context, schedule->workspace_bytes, &prepared->workspace));
  }
  return kr_schedule_warm_up(schedule);
}

kr_status kr_builder_keep(kr_plan_builder *builder, kr_status status, kr_prepared **out) {
  kr_prepared *prepared = NULL;
  if (out) {
    *out = NULL;
    status = status == KR_OK ? kr_host_allocate(1, sizeof *prepared, (void **)&prepared) : status;
  }
  if (!prepared) {
    kr_builder_destroy(builder);
    return out ? status : KR_FAIL(KR_INVALID_ARGUMENT, "out is null");
  }
  prepared->builder = *builder;
  kr_context_retain(builder->schedule.context);
  status = allocate_and_warm_up(prepared);
  if (status != KR_OK) {
    kr_prepared_destroy(prepared);
    return status;
  }
  *out = prepared;
  return KR_OK;
}

kr_status kr_prepared_run(kr_prepared *prepared) {
  KR_REQUIRE(prepared, "kr_prepared_run: the product is null");
  const kr_plan_builder *builder = &prepared->builder;
  return kr_prefix_error(__func__, kr_schedule_run(&builder->schedule, builder->addresses.items,
                                                   prepared->workspace.data));
}

/* The old array's context may have been destroyed, so this compares with the schedule's context. */
static kr_status check_replacement(const kr_plan_builder *builder, int slot, const kr_array *array,
                                   const char *name) {
  const kr_array *old = (const kr_array *)builder->arrays.items + slot;
  KR_TRY(kr_array_check(array, name));
  bool same = array->dtype == old->dtype && kr_same_shape(array, old);
  for (int axis = 0; same && axis < old->ndim && kr_element_count(old) > 0; axis++) {
    same = old->shape[axis] == 1 || array->strides[axis] == old->strides[axis];
  }
  KR_REQUIRE(same, "%s is %s %s with strides %s, but it was prepared as %s %s with strides %s",
             name, kr_dtype_name(array->dtype), kr_format_shape(array).text,
             kr_format_extents(array->ndim, array->strides).text, kr_dtype_name(old->dtype),
             kr_format_shape(old).text, kr_format_extents(old->ndim, old->strides).text);

  const kr_network *network = &builder->network;
  const kr_tensor *tensor = slot + 1 < builder->arrays.count
                                ? (const kr_tensor *)network->tensors.items + slot
                                : &network->result;
  kr_context *home =
      tensor->place.is_host_scalar ? kr_context_resolve(NULL) : builder->schedule.context;
  KR_REQUIRE(kr_is_local(array, home),
             "%s is on %s, and not in the context on %s that it was prepared in", name,
             kr_context_device(array->context), home->name);
  return KR_OK;
}

static kr_status bind(kr_plan_builder *builder, int count, const kr_array *operands,
                      const kr_array *result) {
  KR_REQUIRE(count == builder->arrays.count - 1,
             "there are %d operands, but it was prepared with %d", count,
             (int)builder->arrays.count - 1);
  KR_REQUIRE(operands || count == 0, "the operands are null");
  KR_TRY(check_replacement(builder, count, result, "the result"));
  for (int k = 0; k < count; k++) {
    KR_TRY(check_replacement(builder, k, &operands[k], kr_name_of("operand", k).text));
    KR_REQUIRE(builder->network.is_overlapped || !kr_may_overlap(&operands[k], result),
               "operand %d overlaps the result, for which it was not prepared", k + kr_origin());
  }
  void **addresses = builder->addresses.items;
  for (int k = 0; k <= count; k++) {
    addresses[k] = k < count ? operands[k].data : result->data;
  }
  return KR_OK;
}

kr_status kr_prepared_bind(kr_prepared *prepared, int count, const kr_array *operands,
                           const kr_array *result) {
  KR_REQUIRE(prepared, "kr_prepared_bind: the product is null");
  return kr_prefix_error(__func__, bind(&prepared->builder, count, operands, result));
}

kr_status kr_prepared_describe(const kr_prepared *prepared, kr_prepared_info *out) {
  KR_REQUIRE(prepared && out, "kr_prepared_describe: %s is null", prepared ? "out" : "the product");
  const kr_plan_builder *builder = &prepared->builder;
  *out = (kr_prepared_info){
      .order = builder->network.order,
      .contractions = builder->network.order ? (int32_t)builder->arrays.count - 2 : 0,
      .multiply_adds = builder->network.multiply_adds,
      .workspace_bytes = builder->schedule.workspace_bytes};
  const kr_step *steps = builder->schedule.steps.items;
  for (int64_t k = 0; k < builder->schedule.steps.count; k++) {
    const kr_contraction *c = &steps[k].contraction;
    out->gemms += steps[k].kind == KR_STEP_GEMM;
    out->copies += c->is_unary && c->axes[KR_SUMS].count == 0;
  }
  return KR_OK;
}
