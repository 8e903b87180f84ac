/* Membership, through a hash set of the elements' bits in the widest dtype of their common kind. */
#include "krait/select.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/promotion.h"
#include "linalg/ufuncs/run.h"

/* Adding 0 turns -0.0 into +0.0, so that equal numbers have equal bits. */
static kr_status make_keys(const kr_array *array, kr_context *context, kr_dtype dtype,
                           kr_scope *scope, kr_array *keys) {
  KR_TRY(kr_scope_array(scope, context, dtype, array->ndim, array->shape, keys));
  KR_NEW_GRAPH(g);
  const kr_value wide = kr_graph_cast(g, kr_graph_load(g, array, NULL), dtype);
  return kr_graph_store_in(g, KR_APPLY(g, add, wide, kr_integer(0)), keys);
}

static kr_status find_members(kr_context *context, const kr_array *keys, const kr_array *members,
                              kr_scope *scope, kr_array *found) {
  enum { FEWEST_KEYS = 32 };
  kr_set set = {.words = kr_reals_per_entry(members->dtype),
                .count = kr_element_count(members),
                .keys = members->data};
  set.bits = 2 + ilogb((double)kr_max(set.count, FEWEST_KEYS)); /* under half full */
  kr_array slots;
  KR_TRY(kr_scope_array(scope, context, KR_U64, 1, &(int64_t){(int64_t)1 << set.bits}, &slots));
  KR_TRY(kr_clear(&slots));
  set.slots = slots.data;
  KR_TRY(kr_scope_array(scope, context, KR_BOOL, keys->ndim, keys->shape, found));
  return KR_BACKEND(context, arrays.find_members, &set, keys->data, kr_element_count(keys),
                    found->data);
}

static kr_status isin(const kr_array *array, const kr_array *set, kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  KR_TRY(kr_array_check(array, "the array"));
  KR_TRY(kr_array_check(set, "the set"));
  kr_operand_context common = {0};
  KR_TRY(kr_operand_context_add(&common, array, "the array"));
  KR_TRY(kr_operand_context_add(&common, set, "the set"));
  KR_TRY(target->array ? kr_operand_context_add(&common, target->array, "out") : KR_OK);
  kr_context *context = kr_context_resolve(common.context);
  const kr_shape shape = kr_shape_of(array);
  KR_TRY(kr_target_prepare(target, context, KR_BOOL, &shape));

  const kr_dtype promoted = kr_promote(array->dtype, set->dtype);
  const bool are_whole = !kr_is_inexact(array->dtype) && !kr_is_inexact(set->dtype);
  const kr_dtype dtype = are_whole ? KR_I64 : kr_widest_of_kind(promoted);
  kr_array keys;
  kr_array members;
  kr_array found;
  KR_TRY(make_keys(array, context, dtype, &scope, &keys));
  KR_TRY(make_keys(set, context, dtype, &scope, &members));
  KR_TRY(find_members(context, &keys, &members, &scope, &found));

  /* Equal bits do not mean equal numbers for NaNs, or for a negative integer and a large uint64. */
  KR_NEW_GRAPH(g);
  kr_value result = kr_graph_load(g, &found, "the array");
  if (kr_is_inexact(promoted)) {
    const kr_value key = kr_graph_load(g, &keys, NULL);
    result = KR_APPLY(
        g, logical_and, result,
        are_whole ? KR_APPLY(g, greater_equal, key, kr_integer(0)) : KR_APPLY(g, equal, key, key));
  }
  return kr_graph_store(g, result, target);
}

kr_status kr_isin(const kr_array *array, const kr_array *set, const kr_array *out) {
  KR_RETURN_INTO(out, isin(array, set, &target));
}

kr_status kr_isin_new(const kr_array *array, const kr_array *set, kr_array *out,
                      kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, isin(array, set, &target));
}
