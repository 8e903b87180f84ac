#include "kernels/runtime/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/base/error.h"

/* What the widest element, and the GPU's vector loads, need. */
enum { ALIGNMENT = 16 };

/* At least one byte, so that a null pointer always means failure. */
static kr_status count_bytes(int64_t count, size_t size, size_t *bytes) {
  if (__builtin_mul_overflow(count, size, bytes) || *bytes > PTRDIFF_MAX / 2) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "%" PRId64 " elements of %zu bytes cannot fit in memory",
                   count, size);
  }
  *bytes = *bytes > 0 ? *bytes : 1;
  return KR_OK;
}

static kr_status out_of_host_memory(size_t bytes) {
  return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host: %zu more bytes were needed", bytes);
}

kr_status kr_host_allocate(int64_t count, size_t size, void **out) {
  size_t bytes = 0;
  KR_TRY(count_bytes(count, size, &bytes));
  *out = calloc(bytes, 1);
  return *out ? KR_OK : out_of_host_memory(bytes);
}

kr_status kr_host_resize(int64_t count, size_t size, void **data) {
  size_t bytes = 0;
  KR_TRY(count_bytes(count, size, &bytes));
  void *resized = realloc(*data, bytes);
  if (!resized) {
    return out_of_host_memory(bytes);
  }
  *data = resized;
  return KR_OK;
}

static kr_status allocate_from_caller(kr_context *context, size_t bytes, void **out) {
  void *data = context->allocate(context->allocator_user, bytes, context->device.stream);
  if (!data) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on %s: the allocator refused %zu bytes",
                   context->name, bytes);
  }
  if ((uintptr_t)data % ALIGNMENT != 0) {
    context->release(context->allocator_user, data, context->device.stream);
    return KR_FAIL(KR_INVALID_ARGUMENT, "the allocator's memory is not aligned to %d bytes",
                   ALIGNMENT);
  }
  *out = data;
  return KR_OK;
}

static kr_status allocate_bytes(kr_context *context, size_t bytes, void **out) {
  return context->allocate ? allocate_from_caller(context, bytes, out)
                           : KR_BACKEND(context, memory.allocate, bytes, out);
}

kr_status kr_allocate(kr_context *context, int64_t count, size_t size, void **out) {
  size_t bytes = 0;
  KR_TRY(count_bytes(count, size, &bytes));
  kr_status status = allocate_bytes(context, bytes, out);
  if (status == KR_OUT_OF_MEMORY && context->pool.count > 0) {
    kr_context_trim(context);
    status = allocate_bytes(context, bytes, out);
  }
  context->allocations += status == KR_OK;
  return status;
}

void kr_release(kr_context *context, void *data) {
  if (!data) {
    return;
  }
  if (context->release) {
    /* If this fails the device is lost, and nothing runs on it any more. */
    (void)kr_context_synchronize(context);
    context->release(context->allocator_user, data, context->device.stream);
  } else {
    KR_BACKEND(context, memory.release, data);
  }
  context->allocations--;
}

kr_status kr_allocate_copy(kr_context *context, const void *host, int64_t count, size_t size,
                           void **out) {
  KR_TRY(kr_allocate(context, count, size, out));
  return count > 0 ? KR_BACKEND(context, memory.upload, host, (size_t)count * size, *out) : KR_OK;
}
