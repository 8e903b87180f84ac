/* Arrays that Krait allocates, for the caller or for the length of one call. */
#ifndef KRAIT_LINALG_ARRAY_BUFFER_H
#define KRAIT_LINALG_ARRAY_BUFFER_H

#include "linalg/array/array.h"

/* kr_array_empty, without the name of the call in its message. */
kr_status kr_array_allocate(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                            kr_order order, kr_array *out, kr_buffer **owner);

/* Temporaries that are destroyed together. A zeroed scope is empty. */
typedef struct kr_scope {
  kr_buffer *latest;
} kr_scope;

/* Makes a variable call `destroy` on its own address at the end of the enclosing block. */
#define KR_SCOPED(destroy) __attribute__((cleanup(destroy)))

static inline void kr_scope_end(kr_scope *scope) {
  kr_buffer_destroy(scope->latest);
  scope->latest = NULL;
}

#define KR_SCOPED_TEMPORARIES(name) KR_SCOPED(kr_scope_end) kr_scope name = {0}

/* A temporary in C order, with undefined contents. */
kr_status kr_scope_array(kr_scope *scope, kr_context *context, kr_dtype dtype, int ndim,
                         const int64_t *shape, kr_array *out);

/* Scratch for a back end, with undefined contents. Even 0 bytes get an address. */
kr_status kr_scope_scratch(kr_scope *scope, kr_context *context, size_t bytes, void **out);

/* A contiguous copy on `context`. `out` may be `array`. */
kr_status kr_scope_copy(kr_scope *scope, kr_context *context, const kr_array *array, kr_array *out);

/* Replaces `*input` with a copy if writing to `output` could change it. */
kr_status kr_scope_detach(kr_scope *scope, const kr_array *output, kr_array *input);

#endif
