#include "linalg/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/error.h"
#include "kernels/memory.h"

_Static_assert(sizeof(void *) != 8 || sizeof(kr_array) == 320,
               "kr_array's size is part of the ABI");

/* Leaves headroom, so that sums of offsets cannot overflow either. */
static const int64_t max_bytes = INT64_MAX / 4;

struct kr_buffer {
  kr_context *context;
  void *data;
};

kr_shape_text kr_format_shape(const kr_array *array) {
  kr_shape_text shape = {"("};
  size_t used = 1;
  for (int axis = 0; axis < array->ndim; axis++) {
    used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%" PRId64,
                             axis > 0 ? ", " : "", array->shape[axis]);
  }
  snprintf(shape.text + used, sizeof shape.text - used, ")");
  return shape;
}

static kr_status check_shape(const kr_array *array, const char *name) {
  KR_REQUIRE(kr_dtype_size(array->dtype) > 0, "%s has dtype %d, which is not a kr_dtype", name,
             (int)array->dtype);
  KR_REQUIRE(array->ndim >= 0 && array->ndim <= KR_MAX_NDIM,
             "%s has %d dimensions; 0 to %d are possible", name, array->ndim, KR_MAX_NDIM);
  int64_t bytes = kr_dtype_size(array->dtype);
  for (int axis = 0; axis < array->ndim; axis++) {
    KR_REQUIRE(array->shape[axis] >= 0, "%s has shape %s, with a negative extent", name,
               kr_format_shape(array).text);
    KR_REQUIRE(
        !__builtin_mul_overflow(bytes, kr_max(array->shape[axis], 1), &bytes) && bytes <= max_bytes,
        "%s has shape %s, whose size overflows", name, kr_format_shape(array).text);
  }
  return KR_OK;
}

static kr_status check_layout(const kr_array *array, const char *name, const kr_context *context) {
  const bool halved = context->backend->host_memory && kr_is_complex(array->dtype);
  const int64_t alignment = kr_dtype_size(array->dtype) / (halved ? 2 : 1);
  uintptr_t low_bits = (uintptr_t)array->data;
  for (int axis = 0; axis < array->ndim; axis++) {
    if (array->shape[axis] > 1) {
      const int64_t limit = max_bytes / KR_MAX_NDIM / array->shape[axis];
      KR_REQUIRE(array->strides[axis] <= limit && array->strides[axis] >= -limit,
                 "%s has a stride of %" PRId64 " bytes, with which its span overflows", name,
                 array->strides[axis]);
      low_bits |= (uintptr_t)array->strides[axis];
    }
  }
  KR_REQUIRE(low_bits % (uintptr_t)alignment == 0,
             "%s is %s, so its address and strides must be multiples of %" PRId64 " bytes", name,
             kr_dtype_name(array->dtype), alignment);
  return KR_OK;
}

kr_status kr_check_reserve(const int64_t *reserved, size_t bytes, const char *name) {
  for (size_t k = 0; k < bytes / sizeof *reserved; k++) {
    KR_REQUIRE(reserved[k] == 0,
               "%s has a reserved field that is not zero; initialise the whole struct", name);
  }
  return KR_OK;
}

kr_status kr_array_check(const kr_array *array, const char *name) {
  KR_REQUIRE(array, "%s is null", name);
  KR_TRY(kr_check_reserve(array->reserved, sizeof array->reserved, name));
  KR_TRY(check_shape(array, name));
  if (kr_element_count(array) == 0) {
    return KR_OK;
  }
  kr_context *context = kr_context_resolve(array->context);
  KR_REQUIRE(array->data, "%s has shape %s but null data", name, kr_format_shape(array).text);
  KR_TRY(check_layout(array, name, context));
  return kr_blame(name, KR_RUN(context, check_address, array->data));
}

/* Each axis must step over all that the axes with shorter strides cover. */
kr_status kr_array_check_output(const kr_array *array, const char *name) {
  KR_TRY(kr_array_check(array, name));
  if (kr_element_count(array) == 0) {
    return KR_OK;
  }
  for (int axis = 0; axis < array->ndim; axis++) {
    if (array->shape[axis] == 1) {
      continue;
    }
    const int64_t stride = llabs(array->strides[axis]);
    int64_t covered = kr_dtype_size(array->dtype);
    for (int other = 0; other < array->ndim; other++) {
      if (other != axis && array->shape[other] > 1 && llabs(array->strides[other]) <= stride) {
        covered += (array->shape[other] - 1) * llabs(array->strides[other]);
      }
    }
    KR_REQUIRE(stride >= covered,
               "%s is an output, but its elements overlap: axis %d has a stride of %" PRId64
               " bytes",
               name, axis, array->strides[axis]);
  }
  return KR_OK;
}

