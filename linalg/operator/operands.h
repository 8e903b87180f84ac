/* Checks of the arrays and operators that a caller passes along with an operator A. */
#ifndef KRAIT_LINALG_OPERATOR_OPERANDS_H
#define KRAIT_LINALG_OPERATOR_OPERANDS_H

#include "linalg/operator/operator.h"

/* Whether the array is a matrix of vectors of that length, and not one vector in another shape. */
static inline bool kr_has_columns(const kr_array *array, int64_t length) {
  return array->ndim == 2 && array->shape[0] == length && array->shape[1] != 1;
}

/* Checks that the array has A's precision, and `columns` columns of that length; -1 columns means a
   single vector of any shape. */
kr_status kr_check_vectors(const kr_operator *a, const kr_array *array, const char *name,
                           int64_t length, int64_t columns);

/* Checks that `m`, called `name` in messages, has A's precision and context. */
kr_status kr_check_compatible(const kr_operator *a, const kr_operator *m, const char *name);

/* A real array goes into the real parts of a complex vector. */
kr_status kr_copy_to_vector(const kr_array *array, kr_context *context, kr_space space,
                            void *vector);

#endif
