/* The vectors of a solve, on the host. */
#ifndef KRAIT_CLI_VECTORS_H
#define KRAIT_CLI_VECTORS_H

#include <complex.h>
#include <stdbool.h>

#include "cli/input.h"

/* One vector, or one in each column, in C order. It starts zeroed; destroy `owner` to free it. */
typedef struct vector {
  kr_array array;
  kr_buffer *owner;
} vector;

bool is_complex(kr_dtype dtype);
kr_dtype complex_like(kr_dtype dtype);

/* Element k of a contiguous floating-point array on the host. */
double complex element(const kr_array *array, int64_t k);

/* Likewise, of 32-bit or 64-bit integers. */
static inline int64_t index_at(const kr_array *indices, int64_t k) {
  return indices->dtype == KR_I32 ? ((const int32_t *)indices->data)[k]
                                  : ((const int64_t *)indices->data)[k];
}

kr_status vector_create(kr_context *context, kr_dtype dtype, int64_t length, int64_t columns,
                        vector *out);

static inline int64_t columns_of(const vector *v) {
  return v->array.ndim == 2 ? v->array.shape[1] : 1;
}

static inline const kr_array *array_or_null(const vector *v) {
  return v->owner ? &v->array : NULL;
}

/* Reads columns of `length` elements, or a single row. `role` names the vector in messages. A null
   path reads nothing. */
kr_status vector_read(const char *path, const reading *how, const char *role, extent length,
                      vector *out);
kr_status vector_from_file(kr_file *file, const char *path, const char *role, extent length,
                           vector *out);

kr_status vector_make_complex(vector *v);

/* b = (A - shift I) x* for x*_i = 1 + sin(i^2), i from 1: a solution that is known, and not
   smooth. */
kr_status vector_from_known_solution(kr_context *context, kr_operator *a, double complex shift,
                                     extent cols, vector *b);

/* ||x - x*|| / ||x*|| */
kr_status known_solution_error(const vector *x, extent cols, double *out);

#endif
