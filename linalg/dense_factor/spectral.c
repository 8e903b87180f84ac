/* Eigenvalues and singular values. */
#include "linalg/dense_factor/batch.h"

#include "linalg/array/views.h"
#include "linalg/routines/assign.h"

static kr_status eigh(kr_factor_call *call, const kr_array *a, const kr_array *given_w,
                      const kr_array *given_v) {
  kr_array w;
  kr_array v;
  KR_TRY(kr_factor_start(call, a, true));
  KR_TRY(kr_factor_output(call, given_w, "w", kr_real_type(call->dtype),
                          kr_batch_of(call, 1, call->rows, 0), &w));
  KR_TRY(kr_factor_optional_output(call, given_v, "V", call->dtype, kr_shape_of(a), &v));
  kr_factored f = {0};
  KR_TRY(kr_factor_batch(call, KR_FACTOR_EIGH, a, given_v ? call->rows : 0, &f));
  KR_TRY(kr_copy(&f.values, &w));
  return given_v ? kr_copy(&f.a, &v) : KR_OK;
}

/* Back ends take only tall matrices. If A^T = L S R^H, then A = (R^H)^T S L^T. */
kr_status kr_decompose(kr_factor_call *call, const kr_array *a, kr_factor_size size,
                       bool with_vectors, kr_singular *out) {
  const bool is_wide = call->rows < call->cols;
  const kr_array tall = is_wide ? kr_transposed(a) : *a;
  const int64_t width = tall.shape[tall.ndim - (size == KR_COMPLETE ? 2 : 1)];
  kr_factored f = {0};
  KR_TRY(kr_factor_batch(call, KR_FACTOR_SVD, &tall, with_vectors ? width : 0, &f));
  if (!f.right_is_adjoint) {
    KR_TRY(kr_conjugate(&f.right, &f.right));
    f.right = kr_transposed(&f.right);
  }
  f.left.shape[f.left.ndim - 1] = with_vectors ? width : 0;
  out->u = is_wide ? kr_transposed(&f.right) : f.left;
  out->s = f.values;
  out->vh = is_wide ? kr_transposed(&f.left) : f.right;
  return KR_OK;
}

static kr_status svd(kr_factor_call *call, const kr_array *a, kr_factor_size size,
                     const kr_array *u, const kr_array *s, const kr_array *vh) {
  KR_TRY(kr_factor_start(call, a, false));
  KR_TRY(kr_check_factor_size(size));
  const int64_t m = call->rows;
  const int64_t n = call->cols;
  const int64_t k = kr_min(m, n);
  const bool is_complete = size == KR_COMPLETE;
  kr_singular results;
  KR_TRY(kr_factor_optional_output(call, u, "U", call->dtype,
                                   kr_batch_of(call, 2, m, is_complete ? m : k), &results.u));
  KR_TRY(kr_factor_output(call, s, "s", kr_real_type(call->dtype), kr_batch_of(call, 1, k, 0),
                          &results.s));
  KR_TRY(kr_factor_optional_output(call, vh, "V^H", call->dtype,
                                   kr_batch_of(call, 2, is_complete ? n : k, n), &results.vh));

  kr_singular found;
  KR_TRY(kr_decompose(call, a, size, u || vh, &found));
  KR_TRY(u ? kr_copy(&found.u, &results.u) : KR_OK);
  KR_TRY(vh ? kr_copy(&found.vh, &results.vh) : KR_OK);
  return kr_copy(&found.s, &results.s);
}

kr_status kr_eigh(const kr_array *a, const kr_array *w, const kr_array *v) {
  KR_FACTOR_INTO(eigh(&call, a, w, v));
}

kr_status kr_eigh_new(const kr_array *a, kr_array *w, kr_array *v, kr_buffer **owner) {
  KR_FACTOR_NEW(owner, eigh(&call, a, w, v));
}

kr_status kr_svd(const kr_array *a, kr_factor_size size, const kr_array *u, const kr_array *s,
                 const kr_array *vh) {
  KR_FACTOR_INTO(svd(&call, a, size, u, s, vh));
}

kr_status kr_svd_new(const kr_array *a, kr_factor_size size, kr_array *u, kr_array *s, kr_array *vh,
                     kr_buffer **owner) {
  KR_FACTOR_NEW(owner, svd(&call, a, size, u, s, vh));
}
