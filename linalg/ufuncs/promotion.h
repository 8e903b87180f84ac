/* NumPy 2's rules for dtypes. */
#ifndef KRAIT_LINALG_UFUNCS_PROMOTION_H
#define KRAIT_LINALG_UFUNCS_PROMOTION_H

#include "kernels/base/dtype.h"

/* A bit for each dtype. */
typedef uint32_t kr_dtype_set;

#define KR_SET_OF(dtype) ((kr_dtype_set)1 << (dtype))
#define KR_SET_FROM(first, last) (2 * KR_SET_OF(last) - KR_SET_OF(first))

/* The dtypes to which NumPy casts `dtype` safely. */
kr_dtype_set kr_safe_casts(kr_dtype dtype);

/* The first of a set in NumPy's order, which is by kind and then by size; 0 if the set is empty. */
kr_dtype kr_least_of(kr_dtype_set set);

static inline kr_dtype kr_promote(kr_dtype a, kr_dtype b) {
  return kr_least_of(kr_safe_casts(a) & kr_safe_casts(b));
}

/* NumPy's "same_kind": whether an output of dtype `to` takes a result of dtype `from`. */
bool kr_takes_result(kr_dtype to, kr_dtype from);

/* Whether an integer dtype holds a number, which is a uint64 if `is_unsigned`. */
bool kr_holds_integer(kr_dtype dtype, int64_t value, bool is_unsigned);

#endif
