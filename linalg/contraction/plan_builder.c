#include "linalg/contraction/plan_builder.h"

#include <stdlib.h>

#include "linalg/ufuncs/promotion.h"

void kr_draft_start(kr_draft *draft) {
  draft->venue = (kr_venue){0};
  draft->arrays = draft->addresses = (kr_list){0};
  draft->schedule = (kr_schedule){0};
  kr_network_start(&draft->network);
}

void kr_draft_destroy(kr_draft *draft) {
  free(draft->arrays.items);
  free(draft->addresses.items);
  kr_network_destroy(&draft->network);
  kr_schedule_destroy(&draft->schedule);
}

kr_status kr_draft_check(kr_draft *draft, const kr_array *operand, const char *name) {
  KR_TRY(kr_array_check(operand, name));
  return kr_venue_add(&draft->venue, operand, name);
}

kr_status kr_draft_check_one(kr_draft *draft, const kr_array *operands, int index,
                             const char *word) {
  const kr_name name = kr_name_of(word, index);
  const kr_status status = kr_draft_check(draft, &operands[index], name.text);
  if (draft->venue.name == name.text) {
    draft->venue_name = name;
    draft->venue.name = draft->venue_name.text;
  }
  return status;
}

static kr_status add_slot(kr_draft *draft, const kr_array *array) {
  KR_TRY(kr_list_append(&draft->addresses, &array->data, 1, sizeof array->data));
  return kr_list_append(&draft->arrays, array, 1, sizeof *array);
}

kr_status kr_draft_add(kr_draft *draft, const kr_array *operand, const kr_labels *labels,
                       bool conjugate) {
  KR_TRY(kr_network_add(&draft->network, operand, labels, (int)draft->arrays.count, conjugate));
  return add_slot(draft, operand);
}

kr_status kr_draft_claim(kr_draft *draft, const kr_shape *shape, kr_target *target) {
  const kr_array *operands = draft->arrays.items;
  const kr_array *out = target->array;
  kr_dtype_set dtypes = ~(kr_dtype_set)0;
  for (int k = 0; k < draft->arrays.count; k++) {
    dtypes &= kr_safe_casts(operands[k].dtype);
    KR_REQUIRE(!out || dtypes & KR_SET_OF(out->dtype),
               "operand %d is %s %s and out is %s %s, which cannot hold it; convert one with "
               "kr_array_convert",
               k, kr_dtype_name(operands[k].dtype), kr_format_shape(&operands[k]).text,
               kr_dtype_name(out->dtype), kr_format_shape(out).text);
  }
  KR_TRY(out ? kr_venue_add(&draft->venue, out, "out") : KR_OK);
  return kr_target_claim(target, draft->venue.context, kr_least_of(dtypes), shape);
}

kr_status kr_draft_set_result(kr_draft *draft, const kr_array *result, const kr_labels *labels) {
  kr_network *network = &draft->network;
  const kr_array *operands = draft->arrays.items;
  for (int k = 0; k < draft->arrays.count; k++) {
    network->is_overlapped |= kr_may_overlap(&operands[k], result);
  }
  network->result = kr_tensor_of(result, labels, (int)draft->arrays.count, network->extents);
  draft->schedule.context = kr_context_resolve(draft->venue.context);
  return add_slot(draft, result);
}

kr_status kr_draft_plan(kr_draft *draft, const kr_array *result, const kr_labels *labels) {
  KR_TRY(kr_draft_set_result(draft, result, labels));
  return kr_network_plan(&draft->network, &draft->schedule);
}

kr_status kr_draft_run(kr_draft *draft, kr_status status) {
  if (status == KR_OK) {
    status = kr_schedule_run_once(&draft->schedule, draft->addresses.items);
  }
  kr_draft_destroy(draft);
  return status;
}
