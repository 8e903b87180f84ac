/* Checks on arrays, and facts about their layout. */
#ifndef KRAIT_LINALG_ARRAY_ARRAY_H
#define KRAIT_LINALG_ARRAY_ARRAY_H

#include "kernels/ops/vector.h"
#include "kernels/runtime/context.h"
#include "krait/array.h"
#include "linalg/array/shape.h"

/* A kr_array is a plain struct that callers can fill in, so every public call checks those it gets.
   Messages start with `name`. An output must also not hold one element twice. */
kr_status kr_array_check(const kr_array *array, const char *name);
kr_status kr_array_check_output(const kr_array *array, const char *name);

/* The same, for a shape and strides with no memory. */
kr_status kr_array_check_layout(const kr_array *array, const char *name, bool is_output);

/* Refuses all but the four dtypes of linear algebra. */
kr_status kr_check_scalar_type(kr_dtype dtype, const char *name);

/* Refuses a struct whose reserve is in use, so that a later version can give it a meaning. */
kr_status kr_check_reserve(const int64_t *reserved, size_t bytes, const char *name);

/* A view of `data` in C order, with the shape of `like`. */
kr_array kr_array_like(const kr_array *like, kr_context *context, void *data, kr_dtype dtype);

/* A column of a 2-D array. A 1-D array is its own. */
kr_array kr_column_of(const kr_array *block, int64_t column);

/* Of the elements themselves, without any gaps between them. */
static inline int64_t kr_byte_count(const kr_array *array) {
  return kr_element_count(array) * kr_dtype_size(array->dtype);
}

/* Whether the elements are consecutive and in C order. */
bool kr_is_contiguous(const kr_array *array);

bool kr_same_shape(const kr_array *a, const kr_array *b);

/* False if the two are known to share no byte. */
bool kr_may_overlap(const kr_array *a, const kr_array *b);

/* Whether `array`, broadcast to `out`, has each of its elements where `out` has the same one. */
bool kr_coincides(const kr_array *array, const kr_array *out);

/* Whether work on `context` can use the array where it is, in order with all other work on it. */
bool kr_is_local(const kr_array *array, const kr_context *context);

/* One element of host memory, which goes with work on any device. */
static inline bool kr_is_host_scalar(const kr_array *array) {
  return array->ndim == 0 && kr_context_resolve(array->context)->backend->host_memory;
}

/* Checks the dtype, shape and order, and describes such an array with no memory. */
kr_status kr_array_describe(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                            kr_order order, kr_array *out);

/* kr_array_copy, for arrays that are known to be sound. */
kr_status kr_copy(const kr_array *from, const kr_array *to);

/* Sets an array to zero. It is contiguous, in C's order or in Fortran's. */
kr_status kr_clear(const kr_array *array);

/* Gives `array`'s elements contiguously on a resolved context: in place if they are so already, and
   otherwise in a copy. The caller destroys `*copy`, also after a failure. */
kr_status kr_array_stage(const kr_array *array, kr_context *context, kr_array *out,
                         kr_buffer **copy);

#endif
