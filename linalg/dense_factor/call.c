#include "linalg/dense_factor/call.h"

#include "linalg/array/views.h"

kr_status kr_factor_start(kr_factor_call *call, const kr_array *a, bool is_square) {
  KR_REQUIRE(call->owner || !call->allocates, "owner is null");
  KR_TRY(kr_array_check(a, "A"));
  KR_TRY(kr_check_scalar_type(a->dtype, "A"));
  KR_REQUIRE(a->ndim >= 2, "A has shape %s, which is too few axes for a matrix",
             kr_format_shape(a).text);
  call->dtype = a->dtype;
  call->batch = kr_shape_of(a);
  call->batch.ndim -= 2;
  call->rows = a->shape[a->ndim - 2];
  call->cols = a->shape[a->ndim - 1];
  KR_REQUIRE(!is_square || call->rows == call->cols, "A has shape %s, which is not square",
             kr_format_shape(a).text);
  return kr_operand_context_add(&call->common, a, "A");
}

kr_shape kr_batch_of(const kr_factor_call *call, int ndim, int64_t first, int64_t second) {
  kr_shape shape = call->batch;
  shape.extents[shape.ndim] = first;
  shape.extents[shape.ndim + 1] = second;
  shape.ndim += ndim;
  return shape;
}

kr_status kr_factor_take_b(kr_factor_call *call, const kr_array *b, kr_array *matrices,
                           kr_shape *shape) {
  KR_TRY(kr_array_check(b, "B"));
  KR_TRY(kr_operand_context_add(&call->common, b, "B"));
  KR_REQUIRE(b->dtype == call->dtype, "A is %s and B is %s; they must agree",
             kr_dtype_name(call->dtype), kr_dtype_name(b->dtype));
  *matrices = *b;
  KR_TRY(b->ndim == 1 ? kr_insert_axes(matrices, 1, 1, NULL) : KR_OK);
  const int batch_ndim = matrices->ndim - 2;
  const kr_shape a = kr_batch_of(call, 2, call->rows, call->cols);
  *shape = call->batch;
  KR_REQUIRE(
      batch_ndim >= 0 && b->shape[batch_ndim] == call->rows &&
          kr_broadcast_with(shape, batch_ndim, b->shape),
      "A has shape %s and B has shape %s; their rows must agree, and their batches broadcast",
      kr_format_extents(a.ndim, a.extents).text, kr_format_shape(b).text);
  shape->extents[shape->ndim++] = call->cols;
  if (b->ndim > 1) {
    shape->extents[shape->ndim++] = b->shape[b->ndim - 1];
  }
  return KR_OK;
}

kr_status kr_factor_output(kr_factor_call *call, const kr_array *given, const char *name,
                           kr_dtype dtype, kr_shape shape, kr_array *out) {
  KR_REQUIRE(given, "%s is null", name);
  if (call->allocates) {
    kr_target target;
    KR_TRY(kr_target_prepare(kr_target_in(&call->results, &target), call->common.context, dtype,
                             &shape));
    call->outs[call->count] = (kr_array *)given;
    *out = call->outputs[call->count++] = *target.array;
    return KR_OK;
  }
  KR_TRY(kr_array_check_output(given, name));
  KR_REQUIRE(given->dtype == dtype && kr_has_shape(given, &shape),
             "%s is %s %s, but the result is %s %s", name, kr_dtype_name(given->dtype),
             kr_format_shape(given).text, kr_dtype_name(dtype),
             kr_format_extents(shape.ndim, shape.extents).text);
  for (int k = 0; k < call->count; k++) {
    KR_REQUIRE(!kr_may_overlap(&call->outputs[k], given), "%s overlaps another output", name);
  }
  *out = call->outputs[call->count++] = *given;
  return kr_operand_context_add(&call->common, given, name);
}

kr_status kr_factor_finish(const char *caller, kr_factor_call *call, kr_status status) {
  kr_scope_end(&call->temporaries);
  if (status != KR_OK) {
    kr_scope_end(&call->results);
  }
  for (int k = 0; status == KR_OK && call->allocates && k < call->count; k++) {
    *call->outs[k] = call->outputs[k];
  }
  if (call->owner) {
    *call->owner = call->results.latest;
  }
  return kr_prefix_error(caller, status);
}
