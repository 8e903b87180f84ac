/* A fast path for small calls, in which building a graph and an array kernel would dominate. */
#include "linalg/ufuncs/ufunc.h"

#include "linalg/ufuncs/functions.h"

enum { MOST_ELEMENTS = 4096 };

/* Whether `array` has the shape of `out`, and is contiguous and on the host. */
static bool is_alike(const kr_array *array, const kr_array *out) {
  bool alike =
      array->ndim == out->ndim && (!array->context || array->context->backend->host_memory);
  int64_t stride = kr_dtype_size(array->dtype);
  for (int axis = out->ndim - 1; alike && axis >= 0; axis--) {
    alike = array->shape[axis] == out->shape[axis] && array->strides[axis] == stride;
    stride *= array->shape[axis];
  }
  return alike;
}

static bool is_same_or_apart(const kr_array *array, const kr_array *out, int64_t count) {
  const intptr_t gap = (intptr_t)out->data - (intptr_t)array->data;
  return (gap == 0 && array->dtype == out->dtype) || gap >= count * kr_dtype_size(array->dtype) ||
         -gap >= count * kr_dtype_size(out->dtype);
}

bool kr_take_shortcut(kr_op op, const kr_array *const *operands, const kr_array *out) {
  const kr_dtype dtype = operands[0]->dtype;
  if (!out || out->dtype != kr_direct_result(op, dtype) || !is_alike(out, out)) {
    return false;
  }
  const int64_t count = kr_element_count(out);
  const void *arguments[3] = {0};
  for (int k = kr_arity(op) - 1; k >= 0; k--) {
    const kr_array *array = operands[k];
    if (array->dtype != dtype || !is_alike(array, out) || !is_same_or_apart(array, out, count)) {
      return false;
    }
    arguments[k] = array->data;
  }
  if (count > MOST_ELEMENTS) {
    return false;
  }
  KR_BACKEND(kr_context_resolve(out->context), arrays.apply_function, op, dtype, count, arguments,
             out->data);
  return true;
}
