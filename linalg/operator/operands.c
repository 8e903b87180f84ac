#include "linalg/operator/operands.h"

#include <inttypes.h>

#include "linalg/array/array.h"
#include "linalg/operator/vector.h"

kr_status kr_check_vectors(const kr_operator *a, const kr_array *array, const char *name,
                           int64_t length, int64_t columns) {
  const kr_operator_info *info = &a->info;
  KR_REQUIRE(columns >= 0 || kr_element_count(array) == length,
             "%s has shape %s, but A is %" PRId64 "x%" PRId64 ", so it needs %" PRId64 " elements",
             name, kr_format_shape(array).text, info->rows, info->cols, length);
  KR_REQUIRE(columns < 0 || (kr_has_columns(array, length) && array->shape[1] == columns),
             "%s has shape %s, but A is %" PRId64 "x%" PRId64 " and there are %" PRId64
             " systems, so it needs shape (%" PRId64 ", %" PRId64 ")",
             name, kr_format_shape(array).text, info->rows, info->cols, columns, length, columns);
  KR_REQUIRE(
      kr_is_scalar_type(array->dtype) && kr_is_single(array->dtype) == kr_is_single(info->dtype),
      "%s is %s, but A is %s; they must have one precision", name, kr_dtype_name(array->dtype),
      kr_dtype_name(info->dtype));
  return KR_OK;
}

kr_status kr_check_compatible(const kr_operator *a, const kr_operator *m, const char *name) {
  KR_REQUIRE(kr_is_single(m->info.dtype) == kr_is_single(a->info.dtype), "%s is %s, but A is %s",
             name, kr_dtype_name(m->info.dtype), kr_dtype_name(a->info.dtype));
  KR_REQUIRE(kr_same_queue(m->context, a->context), "%s's context (on %s) is not A's (on %s)", name,
             m->context->name, a->context->name);
  KR_REQUIRE(!m->context->ranks || m->context == a->context, "%s's MPI context is not A's", name);
  return KR_OK;
}

kr_status kr_copy_to_vector(const kr_array *array, kr_context *context, kr_space space,
                            void *vector) {
  kr_array target = kr_array_like(array, context, vector, space.dtype);
  if (array->dtype != space.dtype) {
    KR_TRY(kr_vector_clear(context, space, vector));
    target.dtype = array->dtype;
  }
  return kr_copy(array, &target);
}
