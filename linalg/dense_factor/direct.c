/* LU, Cholesky and QR. */
#include <string.h>

#include "linalg/array/views.h"
#include "linalg/dense_factor/batch.h"
#include "linalg/ufuncs/functions.h"

/* Copies X, with NaNs for the members that are singular. */
static kr_status copy_sound_members(const kr_factor_call *call, const kr_factored *f,
                                    const kr_array *x) {
  kr_array like = {.ndim = call->batch.ndim};
  memcpy(like.shape, call->batch.extents, sizeof like.shape);
  kr_array infos = kr_array_like(&like, f->infos.context, f->infos.data, KR_I32);
  KR_TRY(kr_insert_axes(&infos, infos.ndim, 2, NULL));
  KR_NEW_GRAPH(g);
  const kr_value is_sound = KR_APPLY(g, equal, kr_graph_load(g, &infos, NULL), kr_integer(0));
  return kr_graph_store_in(
      g, KR_APPLY(g, where, is_sound, kr_graph_load(g, &f->left, NULL), kr_real(NAN)), x);
}

/* A single A is factored once for a batch of B, which is copied into the columns of one matrix. */
static kr_status lu_solve(kr_factor_call *call, const kr_array *a, const kr_array *given_b,
                          const kr_array *given_x) {
  kr_array b;
  kr_array x;
  kr_shape shape;
  KR_TRY(kr_factor_start(call, a, true));
  KR_TRY(kr_factor_take_b(call, given_b, &b, &shape));
  KR_TRY(kr_factor_output(call, given_x, "X", call->dtype, shape, &x));
  if (kr_element_count(&x) == 0) {
    return KR_OK;
  }
  KR_TRY(given_b->ndim == 1 ? kr_insert_axes(&x, x.ndim, 1, NULL) : KR_OK);
  shape = kr_shape_of(&x);
  kr_factored f = {0};
  KR_TRY(kr_column_major(call, &shape, &f.left));

  kr_array each = *a;
  int64_t width = kr_element_count(&x) / call->rows;
  if (kr_element_count(a) > call->rows * call->cols) {
    width = x.shape[x.ndim - 1];
    call->batch = shape;
    call->batch.ndim -= 2;
    shape.extents[shape.ndim - 1] = call->cols;
    KR_TRY(kr_broadcast(&each, shape.ndim, shape.extents));
  }
  KR_TRY(kr_broadcast(&b, x.ndim, x.shape));
  KR_TRY(kr_copy(&b, &f.left));
  const kr_status status = kr_factor_batch(call, KR_FACTOR_AND_SOLVE, &each, width, &f);
  if (status == KR_NOT_FACTORED && f.infos.data && f.infos.shape[0] > 1) {
    KR_TRY(copy_sound_members(call, &f, &x));
    KR_TRY(kr_context_synchronize(x.context));
  }
  return status ? status : kr_copy(&f.left, &x);
}

static kr_status cholesky(kr_factor_call *call, const kr_array *a, const kr_array *given_l) {
  kr_array l;
  KR_TRY(kr_factor_start(call, a, true));
  KR_TRY(kr_factor_output(call, given_l, "L", call->dtype, kr_shape_of(a), &l));
  kr_factored f = {0};
  KR_TRY(kr_factor_batch(call, KR_FACTOR_CHOLESKY, a, 0, &f));
  return kr_copy_triangle(&f.a, KR_LOWER, &l);
}

static kr_status qr(kr_factor_call *call, const kr_array *a, kr_factor_size size,
                    const kr_array *given_q, const kr_array *given_r) {
  KR_TRY(kr_factor_start(call, a, false));
  KR_TRY(kr_check_factor_size(size));
  const int64_t inner = size == KR_COMPLETE ? call->rows : kr_min(call->rows, call->cols);
  kr_array q;
  kr_array r;
  KR_TRY(kr_factor_optional_output(call, given_q, "Q", call->dtype,
                                   kr_batch_of(call, 2, call->rows, inner), &q));
  KR_TRY(kr_factor_output(call, given_r, "R", call->dtype, kr_batch_of(call, 2, inner, call->cols),
                          &r));
  kr_factored f = {0};
  KR_TRY(kr_factor_batch(call, KR_FACTOR_QR, a, given_q ? inner : 0, &f));
  f.a.shape[f.a.ndim - 2] = inner;
  KR_TRY(kr_copy_triangle(&f.a, KR_UPPER, &r));
  return given_q ? kr_copy(&f.left, &q) : KR_OK;
}

kr_status kr_lu_solve(const kr_array *a, const kr_array *b, const kr_array *x) {
  KR_FACTOR_INTO(lu_solve(&call, a, b, x));
}

kr_status kr_lu_solve_new(const kr_array *a, const kr_array *b, kr_array *x, kr_buffer **owner) {
  KR_FACTOR_NEW(owner, lu_solve(&call, a, b, x));
}

kr_status kr_cholesky(const kr_array *a, const kr_array *l) {
  KR_FACTOR_INTO(cholesky(&call, a, l));
}

kr_status kr_cholesky_new(const kr_array *a, kr_array *l, kr_buffer **owner) {
  KR_FACTOR_NEW(owner, cholesky(&call, a, l));
}

kr_status kr_qr(const kr_array *a, kr_factor_size size, const kr_array *q, const kr_array *r) {
  KR_FACTOR_INTO(qr(&call, a, size, q, r));
}

kr_status kr_qr_new(const kr_array *a, kr_factor_size size, kr_array *q, kr_array *r,
                    kr_buffer **owner) {
  KR_FACTOR_NEW(owner, qr(&call, a, size, q, r));
}
