/* The destination of a result: a caller's array, or a new array. This lets a public call and its
   `_new` form share one implementation. */
#ifndef KRAIT_LINALG_UFUNCS_TARGET_H
#define KRAIT_LINALG_UFUNCS_TARGET_H

#include "linalg/array/buffer.h"

typedef struct kr_target {
  const kr_array *array; /* null until a new array is allocated */

  /* For a new array. The caller's `out` may also be an operand, so it is written last. */
  kr_array *out;
  kr_buffer **owner;
  kr_scope *scope; /* the owner of a temporary, in place of `owner` */
  kr_array made;
} kr_target;

/* Each checks the caller's arguments. kr_target_finish is valid afterwards, even on failure. */
kr_status kr_target_given(const kr_array *out, kr_target *target);
kr_status kr_target_new(kr_array *out, kr_buffer **owner, kr_target *target);

/* Targets an array that has been checked. */
static inline kr_target *kr_target_at(const kr_array *array, kr_target *target) {
  target->array = array;
  target->owner = NULL;
  return target;
}

/* Targets a new temporary. */
static inline kr_target *kr_target_in(kr_scope *scope, kr_target *target) {
  kr_target_at(NULL, target);
  target->scope = scope;
  return target;
}

/* Allocates the array of a target that has none yet. */
kr_status kr_target_allocate(kr_target *target, kr_context *context, kr_dtype dtype, int ndim,
                             const int64_t *shape, kr_order order);

/* Allocates the result on `context`, or checks that the given array can take it. */
kr_status kr_target_prepare(kr_target *target, kr_context *context, kr_dtype dtype,
                            const kr_shape *shape);

/* Hands over a new array or, on failure, destroys it and prefixes the message with `caller`. */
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
