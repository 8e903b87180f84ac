/* The proof that an expression is linear in x, from how each vertex depends on its arguments. */
#ifndef KRAIT_LINALG_EXPRESSION_LINEARITY_H
#define KRAIT_LINALG_EXPRESSION_LINEARITY_H

#include "linalg/ufuncs/tree.h"

typedef enum kr_dependence {
  KR_CONSTANT,
  KR_WRITTEN_ZERO, /* which is constant and linear at once */
  KR_LINEAR,
  KR_ANTILINEAR /* linear in conj(x), for a complex x */
} kr_dependence;

static inline bool kr_varies(kr_dependence dependence) {
  return dependence >= KR_LINEAR;
}

/* Sets the dependence of each vertex up to `root` on operand `x`. Unless the root is linear, it
   refuses the expression and points at the cause. */
kr_status kr_prove_linearity(const kr_tree *tree, int root, int x, kr_dependence *out);

#endif
