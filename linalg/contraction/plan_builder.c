#include "linalg/contraction/plan_builder.h"

#include <stdlib.h>

#include "linalg/ufuncs/promotion.h"

void kr_builder_start(kr_plan_builder *builder) {
  builder->common = (kr_operand_context){0};
  builder->arrays = builder->addresses = (kr_list){0};
  builder->schedule = (kr_schedule){0};
  kr_network_start(&builder->network);
}

void kr_builder_destroy(kr_plan_builder *builder) {
  free(builder->arrays.items);
  free(builder->addresses.items);
  kr_network_destroy(&builder->network);
  kr_schedule_destroy(&builder->schedule);
}

kr_status kr_builder_check(kr_plan_builder *builder, const kr_array *operand, const char *name) {
  KR_TRY(kr_array_check(operand, name));
  return kr_operand_context_add(&builder->common, operand, name);
}

kr_status kr_builder_check_one(kr_plan_builder *builder, const kr_array *operands, int index,
                               const char *word) {
  const kr_name name = kr_name_of(word, index);
  const kr_status status = kr_builder_check(builder, &operands[index], name.text);
  if (builder->common.name == name.text) {
    builder->context_name = name;
    builder->common.name = builder->context_name.text;
  }
  return status;
}

static kr_status add_slot(kr_plan_builder *builder, const kr_array *array) {
  KR_TRY(kr_list_append(&builder->addresses, &array->data, 1, sizeof array->data));
  return kr_list_append(&builder->arrays, array, 1, sizeof *array);
}

kr_status kr_builder_add(kr_plan_builder *builder, const kr_array *operand, const kr_labels *labels,
                         bool conjugate) {
  KR_TRY(kr_network_add(&builder->network, operand, labels, (int)builder->arrays.count, conjugate));
  return add_slot(builder, operand);
}

kr_status kr_builder_output(kr_plan_builder *builder, const kr_shape *shape, kr_target *target) {
  const kr_array *operands = builder->arrays.items;
  const kr_array *out = target->array;
  kr_dtype_set dtypes = ~(kr_dtype_set)0;
  for (int k = 0; k < builder->arrays.count; k++) {
    dtypes &= kr_safe_casts(operands[k].dtype);
    KR_REQUIRE(!out || dtypes & KR_SET_OF(out->dtype),
               "operand %d is %s %s and out is %s %s, which cannot hold it; convert one with "
               "kr_array_convert",
               k + kr_origin(), kr_dtype_name(operands[k].dtype),
               kr_format_shape(&operands[k]).text, kr_dtype_name(out->dtype),
               kr_format_shape(out).text);
  }
  KR_TRY(out ? kr_operand_context_add(&builder->common, out, "out") : KR_OK);
  return kr_target_prepare(target, builder->common.context, kr_least_of(dtypes), shape);
}

kr_status kr_builder_set_result(kr_plan_builder *builder, const kr_array *result,
                                const kr_labels *labels) {
  kr_network *network = &builder->network;
  const kr_array *operands = builder->arrays.items;
  for (int k = 0; k < builder->arrays.count; k++) {
    network->is_overlapped |= kr_may_overlap(&operands[k], result);
  }
  network->result = kr_tensor_of(result, labels, (int)builder->arrays.count, network->extents);
  builder->schedule.context = kr_context_resolve(builder->common.context);
  return add_slot(builder, result);
}

kr_status kr_builder_plan(kr_plan_builder *builder, const kr_array *result,
                          const kr_labels *labels) {
  KR_TRY(kr_builder_set_result(builder, result, labels));
  return kr_network_plan(&builder->network, &builder->schedule);
}

kr_status kr_builder_run(kr_plan_builder *builder, kr_status status) {
  if (status == KR_OK) {
    status = kr_schedule_run_once(&builder->schedule, builder->addresses.items);
  }
  kr_builder_destroy(builder);
  return status;
}
