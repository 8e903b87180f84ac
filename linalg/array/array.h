/* Checks on arrays, and facts about their layout. */
#ifndef KRAIT_LINALG_ARRAY_ARRAY_H
#define KRAIT_LINALG_ARRAY_ARRAY_H

#include "kernels/ops/vector.h"
#include "kernels/runtime/context.h"
#include "krait/array.h"
#include "linalg/array/shape.h"

/* Callers can fill in a kr_array themselves, so every public call checks its arrays. Messages start
   with `name`. The elements of an output must also not overlap each other. */
kr_status kr_array_check(const kr_array *array, const char *name);
kr_status kr_array_check_output(const kr_array *array, const char *name);

/* The same checks for a shape and strides alone, with no data. */
kr_status kr_array_check_layout(const kr_array *array, const char *name, bool is_output);

/* Refuses all but the four dtypes of linear algebra. */
kr_status kr_check_scalar_type(kr_dtype dtype, const char *name);

/* Refuses nonzero reserved fields, so that a later version can give them a meaning. */
kr_status kr_check_reserved_fields(const int64_t *reserved, size_t bytes, const char *name);

/* A view of `data` in C order, with the shape of `like`. */
kr_array kr_array_like(const kr_array *like, kr_context *context, void *data, kr_dtype dtype);

/* A column of a 2-D array, or the array itself if it is 1-D. */
kr_array kr_column_of(const kr_array *block, int64_t column);

/* Excludes any gaps between the elements. */
static inline int64_t kr_byte_count(const kr_array *array) {
  return kr_element_count(array) * kr_dtype_size(array->dtype);
}

/* Whether the elements are consecutive and in C order. */
bool kr_is_contiguous(const kr_array *array);

bool kr_same_shape(const kr_array *a, const kr_array *b);

/* False if the two are known to share no byte. */
bool kr_may_overlap(const kr_array *a, const kr_array *b);

/* Whether each element of `array`, broadcast to `out`, has the address of that of `out`. */
bool kr_coincides(const kr_array *array, const kr_array *out);

/* Whether the array shares the device and stream of `context`, which can then use it in place. */
bool kr_is_local(const kr_array *array, const kr_context *context);

/* A 0-D array in host memory, which is a valid operand on any device. */
static inline bool kr_is_host_scalar(const kr_array *array) {
  return array->ndim == 0 && kr_context_resolve(array->context)->backend->host_memory;
}

/* Checks the dtype, shape and order, and describes such an array with no memory. */
kr_status kr_array_describe(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                            kr_order order, kr_array *out);

/* kr_array_copy, for arrays that have been checked. */
kr_status kr_copy(const kr_array *from, const kr_array *to);

/* Zeroes an array, which must be contiguous in C or Fortran order. */
kr_status kr_clear(const kr_array *array);

/* Gives a contiguous view of `array` on a resolved context, making a copy only if necessary. The
   caller destroys `*copy`, also after a failure. */
kr_status kr_array_stage(const kr_array *array, kr_context *context, kr_array *out,
                         kr_buffer **copy);

#endif
