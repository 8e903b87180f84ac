/* Handing a batch to a back end's LAPACK, which works in place on column-major matrices. */
#ifndef KRAIT_LINALG_DENSE_FACTOR_BATCH_H
#define KRAIT_LINALG_DENSE_FACTOR_BATCH_H

#include "linalg/dense_factor/call.h"

/* Views of the call's temporaries. */
typedef struct kr_factored {
  kr_array a, left, right, values; /* as in kr_factoring */
  bool right_is_adjoint;
  kr_array infos; /* LAPACK's, for each member; its data is null until they have been factored */
} kr_factored;

/* A temporary of that shape, each of whose matrices is column-major. */
kr_status kr_column_major(kr_factor_call *call, const kr_shape *shape, kr_array *out);

/* Factors a copy of `a`, which has the call's batch shape, and checks each `info`. For a solve,
   `out->left` must hold B; otherwise it gets `width` columns, of the identity if A is empty. */
kr_status kr_factor_batch(kr_factor_call *call, kr_factoring_kind kind, const kr_array *a,
                          int64_t width, kr_factored *out);

typedef enum kr_triangle { KR_LOWER, KR_UPPER, KR_LOWER_WITH_REAL_DIAGONAL } kr_triangle;

/* Copies a triangle of each matrix, with zeros for the rest. */
kr_status kr_copy_triangle(const kr_array *from, kr_triangle triangle, const kr_array *to);

/* Views of the call's temporaries. */
typedef struct kr_singular {
  kr_array u, s, vh;
} kr_singular;

kr_status kr_decompose(kr_factor_call *call, const kr_array *a, kr_factor_size size,
                       bool with_vectors, kr_singular *out);

#endif
