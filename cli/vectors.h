/* The vectors of a solve, on the host. */
#ifndef KRAIT_CLI_VECTORS_H
#define KRAIT_CLI_VECTORS_H

#include <complex.h>
#include <stdbool.h>

#include "cli/failure.h"

/* Contiguous. It starts zeroed, and is destroyed by its `owner`. */
typedef struct vector {
  kr_array array;
  kr_buffer *owner;
} vector;

bool is_complex(kr_dtype dtype);
kr_dtype complex_like(kr_dtype dtype);

/* Element k of a contiguous floating-point array on the host. */
double complex element(const kr_array *array, int64_t k);

kr_status vector_create(kr_context *context, kr_dtype dtype, int64_t length, vector *out);

/* Reads a single column or row of `length` elements, which `role` names in messages. */
kr_status vector_read(const char *path, const char *options, const char *role, int64_t length,
                      vector *out);

/* Makes a real vector complex. */
kr_status vector_make_complex(vector *v);

/* b = (A - shift I) x* for x*_i = 1 + sin(i^2), i from 1: a solution that is known, and not
   smooth. */
kr_status vector_from_known_solution(kr_context *context, kr_operator *a, double complex shift,
                                     vector *b);

/* ||x - x*|| / ||x*|| */
double known_solution_error(const vector *x);

#endif
