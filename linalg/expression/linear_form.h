/* A linear expression, multiplied out into the terms of kernels/ops/linear_terms.h.

   A sum along a short axis is multiplied out too. Any other reduction of x stays a stage of its
   own, whose result later terms read in place of x. So a projector has two terms, and not n^2. */
#ifndef KRAIT_LINALG_EXPRESSION_LINEAR_FORM_H
#define KRAIT_LINALG_EXPRESSION_LINEAR_FORM_H

#include "linalg/expression/coefficients.h"

/* The index of the stage that gives y. */
enum { KR_TOP_STAGE = KR_MAX_REDUCTIONS + 1 };

typedef struct kr_stage_term {
  kr_linear_term term;
  int reads; /* a stage's result, in C order; or KR_NONE, for x */
  bool conjugates_source;
} kr_stage_term;

typedef struct kr_linear_stage {
  bool is_read;
  kr_shape space;
  int64_t size;     /* of its result */
  kr_affine result; /* the element to which each position adds */
  bool accumulates;
  int axis; /* along which it does; or KR_FLAT */
  kr_list terms;
} kr_linear_stage;

typedef struct kr_linear_form {
  kr_array x, y;  /* with no memory */
  double epsilon; /* of the least precise step */
  kr_coefficients coefficients;
  kr_linear_stage stages[KR_TOP_STAGE + 1];
} kr_linear_form;

/* Proves that the vertex `root` is linear in operand `x`, and multiplies it out. x and y lie in
   `order`. `out` starts zeroed, borrows the operands, and needs ending after a failure too. */
kr_status kr_find_linear_form(kr_tree *tree, int root, int x, kr_order order, kr_linear_form *out);
void kr_linear_form_end(kr_linear_form *form);

static inline const kr_stage_term *kr_terms_of(const kr_linear_stage *stage) {
  return stage->terms.items;
}

/* x = A^H y for contiguous vectors, with an array kernel for each term. With `of_magnitudes`, each
   term's coefficient is replaced by its magnitude. */
kr_status kr_linear_form_adjoint(const kr_linear_form *form, bool of_magnitudes, const kr_array *y,
                                 const kr_array *x);

#endif
