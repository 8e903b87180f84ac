/* An operator that is a sum of networks, each of which has x as one tensor and y as its result. */
#ifndef KRAIT_LINALG_CONTRACTION_TENSOR_OPERATOR_H
#define KRAIT_LINALG_CONTRACTION_TENSOR_OPERATOR_H

#include "krait/dense.h"
#include "linalg/array/buffer.h"
#include "linalg/contraction/tensor.h"
#include "linalg/operator/operator.h"

/* x and y reserve one axis, and the last label, for the columns of a block of vectors. */
enum { KR_MOST_VECTOR_AXES = KR_MAX_NDIM - 1, KR_MOST_TENSORS = KR_MAX_OPERANDS - 1 };

/* One term of the sum: the contraction of x with the operator's next `count` tensors. */
typedef struct kr_tensor_term {
  int count;
  kr_labels x, y;
} kr_tensor_term;

typedef struct kr_tensor_formula {
  kr_shape x, y;
  int count, term_count;
  kr_array tensors[KR_MOST_TENSORS]; /* checked, and of one dtype */
  kr_labels labels[KR_MOST_TENSORS];
  kr_tensor_term terms[KR_MOST_VECTOR_AXES];
} kr_tensor_formula;

/* Checks the caller's tensors, and puts them into a zeroed formula. */
kr_status kr_take_tensors(int count, const kr_array *tensors, const char *word,
                          kr_tensor_formula *formula);

/* `type` comes from KR_TENSOR_OPERATOR_TYPE. The operator gets copies of the tensors. */
kr_status kr_tensor_operator_create(const kr_operator_type *type, kr_context *context,
                                    const kr_tensor_formula *formula, kr_symmetry symmetry,
                                    kr_operator **out);

const kr_tensor_formula *kr_formula_of(const kr_operator *op);

/* y = the formula of x, planned for this one call. */
kr_status kr_apply_formula(kr_context *context, const kr_tensor_formula *formula, const kr_array *x,
                           const kr_array *y);

kr_status kr_tensor_operator_diagonal(kr_operator *op, const kr_array *out);
kr_status kr_tensor_operator_apply(kr_operator *op, const kr_array *x, const kr_array *y);
bool kr_tensor_operator_takes_block(const kr_operator *op, const kr_array *x, const kr_array *y);
kr_status kr_tensor_operator_set_values(kr_operator *op, const kr_array *values);
void kr_tensor_operator_destroy(kr_operator *op);

#define KR_TENSOR_OPERATOR_TYPE(words, ...)                                                     \
  {                                                                                             \
    .name = (words), .apply = kr_tensor_operator_apply,                                         \
    .takes_block = kr_tensor_operator_takes_block, .set_values = kr_tensor_operator_set_values, \
    .find_diagonal = kr_tensor_operator_diagonal, .destroy = kr_tensor_operator_destroy,        \
    __VA_ARGS__                                                                                 \
  }

/* The body of a constructor with the parameters `context`, `symmetry` and `out`. `write` fills in
   `formula`. */
#define KR_RETURN_TENSOR_OPERATOR(type, write)                                               \
  kr_tensor_formula formula = {0};                                                           \
  const kr_status written = (write);                                                         \
  KR_RETURN_OPERATOR(context, out,                                                           \
                     written == KR_OK                                                        \
                         ? kr_tensor_operator_create(type, context, &formula, symmetry, out) \
                         : written)

#endif
