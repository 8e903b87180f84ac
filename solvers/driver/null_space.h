/* A null space, or another subspace that the caller has given, as orthonormal vectors on the
 * operator's device. */
#ifndef KRAIT_SOLVERS_DRIVER_NULL_SPACE_H
#define KRAIT_SOLVERS_DRIVER_NULL_SPACE_H

#include "linalg/operator/operator.h"

/* It starts zeroed, and is then empty. */
typedef struct kr_null_space {
  bool is_complex;
  kr_basis bases[2]; /* for real and for complex solves; a real one gets its second when needed */
} kr_null_space;

/* Null `vectors` empties the space. A failure leaves it unchanged. */
kr_status kr_null_space_set(kr_null_space *space, const kr_operator *a, const kr_array *vectors);
void kr_null_space_release(kr_context *context, kr_null_space *space);

/* `dtype` is complex if the space is. */
kr_status kr_null_space_basis(kr_context *context, kr_null_space *space, kr_dtype dtype,
                              kr_basis *out);

/* Takes the span of the basis out of b, and gives the norm of that part over ||b||. */
kr_status kr_project_b(kr_context *context, const kr_basis *basis, void *b, void *scratch,
                       double *removed);

#endif
