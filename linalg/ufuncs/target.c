#include "linalg/ufuncs/target.h"

#include "linalg/ufuncs/promotion.h"

kr_status kr_target_given(const kr_array *out, kr_target *target) {
  kr_target_at(out, target);
  return kr_array_check_output(out, "out");
}

kr_status kr_target_new(kr_array *out, kr_buffer **owner, kr_target *target) {
  target->array = NULL;
  target->out = out;
  target->owner = owner;
  KR_REQUIRE(owner, "owner is null");
  *owner = NULL;
  KR_REQUIRE(out, "out is null");
  return KR_OK;
}

kr_status kr_target_allocate(kr_target *target, kr_context *context, kr_dtype dtype, int ndim,
                             const int64_t *shape, kr_order order) {
  /* Callers see the default context as null. */
  context = context == kr_context_resolve(NULL) ? NULL : context;
  KR_TRY(target->owner
             ? kr_array_allocate(context, dtype, ndim, shape, order, &target->made, target->owner)
             : kr_scope_array(target->scope, context, dtype, ndim, shape, &target->made));
  target->array = &target->made;
  return KR_OK;
}

kr_status kr_target_prepare(kr_target *target, kr_context *context, kr_dtype dtype,
                            const kr_shape *shape) {
  const kr_array *given = target->array;
  if (!given) {
    return kr_target_allocate(target, context, dtype, shape->ndim, shape->extents, KR_C_ORDER);
  }
  KR_REQUIRE(kr_has_shape(given, shape), "the result has shape %s, but out has shape %s",
             kr_format_extents(shape->ndim, shape->extents).text, kr_format_shape(given).text);
  KR_REQUIRE(kr_takes_result(given->dtype, dtype),
             "the result is %s, but out is %s %s, which takes that only by an explicit cast",
             kr_dtype_name(dtype), kr_dtype_name(given->dtype), kr_format_shape(given).text);
  return KR_OK;
}

kr_status kr_target_finish(const char *caller, kr_target *target, kr_status status) {
  if (target->owner && status == KR_OK) {
    *target->out = target->made;
  } else if (target->owner) {
    kr_buffer_destroy(*target->owner);
    *target->owner = NULL;
  }
  return kr_prefix_error(caller, status);
}
