#include "linalg/array/buffer.h"

#include <stdlib.h>

#include "kernels/runtime/memory.h"

struct kr_buffer {
  kr_context *context;
  kr_block block;
  kr_buffer *earlier; /* the previous buffer of the scope, destroyed along with this buffer */
};

kr_status kr_array_allocate(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                            kr_order order, kr_array *out, kr_buffer **owner) {
  KR_REQUIRE(owner, "owner is null");
  *owner = NULL;
  KR_REQUIRE(out, "out is null");
  kr_array array;
  KR_TRY(kr_array_describe(context, dtype, ndim, shape, order, &array));

  kr_buffer *buffer = NULL;
  KR_TRY(kr_host_allocate(1, sizeof *buffer, (void **)&buffer));
  buffer->context = kr_context_retain(context);
  const kr_status status = kr_pool_take(buffer->context, kr_byte_count(&array), &buffer->block);
  if (status != KR_OK) {
    kr_buffer_destroy(buffer);
    return status;
  }
  array.data = buffer->block.data;
  *out = array;
  *owner = buffer;
  return KR_OK;
}

kr_status kr_array_empty(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                         kr_order order, kr_array *out, kr_buffer **owner) {
  return kr_prefix_error(__func__,
                         kr_array_allocate(context, dtype, ndim, shape, order, out, owner));
}

void kr_buffer_destroy(kr_buffer *buffer) {
  while (buffer) {
    kr_buffer *earlier = buffer->earlier;
    kr_pool_give(buffer->context, buffer->block);
    kr_context_destroy(buffer->context);
    free(buffer);
    buffer = earlier;
  }
}

kr_status kr_scope_array(kr_scope *scope, kr_context *context, kr_dtype dtype, int ndim,
                         const int64_t *shape, kr_array *out) {
  kr_buffer *buffer = NULL;
  KR_TRY(kr_array_allocate(context, dtype, ndim, shape, KR_C_ORDER, out, &buffer));
  buffer->earlier = scope->latest;
  scope->latest = buffer;
  return KR_OK;
}

kr_status kr_scope_scratch(kr_scope *scope, kr_context *context, size_t bytes, void **out) {
  kr_array scratch;
  KR_TRY(kr_scope_array(scope, context, KR_U8, 1, &(int64_t){(int64_t)bytes}, &scratch));
  *out = scratch.data;
  return KR_OK;
}

kr_status kr_scope_copy(kr_scope *scope, kr_context *context, const kr_array *array,
                        kr_array *out) {
  kr_array copy;
  KR_TRY(kr_scope_array(scope, context, array->dtype, array->ndim, array->shape, &copy));
  KR_TRY(kr_copy(array, &copy));
  *out = copy;
  return KR_OK;
}

kr_status kr_scope_detach(kr_scope *scope, const kr_array *output, kr_array *input) {
  return kr_may_overlap(input, output) ? kr_scope_copy(scope, input->context, input, input) : KR_OK;
}
