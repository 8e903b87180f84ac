/* The product with an operator or its adjoint, on contiguous vectors. The vectors may be complex
   for a real operator. */
#ifndef KRAIT_LINALG_OPERATOR_MATVEC_H
#define KRAIT_LINALG_OPERATOR_MATVEC_H

#include "linalg/operator/operator.h"

typedef struct kr_matvec {
  kr_operator *op;
  kr_operator_fn apply; /* the operator's, or its adjoint */
  kr_dtype dtype;       /* of the vectors */
  kr_context *context;  /* the caller's, whose next all-reduce reports any failure */
  void *scratch;        /* of kr_matvec_scratch_bytes */
} kr_matvec;

/* `op` may be null if the result is never applied. */
static inline kr_matvec kr_matvec_of(kr_operator *op, kr_dtype dtype) {
  return (kr_matvec){op, op ? op->type->apply : NULL, dtype, kr_context_of(op), NULL};
}

/* Gives KR_UNSUPPORTED, with the reason, if `op` has no adjoint. `*out` is valid until `op`
   changes. */
kr_status kr_adjoint_of(kr_operator *op, kr_dtype dtype, kr_matvec *out);

/* Whether it applies the operator's `apply_adjoint`. */
static inline bool kr_is_adjoint(const kr_matvec *matvec) {
  return matvec->apply != matvec->op->type->apply;
}

/* The matrix, if a fused kernel can apply it to these vectors; or null. */
static inline const kr_matrix *kr_matrix_of(const kr_matvec *matvec) {
  return matvec->op->info.dtype == matvec->dtype && !kr_is_adjoint(matvec) ? matvec->op->matrix
                                                                           : NULL;
}

/* Whether it applies to `width` columns in one call, rather than one by one. */
bool kr_matvec_takes_blocks(const kr_matvec *matvec, int64_t width);

/* Enough for the adjoint too. */
int64_t kr_matvec_scratch_bytes(const kr_operator *op, kr_dtype dtype, int64_t width);

/* x and y are in C order, with a vector in each of `width` columns. */
kr_status kr_matvec_apply_block(const kr_matvec *matvec, int64_t width, const void *x, void *y);

static inline kr_status kr_matvec_apply(const kr_matvec *matvec, const void *x, void *y) {
  return kr_matvec_apply_block(matvec, 1, x, y);
}

#endif
