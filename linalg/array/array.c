#include "linalg/array/array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/error.h"

_Static_assert(sizeof(void *) != 8 || sizeof(kr_array) == 320,
               "kr_array's size is part of the ABI");

static kr_status check_shape(const kr_array *array, const char *name) {
  KR_REQUIRE(kr_dtype_size(array->dtype) > 0, "%s has dtype %d, which is not a kr_dtype", name,
             (int)array->dtype);
  return kr_check_extents(array->ndim, array->shape, kr_dtype_size(array->dtype), name);
}

static kr_status check_layout(const kr_array *array, const char *name, const kr_context *context) {
  const bool halved = context->backend->host_memory && kr_is_complex(array->dtype);
  const int64_t alignment = kr_dtype_size(array->dtype) / (halved ? 2 : 1);
  const int64_t limit = KR_MAX_BYTES / KR_MAX_NDIM;
  uintptr_t low_bits = (uintptr_t)array->data;
  for (int axis = 0; axis < array->ndim; axis++) {
    if (array->shape[axis] > 1) {
      int64_t span = 0;
      KR_REQUIRE(!__builtin_mul_overflow(array->strides[axis], array->shape[axis], &span) &&
                     span <= limit && span >= -limit,
                 "%s has a stride of %" PRId64 " bytes, with which its span overflows", name,
                 array->strides[axis]);
      low_bits |= (uintptr_t)array->strides[axis];
    }
  }
  KR_REQUIRE((low_bits & (uintptr_t)(alignment - 1)) == 0,
             "%s is %s, so its address and strides must be multiples of %" PRId64 " bytes", name,
             kr_dtype_name(array->dtype), alignment);
  return KR_OK;
}

kr_status kr_check_scalar_type(kr_dtype dtype, const char *name) {
  KR_REQUIRE(kr_is_scalar_type(dtype), "%s is %s, not float32, float64, complex64 or complex128",
             name, kr_dtype_name(dtype));
  return KR_OK;
}

kr_status kr_check_reserved_fields(const int64_t *reserved, size_t bytes, const char *name) {
  int64_t bits = 0;
  for (size_t k = 0; k < bytes / sizeof *reserved; k++) {
    bits |= reserved[k];
  }
  KR_REQUIRE(bits == 0, "%s has a reserved field that is not zero; initialise the whole struct",
             name);
  return KR_OK;
}

kr_status kr_array_check(const kr_array *array, const char *name) {
  KR_REQUIRE(array, "%s is null", name);
  KR_TRY(kr_check_reserved_fields(array->reserved, sizeof array->reserved, name));
  KR_TRY(check_shape(array, name));
  if (kr_element_count(array) == 0) {
    return KR_OK;
  }
  kr_context *context = kr_context_resolve(array->context);
  KR_REQUIRE(array->data, "%s has shape %s but null data", name, kr_format_shape(array).text);
  KR_TRY(check_layout(array, name, context));
  return kr_prefix_error(name, KR_BACKEND(context, memory.check_address, array->data));
}

