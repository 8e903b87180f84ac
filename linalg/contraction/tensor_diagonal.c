/* The diagonal of a tensor operator is its product with a vector of ones, once each label of x has
   been identified with the label that y has on the same axis. */
#include "linalg/contraction/tensor_operator.h"
#include "linalg/routines/assign.h"

static void rename_label(kr_labels *labels, int from, int to) {
  for (int k = 0; k < labels->count; k++) {
    labels->at[k] = labels->at[k] == from ? to : labels->at[k];
  }
}

/* `tensors` has the labels of the term's tensors. An axis of length 1 only broadcasts. */
static void identify_labels(const kr_shape *shape, kr_tensor_term *term, kr_labels *tensors) {
  for (int axis = 0; axis < shape->ndim; axis++) {
    const int from = term->x.at[axis];
    const int to = shape->extents[axis] == 1 ? from : term->y.at[axis];
    rename_label(&term->x, from, to);
    rename_label(&term->y, from, to);
    for (int k = 0; k < term->count; k++) {
      rename_label(&tensors[k], from, to);
    }
  }
}

kr_status kr_tensor_operator_diagonal(kr_operator *op, const kr_array *out) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_tensor_formula *f = NULL;
  KR_TRY(kr_scope_scratch(&scope, NULL, sizeof *f, (void **)&f));
  *f = *kr_formula_of(op);
  kr_labels *tensors = f->labels;
  for (kr_tensor_term *term = f->terms; term < f->terms + f->term_count; term++) {
    identify_labels(&f->x, term, tensors);
    tensors += term->count;
  }
  kr_array ones;
  KR_TRY(kr_scope_array(&scope, op->context, out->dtype, 1, out->shape, &ones));
  KR_TRY(kr_assign((kr_array[]){kr_array_scalar(&(double){1}, KR_F64)}, &ones));
  return kr_apply_formula(op->context, f, &ones, out);
}
