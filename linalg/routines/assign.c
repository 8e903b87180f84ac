#include "linalg/routines/assign.h"

#include "linalg/array/views.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/promotion.h"
#include "linalg/ufuncs/run.h"

static kr_status assign_on_device(const kr_array *from, const kr_array *to) {
  KR_NEW_GRAPH(g);
  return kr_graph_store_in(g, kr_graph_load(g, from, "the source"), to);
}

kr_status kr_assign(const kr_array *from, const kr_array *to) {
  KR_REQUIRE(kr_broadcasts_to(from->ndim, from->shape, to->ndim, to->shape),
             "the source has shape %s, which does not broadcast to the target's %s",
             kr_format_shape(from).text, kr_format_shape(to).text);
  if (kr_is_host_scalar(from) || kr_is_local(from, kr_context_resolve(to->context))) {
    return assign_on_device(from, to);
  }
  if (from->dtype == to->dtype && kr_same_shape(from, to)) {
    return kr_copy(from, to);
  }
  KR_SCOPED_TEMPORARIES(scope);
  kr_array moved;
  KR_TRY(kr_scope_copy(&scope, to->context, from, &moved));
  KR_TRY(assign_on_device(&moved, to));
  return kr_context_synchronize(to->context);
}

kr_status kr_conjugate(const kr_array *from, const kr_array *to) {
  KR_NEW_GRAPH(g);
  return kr_graph_store_in(g, KR_APPLY(g, conjugate, kr_graph_load(g, from, NULL)), to);
}

kr_status kr_scale(const kr_array *array, double factor) {
  KR_NEW_GRAPH(g);
  return kr_graph_store_in(g, KR_APPLY(g, multiply, kr_graph_load(g, array, NULL), kr_real(factor)),
                           array);
}

kr_status kr_update(kr_op op, const kr_array *array, const kr_array *operand) {
  KR_NEW_GRAPH(g);
  const kr_value values[] = {kr_graph_load(g, array, NULL), kr_graph_load(g, operand, NULL)};
  return kr_graph_store_in(g, kr_graph_apply(g, op, values), array);
}

kr_status kr_check_takes_values(const kr_array *array, const kr_array *values) {
  KR_REQUIRE(kr_takes_result(array->dtype, values->dtype),
             "the values are %s %s, which the array, %s %s, takes only by an explicit cast",
             kr_dtype_name(values->dtype), kr_format_shape(values).text,
             kr_dtype_name(array->dtype), kr_format_shape(array).text);
  return KR_OK;
}

kr_status kr_scope_convert(kr_scope *scope, const kr_array *array, kr_context *context,
                           kr_dtype dtype, kr_array *out) {
  kr_array copy;
  KR_TRY(kr_scope_array(scope, context, dtype, array->ndim, array->shape, &copy));
  KR_TRY(kr_assign(array, &copy));
  *out = copy;
  return KR_OK;
}

kr_status kr_array_assign(const kr_array *from, const kr_array *to) {
  KR_TRY(kr_array_check(from, "kr_array_assign: the source"));
  KR_TRY(kr_array_check_output(to, "kr_array_assign: the target"));
  kr_array source = *from;
  while (source.ndim > to->ndim && source.shape[0] == 1) {
    kr_remove_axes(&source, 0, 1);
  }
  return kr_prefix_error(__func__, kr_assign(&source, to));
}

static kr_status convert(const kr_array *from, kr_context *context, kr_dtype dtype, kr_order order,
                         kr_target *target) {
  KR_TRY(kr_array_check(from, "the source"));
  KR_TRY(kr_target_allocate(target, context, dtype, from->ndim, from->shape, order));
  return kr_assign(from, target->array);
}

kr_status kr_array_convert(const kr_array *from, kr_context *context, kr_dtype dtype,
                           kr_order order, kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, convert(from, context, dtype, order, &target));
}
