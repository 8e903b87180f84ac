/* The operators that are networks: einsums, and Kronecker products and sums. */
#include <string.h>

#include "linalg/contraction/subscripts.h"
#include "linalg/contraction/tensor_operator.h"

static const kr_operator_type einsum_type = KR_TENSOR_OPERATOR_TYPE("an einsum");
static const kr_operator_type kron_type = KR_TENSOR_OPERATOR_TYPE("a Kronecker product");
static const kr_operator_type kron_sum_type = KR_TENSOR_OPERATOR_TYPE("a Kronecker sum");

static kr_status write_einsum(const char *subscripts, int count, const kr_array *operands, int ndim,
                              const int64_t *shape, kr_tensor_formula *f) {
  KR_REQUIRE(count >= 1 && count <= KR_MOST_TENSORS,
             "there are %d operands besides x; 1 to %d are possible", count, KR_MOST_TENSORS);
  KR_TRY(kr_take_tensors(count, operands, "operand", f));
  kr_array with_x[KR_MOST_TENSORS + 1];
  kr_labels labels[KR_MOST_TENSORS + 2];
  memcpy(with_x, operands, (size_t)count * sizeof *operands);
  KR_TRY(kr_array_describe(NULL, operands[0].dtype, ndim, shape, KR_C_ORDER, &with_x[count]));
  KR_TRY(kr_prefix_error("with x as the last operand",
                         kr_read_subscripts(subscripts, count + 1, with_x, labels, &f->y)));
  memcpy(f->labels, labels, (size_t)count * sizeof *labels);
  f->x = kr_shape_of(&with_x[count]);
  f->terms[f->term_count++] = (kr_tensor_term){count, labels[count], labels[count + 1]};
  return KR_OK;
}

/* Matrix k takes label k of x to label count + k of y. */
static kr_status take_matrices(int count, const kr_array *matrices, const char *word,
                               kr_tensor_formula *f) {
  KR_REQUIRE(count >= 1 && count <= KR_MOST_VECTOR_AXES, "there are %d %ss; 1 to %d are possible",
             count, word, KR_MOST_VECTOR_AXES);
  KR_TRY(kr_take_tensors(count, matrices, word, f));
  f->x.ndim = f->y.ndim = count;
  for (int k = 0; k < count; k++) {
    KR_REQUIRE(matrices[k].ndim == 2, "%s %d has shape %s, which is not a matrix's", word,
               k + kr_origin(), kr_format_shape(&matrices[k]).text);
    f->labels[k] = (kr_labels){2, {count + k, k}};
    f->y.extents[k] = matrices[k].shape[0];
    f->x.extents[k] = matrices[k].shape[1];
  }
  return KR_OK;
}

static kr_status write_kron(int count, const kr_array *factors, kr_tensor_formula *f) {
  KR_TRY(take_matrices(count, factors, "factor", f));
  f->terms[f->term_count++] =
      (kr_tensor_term){count, kr_count_labels(0, count), kr_count_labels(count, count)};
  return KR_OK;
}

static kr_status write_kron_sum(int count, const kr_array *terms, kr_tensor_formula *f) {
  KR_TRY(take_matrices(count, terms, "term", f));
  for (int k = 0; k < count; k++) {
    KR_REQUIRE(terms[k].shape[0] == terms[k].shape[1], "term %d has shape %s, which is not square",
               k + kr_origin(), kr_format_shape(&terms[k]).text);
    f->terms[k] = (kr_tensor_term){1, kr_count_labels(0, count), kr_count_labels(0, count)};
    f->terms[k].y.at[k] = count + k;
  }
  f->term_count = count;
  return KR_OK;
}

kr_status kr_operator_einsum(kr_context *context, const char *subscripts, int count,
                             const kr_array *operands, int ndim, const int64_t *shape,
                             kr_symmetry symmetry, kr_operator **out) {
  KR_RETURN_TENSOR_OPERATOR(&einsum_type,
                            write_einsum(subscripts, count, operands, ndim, shape, &formula));
}

kr_status kr_operator_kron(kr_context *context, int count, const kr_array *factors,
                           kr_symmetry symmetry, kr_operator **out) {
  KR_RETURN_TENSOR_OPERATOR(&kron_type, write_kron(count, factors, &formula));
}

kr_status kr_operator_kron_sum(kr_context *context, int count, const kr_array *terms,
                               kr_symmetry symmetry, kr_operator **out) {
  KR_RETURN_TENSOR_OPERATOR(&kron_sum_type, write_kron_sum(count, terms, &formula));
}
