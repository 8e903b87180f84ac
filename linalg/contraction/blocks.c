/* A dense matrix, or a batch of them along a diagonal, as an operator. */
#include "linalg/array/views.h"
#include "linalg/contraction/tensor_operator.h"
#include "linalg/csr/host_csr.h"
#include "linalg/dense_factor/units.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

/* Applies the tolerance of kr_is_beyond_rounding. */
static kr_status find_first_asymmetry(const kr_array *blocks, bool conjugate, int64_t *position) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_array scales;
  KR_TRY(kr_find_largest(&scope, blocks, 1, &scales));
  const kr_array mirrors = kr_transposed(blocks);
  const kr_array mirror_scales = kr_transposed(&scales);
  KR_NEW_GRAPH(g);
  kr_value mirror = kr_graph_load(g, &mirrors, NULL);
  mirror = conjugate ? KR_APPLY(g, conjugate, mirror) : mirror;
  const kr_value gap =
      KR_APPLY(g, absolute, KR_APPLY(g, subtract, kr_graph_load(g, blocks, NULL), mirror));
  const kr_value scale = KR_APPLY(g, multiply, KR_APPLY(g, sqrt, kr_graph_load(g, &scales, NULL)),
                                  KR_APPLY(g, sqrt, kr_graph_load(g, &mirror_scales, NULL)));
  const kr_value allowed =
      KR_APPLY(g, multiply, kr_real(KR_SYMMETRY_ROUNDINGS * kr_epsilon(blocks->dtype)), scale);
  return kr_graph_find_first(g, KR_APPLY(g, greater, gap, allowed), position);
}

static kr_status read_entry(const kr_operator *op, const kr_array *blocks, int64_t position,
                            kr_complex *out) {
  kr_complex element;
  const size_t size = (size_t)kr_dtype_size(blocks->dtype);
  KR_TRY(KR_BACKEND(op->context, memory.download,
                    (char *)blocks->data + kr_element_offset(blocks, position), size, &element));
  *out = kr_load(&element, blocks->dtype, 0);
  return KR_OK;
}

static kr_status find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out) {
  const kr_array *blocks = &kr_formula_of(op)->tensors[0];
  int64_t position = -1;
  KR_TRY(kr_element_count(blocks) > 0 ? find_first_asymmetry(blocks, conjugate, &position) : KR_OK);
  out->row = -1;
  if (position < 0) {
    return KR_OK;
  }
  const int64_t n = blocks->shape[blocks->ndim - 1];
  const kr_array mirrors = kr_transposed(blocks);
  out->row = position / n;
  out->col = out->row - out->row % n + position % n;
  KR_TRY(read_entry(op, blocks, position, &out->value));
  return read_entry(op, &mirrors, position, &out->mirror);
}

/* Zeros are left out. */
static kr_status list_entries(kr_operator *op, kr_arena *arena, int reals, kr_host_csr *out) {
  const kr_array *blocks = &kr_formula_of(op)->tensors[0];
  const int64_t height = blocks->shape[blocks->ndim - 2];
  const int64_t width = blocks->shape[blocks->ndim - 1];
  KR_TRY(kr_csr_create(arena, op->info.rows, op->info.cols, reals, op->info.nonzeros, out));
  const kr_array values = kr_array_like(blocks, NULL, out->values, reals == 1 ? KR_F64 : KR_C128);
  KR_TRY(kr_assign(blocks, &values));

  int32_t count = 0;
  for (int64_t row = 0; row < out->rows; row++) {
    const int64_t first = row / height * width;
    for (int64_t k = 0; k < width; k++) {
      const double complex value = kr_value_at(out, row * width + k);
      kr_put_entry(out, count, (int32_t)(first + k), value);
      count += value != 0;
    }
    out->row_ptr[row + 1] = count;
  }
  return KR_OK;
}

static const kr_operator_type dense_type = KR_TENSOR_OPERATOR_TYPE(
    "a dense matrix", .find_asymmetry = find_asymmetry, .list_entries = list_entries);
static const kr_operator_type blocks_type = KR_TENSOR_OPERATOR_TYPE(
    "a batch of blocks", .find_asymmetry = find_asymmetry, .list_entries = list_entries);

static kr_status write_blocks(const kr_array *blocks, int ndim, const char *name,
                              kr_tensor_formula *f) {
  KR_TRY(kr_array_check(blocks, name));
  KR_REQUIRE(blocks->ndim == ndim, "%s has shape %s, but must have %d axes", name,
             kr_format_shape(blocks).text, ndim);
  f->tensors[f->count++] = *blocks;
  f->labels[0] = kr_count_labels(0, ndim);
  f->x = f->y = kr_shape_of(blocks);
  f->x.ndim = f->y.ndim = ndim - 1;
  f->x.extents[ndim - 2] = blocks->shape[ndim - 1];
  f->terms[f->term_count++] =
      (kr_tensor_term){1, kr_count_labels(0, ndim - 1), kr_count_labels(0, ndim - 1)};
  f->terms[0].x.at[ndim - 2] = ndim - 1;
  return KR_OK;
}

kr_status kr_operator_dense(kr_context *context, const kr_array *matrix, kr_symmetry symmetry,
                            kr_operator **out) {
  KR_RETURN_TENSOR_OPERATOR(&dense_type, write_blocks(matrix, 2, "the matrix", &formula));
}

kr_status kr_operator_dense_blocks(kr_context *context, const kr_array *blocks,
                                   kr_symmetry symmetry, kr_operator **out) {
  KR_RETURN_TENSOR_OPERATOR(&blocks_type, write_blocks(blocks, 3, "the batch", &formula));
}
