/* What the public factorisations share: their checks, their results and their temporaries. */
#ifndef KRAIT_LINALG_DENSE_FACTOR_CALL_H
#define KRAIT_LINALG_DENSE_FACTOR_CALL_H

#include "krait/factor.h"
#include "linalg/ufuncs/run.h"

enum { KR_MOST_RESULTS = 3 };

typedef struct kr_factor_call {
  kr_operand_context common;
  kr_scope temporaries;

  kr_dtype dtype;
  kr_shape batch;
  int64_t rows, cols;
  bool is_unit_size; /* A is already scaled, so no back end needs to scale it */

  int count;
  kr_array outputs[KR_MOST_RESULTS];

  /* For a `_new` form. The caller's output structs may be operands, so they are written last. */
  bool allocates;
  kr_buffer **owner;
  kr_scope results;
  kr_array *outs[KR_MOST_RESULTS];
} kr_factor_call;

/* Checks A. Call this first. */
kr_status kr_factor_start(kr_factor_call *call, const kr_array *a, bool is_square);

static inline kr_status kr_check_factor_size(kr_factor_size size) {
  KR_REQUIRE(size == KR_ECONOMY || size == KR_COMPLETE, "%d is not a kr_factor_size", (int)size);
  return KR_OK;
}

/* Checks B, and views it as a batch of matrices. Sets `*shape` to the shape of X. */
kr_status kr_factor_take_b(kr_factor_call *call, const kr_array *b, kr_array *matrices,
                           kr_shape *shape);

/* A's batch shape, followed by the first `ndim` of `first` and `second`. */
kr_shape kr_batch_of(const kr_factor_call *call, int ndim, int64_t first, int64_t second);

/* Checks the caller's array for a result or, in a `_new` form, allocates the result. */
kr_status kr_factor_output(kr_factor_call *call, const kr_array *given, const char *name,
                           kr_dtype dtype, kr_shape shape, kr_array *out);

/* The same for an optional result, for which `given` may be null. */
static inline kr_status kr_factor_optional_output(kr_factor_call *call, const kr_array *given,
                                                  const char *name, kr_dtype dtype, kr_shape shape,
                                                  kr_array *out) {
  return given ? kr_factor_output(call, given, name, dtype, shape, out) : KR_OK;
}

/* Hands over the results or, on failure, destroys them and prefixes the message with `caller`. */
kr_status kr_factor_finish(const char *caller, kr_factor_call *call, kr_status status);

/* The body of a public call. `work` uses `call`. */
#define KR_FACTOR_INTO(work) \
  kr_factor_call call = {0}; \
  return kr_factor_finish(__func__, &call, work)

#define KR_FACTOR_NEW(owner_, work)                             \
  kr_factor_call call = {.allocates = true, .owner = (owner_)}; \
  return kr_factor_finish(__func__, &call, work)

#endif
