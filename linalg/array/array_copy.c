/* Copies between any two arrays. A back end can make a strided copy within its device, and transfer
   contiguous bytes to and from the host; every other case goes through temporaries. */
#include "kernels/base/error.h"
#include "linalg/array/array.h"
#include "linalg/array/buffer.h"

static kr_status copy_within(kr_context *context, const kr_array *from, const kr_array *to) {
  if (kr_is_contiguous(from) && kr_is_contiguous(to)) {
    const int64_t count = kr_element_count(from);
    const kr_array flat_from = kr_array_vector(context, from->data, from->dtype, count);
    const kr_array flat_to = kr_array_vector(context, to->data, to->dtype, count);
    return KR_BACKEND(context, memory.copy, &flat_from, &flat_to);
  }
  return KR_BACKEND(context, memory.copy, from, to);
}

/* Copies in two steps, through a contiguous array on `context`. */
// NOLINTNEXTLINE(misc-no-recursion): each step is a simpler case, to a depth of at most four.
static kr_status copy_through(kr_context *context, const kr_array *from, const kr_array *to) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_array middle;
  KR_TRY(kr_scope_copy(&scope, context, from, &middle));
  return kr_copy(&middle, to);
}

// NOLINTNEXTLINE(misc-no-recursion)
kr_status kr_copy(const kr_array *from, const kr_array *to) {
  kr_context *source = kr_context_resolve(from->context);
  kr_context *target = kr_context_resolve(to->context);
  const size_t bytes = (size_t)kr_byte_count(from);
  if (bytes == 0) {
    return KR_OK;
  }
  if (kr_may_overlap(from, to)) {
    return copy_through(source, from, to);
  }
  if (kr_is_local(from, target)) {
    return copy_within(target, from, to);
  }
  if (kr_same_device(source, target)) {
    KR_TRY(kr_context_synchronize(source));
    KR_TRY(copy_within(target, from, to));
    return kr_context_synchronize(target);
  }

  if (!kr_is_contiguous(from)) {
    return copy_through(source, from, to);
  }
  if (!kr_is_contiguous(to)) {
    KR_TRY(copy_through(target, from, to));
    return kr_context_synchronize(target);
  }
  if (source->backend->host_memory) {
    return KR_BACKEND(target, memory.upload, from->data, bytes, to->data);
  }
  if (target->backend->host_memory) {
    return KR_BACKEND(source, memory.download, from->data, bytes, to->data);
  }
  return copy_through(NULL, from, to);
}

kr_status kr_array_copy(const kr_array *from, const kr_array *to) {
  KR_TRY(kr_array_check(from, "kr_array_copy: the source"));
  KR_TRY(kr_array_check_output(to, "kr_array_copy: the target"));
  KR_REQUIRE(from->dtype == to->dtype && kr_same_shape(from, to),
             "kr_array_copy: the source is %s %s and the target is %s %s; they must agree",
             kr_dtype_name(from->dtype), kr_format_shape(from).text, kr_dtype_name(to->dtype),
             kr_format_shape(to).text);
  return kr_copy(from, to);
}

kr_status kr_array_stage(const kr_array *array, kr_context *context, kr_array *out,
                         kr_buffer **copy) {
  *copy = NULL;
  if (kr_is_local(array, context) && kr_is_contiguous(array)) {
    *out = *array;
    return KR_OK;
  }
  KR_TRY(
      kr_array_allocate(context, array->dtype, array->ndim, array->shape, KR_C_ORDER, out, copy));
  return kr_copy(array, out);
}

kr_status kr_clear(const kr_array *array) {
  return KR_BACKEND(kr_context_resolve(array->context), memory.clear, array->data,
                    (size_t)kr_byte_count(array));
}