kr_array kr_array_like(const kr_array *like, kr_context *context, void *data, kr_dtype dtype) {
  kr_array array = {.data = data, .context = context, .dtype = dtype, .ndim = like->ndim};
  int64_t stride = kr_dtype_size(dtype);
  for (int axis = like->ndim - 1; axis >= 0; axis--) {
    array.shape[axis] = like->shape[axis];
    array.strides[axis] = stride;
    stride *= kr_max(like->shape[axis], 1);
  }
  return array;
}

bool kr_is_contiguous(const kr_array *array) {
  int64_t stride = kr_dtype_size(array->dtype);
  for (int axis = array->ndim - 1; axis >= 0; axis--) {
    if (array->shape[axis] > 1 && array->strides[axis] != stride) {
      return false;
    }
    stride *= array->shape[axis];
  }
  return true;
}

bool kr_same_shape(const kr_array *a, const kr_array *b) {
  return a->ndim == b->ndim && memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof *a->shape) == 0;
}

typedef struct span {
  intptr_t begin, end;
} span;

static span span_of(const kr_array *array) {
  span bytes = {(intptr_t)array->data, (intptr_t)array->data + kr_dtype_size(array->dtype)};
  for (int axis = 0; axis < array->ndim; axis++) {
    const int64_t reach = (array->shape[axis] - 1) * array->strides[axis];
    bytes.begin += kr_min(reach, 0);
    bytes.end += kr_max(reach, 0);
  }
  return bytes;
}

/* Devices are not compared: the host and the GPUs share one address space. */
bool kr_may_overlap(const kr_array *a, const kr_array *b) {
  if (kr_element_count(a) == 0 || kr_element_count(b) == 0) {
    return false;
  }
  const span first = span_of(a);
  const span second = span_of(b);
  return first.begin < second.end && second.begin < first.end;
}

bool kr_is_local(const kr_array *array, const kr_context *context) {
  return kr_same_queue(kr_context_resolve(array->context), context);
}

static kr_status describe(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                          kr_array *out) {
  KR_REQUIRE(shape || ndim <= 0, "the shape is null");
  kr_array array = {.dtype = dtype, .ndim = ndim};
  for (int axis = 0; axis < ndim && axis < KR_MAX_NDIM; axis++) {
    array.shape[axis] = shape[axis];
  }
  KR_TRY(check_shape(&array, "the array"));
  *out = kr_array_like(&array, context, NULL, dtype);
  return KR_OK;
}

kr_status kr_array_wrap(kr_context *context, void *data, kr_dtype dtype, int ndim,
                        const int64_t *shape, const int64_t *byte_strides, kr_array *out) {
  KR_REQUIRE(out, "kr_array_wrap: out is null");
  kr_array array;
  KR_TRY(kr_blame(__func__, describe(context, dtype, ndim, shape, &array)));
  array.data = data;
  for (int axis = 0; byte_strides && axis < ndim; axis++) {
    array.strides[axis] = byte_strides[axis];
  }
  KR_TRY(kr_blame(__func__, kr_array_check(&array, "the array")));
  *out = array;
  return KR_OK;
}

kr_array kr_array_vector(kr_context *context, void *data, kr_dtype dtype, int64_t length) {
  return (kr_array){.data = data,
                    .context = context,
                    .dtype = dtype,
                    .ndim = 1,
                    .shape = {length},
                    .strides = {kr_dtype_size(dtype)}};
}

void *kr_array_data(const kr_array *array) {
  return array ? array->data : NULL;
}

kr_status kr_array_empty(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                         kr_array *out, kr_buffer **owner) {
  KR_REQUIRE(out && owner, "kr_array_empty: an output is null");
  *owner = NULL;
  kr_array array;
  KR_TRY(kr_blame(__func__, describe(context, dtype, ndim, shape, &array)));

  kr_buffer *buffer = NULL;
  KR_TRY(kr_host_allocate(1, sizeof *buffer, (void **)&buffer));
  buffer->context = kr_context_retain(context);
  const kr_status status = kr_allocate(buffer->context, kr_element_count(&array),
                                       (size_t)kr_dtype_size(dtype), &buffer->data);
  if (status != KR_OK) {
    kr_buffer_destroy(buffer);
    return status;
  }
  array.data = buffer->data;
  *out = array;
  *owner = buffer;
  return KR_OK;
}

void kr_buffer_destroy(kr_buffer *buffer) {
  if (buffer) {
    kr_release(buffer->context, buffer->data);
    kr_context_destroy(buffer->context);
    free(buffer);
  }
}