/* No two elements overlap if each stride is at least the span of the axes with shorter strides. */
static kr_status check_distinct(const kr_array *array, const char *name) {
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

kr_status kr_array_check_output(const kr_array *array, const char *name) {
  KR_TRY(kr_array_check(array, name));
  return check_distinct(array, name);
}

kr_status kr_array_check_layout(const kr_array *array, const char *name, bool is_output) {
  KR_TRY(check_shape(array, name));
  KR_TRY(kr_element_count(array) > 0 ? check_layout(array, name, kr_context_resolve(array->context))
                                     : KR_OK);
  return is_output ? check_distinct(array, name) : KR_OK;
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

kr_array kr_column_of(const kr_array *block, int64_t column) {
  if (block->ndim == 1) {
    return *block;
  }
  kr_array vector = kr_array_vector(block->context, block->data, block->dtype, block->shape[0]);
  vector.data = block->data ? (char *)block->data + column * block->strides[1] : NULL;
  vector.strides[0] = block->strides[0];
  return vector;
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

/* The range of addresses. If `period` is not 0, it ignores axes whose stride is a multiple. */
static span span_of(const kr_array *array, int64_t period) {
  span bytes = {(intptr_t)array->data, (intptr_t)array->data + kr_dtype_size(array->dtype)};
  for (int axis = 0; axis < array->ndim; axis++) {
    const bool counts =
        array->shape[axis] > 1 && (period == 0 || array->strides[axis] % period != 0);
    const int64_t reach = counts ? (array->shape[axis] - 1) * array->strides[axis] : 0;
    bytes.begin += kr_min(reach, 0);
    bytes.end += kr_max(reach, 0);
  }
  return bytes;
}

/* Whether the arrays' addresses are disjoint modulo `period`, as for two blocks of columns. */
static bool interleave(const kr_array *a, const kr_array *b, int64_t period) {
  const span first = span_of(a, period);
  const span second = span_of(b, period);
  const int64_t gap = ((second.begin - first.begin) % period + period) % period;
  return gap >= first.end - first.begin && gap + (second.end - second.begin) <= period;
}

bool kr_coincides(const kr_array *array, const kr_array *out) {
  bool same = array->data == out->data && kr_dtype_size(array->dtype) == kr_dtype_size(out->dtype);
  for (int axis = 0; same && axis < out->ndim; axis++) {
    same = kr_broadcast_stride(array, out->ndim, axis) == kr_broadcast_stride(out, out->ndim, axis);
  }
  return same;
}

/* Devices are not compared: the host and the GPUs share one address space. */
bool kr_may_overlap(const kr_array *a, const kr_array *b) {
  if (kr_element_count(a) == 0 || kr_element_count(b) == 0) {
    return false;
  }
  const span first = span_of(a, 0);
  const span second = span_of(b, 0);
  bool may = first.begin < second.end && second.begin < first.end;
  for (int axis = 0; may && axis < a->ndim; axis++) {
    may =
        a->shape[axis] == 1 || a->strides[axis] == 0 || !interleave(a, b, llabs(a->strides[axis]));
  }
  return may;
}

bool kr_is_local(const kr_array *array, const kr_context *context) {
  return kr_same_queue(kr_context_resolve(array->context), context);
}

kr_status kr_array_describe(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                            kr_order order, kr_array *out) {
  KR_REQUIRE(shape || ndim <= 0, "the shape is null");
  KR_TRY(kr_check_order(order));
  kr_array array = {.context = context, .dtype = dtype, .ndim = ndim};
  for (int axis = 0; axis < ndim && axis < KR_MAX_NDIM; axis++) {
    array.shape[axis] = shape[axis];
  }
  KR_TRY(check_shape(&array, "the array"));
  int64_t stride = kr_dtype_size(dtype);
  for (int k = 0; k < ndim; k++) {
    const int axis = order == KR_C_ORDER ? ndim - 1 - k : k;
    array.strides[axis] = stride;
    stride *= kr_max(array.shape[axis], 1);
  }
  *out = array;
  return KR_OK;
}

static kr_status wrap(kr_context *context, void *data, kr_dtype dtype, int ndim,
                      const int64_t *shape, const int64_t *byte_strides, kr_order order,
                      kr_array *out) {
  KR_REQUIRE(out, "out is null");
  kr_array array;
  KR_TRY(kr_array_describe(context, dtype, ndim, shape, order, &array));
  array.data = data;
  for (int axis = 0; byte_strides && axis < ndim; axis++) {
    array.strides[axis] = byte_strides[axis];
  }
  KR_TRY(kr_array_check(&array, "the array"));
  *out = array;
  return KR_OK;
}

kr_status kr_array_wrap(kr_context *context, void *data, kr_dtype dtype, int ndim,
                        const int64_t *shape, const int64_t *byte_strides, kr_array *out) {
  return kr_prefix_error(__func__,
                         wrap(context, data, dtype, ndim, shape, byte_strides, KR_C_ORDER, out));
}

kr_status kr_array_wrap_fortran(kr_context *context, void *data, kr_dtype dtype, int ndim,
                                const int64_t *shape, kr_array *out) {
  return kr_prefix_error(__func__,
                         wrap(context, data, dtype, ndim, shape, NULL, KR_FORTRAN_ORDER, out));
}

kr_array kr_array_scalar(void *data, kr_dtype dtype) {
  return (kr_array){.data = data, .dtype = dtype};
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

int64_t kr_array_size(const kr_array *array) {
  return array && check_shape(array, "kr_array_size: the array") == KR_OK ? kr_element_count(array)
                                                                          : -1;
}
