/* The identity, and other diagonal operators. */
#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "krait/sparse.h"
#include "linalg/algebra/composite.h"
#include "linalg/array/array.h"

static kr_status copy(const kr_application *a) {
  const kr_space space = {a->op->info.dtype, a->op->info.rows * a->width};
  return kr_vector_scale(a->op->context, space, 1, a->x, a->y);
}

const kr_composite_kind kr_identity_kind = {KR_COMPOSITE_TYPE("an identity"), copy};

static kr_status build_identity(kr_context *context, kr_dtype dtype, int64_t n, kr_operator **out) {
  const kr_operator like = {.context = context, .info.dtype = dtype};
  KR_TRY(kr_composite_create(&kr_identity_kind, &like, (const int64_t[]){n, n}, 0, out));
  (*out)->info.traits = KR_POSITIVE_DEFINITE;
  return KR_OK;
}

kr_status kr_operator_identity(kr_context *context, kr_dtype dtype, int64_t n, kr_operator **out) {
  KR_RETURN_OPERATOR(context, out, build_identity(context, dtype, n, out));
}

/* It is stored as a sparse matrix of one band, whose SpMV reads no indices. */
static kr_status build_diagonal(kr_context *context, const kr_array *values, kr_operator **out) {
  KR_TRY(kr_array_check(values, "values"));
  KR_REQUIRE(values->ndim == 1, "the values have shape %s; they must be 1-D",
             kr_format_shape(values).text);
  const int64_t n = values->shape[0];
  int64_t *indices = NULL;
  KR_TRY(kr_host_allocate(n + 1, sizeof *indices, (void **)&indices));
  for (int64_t k = 0; k <= n; k++) {
    indices[k] = k;
  }
  const kr_sparse matrix = {KR_CSR,
                            KR_SYMMETRIC,
                            .rows = n,
                            .cols = n,
                            .row_index = kr_array_vector(NULL, indices, KR_I64, n + 1),
                            .col_index = kr_array_vector(NULL, indices, KR_I64, n),
                            .values = *values};
  const kr_status status = kr_operator_sparse(context, &matrix, out);
  free(indices);
  KR_TRY(status);
  (*out)->weights = kr_is_complex(values->dtype) ? NULL : (*out)->matrix->csr.values;
  return KR_OK;
}

kr_status kr_operator_diagonal(kr_context *context, const kr_array *values, kr_operator **out) {
  KR_RETURN_OPERATOR(context, out, build_diagonal(context, values, out));
}
