/* Where a result goes: into an array of the caller's, or into a new one. With it a call and its
   `_new` form share everything but two lines. */
#ifndef KRAIT_LINALG_UFUNCS_TARGET_H
#define KRAIT_LINALG_UFUNCS_TARGET_H

#include "linalg/array/buffer.h"

typedef struct kr_target {
  const kr_array *array; /* null until a new one is claimed */

  /* For a new one. The caller's `out` may be an operand, so it is written last. */
  kr_array *out;
  kr_buffer **owner;
  kr_scope *scope; /* owns it instead, if it is a temporary */
  kr_array made;
} kr_target;

/* Each checks the caller's arguments, and readies the target for kr_target_finish either way. */
kr_status kr_target_given(const kr_array *out, kr_target *target);
kr_status kr_target_new(kr_array *out, kr_buffer **owner, kr_target *target);

/* For an array that is known to be sound. */
static inline kr_target *kr_target_at(const kr_array *array, kr_target *target) {
  target->array = array;
  target->owner = NULL;
  return target;
}

/* For a new temporary. */
static inline kr_target *kr_target_in(kr_scope *scope, kr_target *target) {
  kr_target_at(NULL, target);
  target->scope = scope;
  return target;
}

/* For a target that is new. */
kr_status kr_target_allocate(kr_target *target, kr_context *context, kr_dtype dtype, int ndim,
                             const int64_t *shape, kr_order order);

/* Allocates the result on `context`, or checks that the given array can take it. */
kr_status kr_target_claim(kr_target *target, kr_context *context, kr_dtype dtype,
                          const kr_shape *shape);

/* Hands a new array over, or destroys it after a failure, for which it blames `caller`. */
kr_status kr_target_finish(const char *caller, kr_target *target, kr_status status);

/* The body of a public call with the parameters `out` and `owner`. `call` uses `target`. */
#define KR_RETURN_INTO(out, call) KR_RETURN_WITH_TARGET(kr_target_given(out, &target), call)
#define KR_RETURN_NEW(out, owner, call) \
  KR_RETURN_WITH_TARGET(kr_target_new(out, owner, &target), call)

#define KR_RETURN_WITH_TARGET(open, call) \
  kr_target target;                       \
  const kr_status opened = (open);        \
  return kr_target_finish(__func__, &target, opened == KR_OK ? (call) : opened)

#endif
