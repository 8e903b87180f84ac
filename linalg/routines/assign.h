/* Copies that broadcast and cast. */
#ifndef KRAIT_LINALG_ROUTINES_ASSIGN_H
#define KRAIT_LINALG_ROUTINES_ASSIGN_H

#include "linalg/array/buffer.h"

/* kr_array_assign, for arrays that have been checked. */
kr_status kr_assign(const kr_array *from, const kr_array *to);

/* to = conj(from), within one device. They may be the same. */
kr_status kr_conjugate(const kr_array *from, const kr_array *to);

/* array *= factor. */
kr_status kr_scale(const kr_array *array, double factor);

/* array = op(array, operand), with broadcasting. */
kr_status kr_update(kr_op op, const kr_array *array, const kr_array *operand);

/* Refuses values that do not cast to the array's dtype under NumPy's "same_kind" rule. */
kr_status kr_check_takes_values(const kr_array *array, const kr_array *values);

/* A contiguous copy with that context and dtype. `out` may be `array`. */
kr_status kr_scope_convert(kr_scope *scope, const kr_array *array, kr_context *context,
                           kr_dtype dtype, kr_array *out);

#endif
