#include "linalg/dense_factor/batch.h"

#include <inttypes.h>
#include <string.h>

#include "linalg/array/views.h"
#include "linalg/dense_factor/units.h"
#include "linalg/routines/assign.h"
#include "linalg/ufuncs/functions.h"
#include "linalg/ufuncs/reduction.h"

static _Thread_local int64_t failed_member;

int64_t kr_failed_member(void) {
  return failed_member;
}

kr_status kr_column_major(kr_factor_call *call, const kr_shape *shape, kr_array *out) {
  kr_array like = {.ndim = shape->ndim};
  memcpy(like.shape, shape->extents, sizeof like.shape);
  like = kr_transposed(&like);
  KR_TRY(kr_scope_array(&call->temporaries, call->common.context, call->dtype, like.ndim,
                        like.shape, &like));
  *out = kr_transposed(&like);
  return KR_OK;
}

/* Each element's row index minus its column index. The graph keeps a pointer to `*layout`. */
static kr_value row_minus_column(kr_graph *g, const kr_array *matrices, kr_array *layout) {
  *layout = kr_counting_layout(2, matrices->shape + matrices->ndim - 2);
  layout->strides[0] = 1;
  layout->strides[1] = -1;
  return kr_graph_position(g, layout);
}

kr_status kr_copy_triangle(const kr_array *from, kr_triangle triangle, const kr_array *to) {
  KR_NEW_GRAPH(g);
  kr_array layout;
  const kr_value zero = kr_integer(0);
  const kr_value depth = row_minus_column(g, to, &layout);
  kr_value value = kr_graph_load(g, from, NULL);
  if (triangle == KR_LOWER_WITH_REAL_DIAGONAL && kr_is_complex(from->dtype)) {
    value = KR_APPLY(g, where, KR_APPLY(g, equal, depth, zero), KR_APPLY(g, real, value), value);
  }
  const kr_value is_outside =
      triangle == KR_UPPER ? KR_APPLY(g, greater, depth, zero) : KR_APPLY(g, less, depth, zero);
  return kr_graph_store_in(g, KR_APPLY(g, where, is_outside, zero, value), to);
}

static kr_status set_to_identity(const kr_array *matrices) {
  KR_NEW_GRAPH(g);
  kr_array layout;
  return kr_graph_store_in(
      g, KR_APPLY(g, equal, row_minus_column(g, matrices, &layout), kr_integer(0)), matrices);
}

/* Puts "A", or "member (2, 5) of the batch", before the last error. */
static kr_status fail_at_member(const kr_factor_call *call, int64_t member) {
  failed_member = member;
  if (call->batch.ndim == 0) {
    return KR_FAIL(KR_NOT_FACTORED, "A %s", kr_last_error());
  }
  int64_t index[KR_MAX_NDIM];
  kr_unravel(call->batch.ndim, call->batch.extents, member, index);
  for (int axis = 0; axis < call->batch.ndim; axis++) {
    index[axis] += kr_origin();
  }
  return KR_FAIL(KR_NOT_FACTORED, "member %s of the batch %s",
                 kr_format_extents(call->batch.ndim, index).text, kr_last_error());
}

/* LAPACK may loop forever on a NaN, or print. */
static kr_status check_finite(const kr_factor_call *call, const kr_array *copy) {
  const kr_array flat =
      kr_array_vector(copy->context, copy->data, copy->dtype, kr_element_count(copy));
  int64_t position = 0;
  KR_TRY(kr_find_nonfinite(&flat, &position, NULL));
  if (position < 0) {
    return KR_OK;
  }
  kr_record_error("holds a NaN or an infinity");
  return fail_at_member(call, position / (call->rows * call->cols));
}

static kr_status check_outcome(const kr_factor_call *call, kr_factoring_kind kind,
                               const kr_array *infos) {
  KR_NEW_GRAPH(g);
  int64_t member = 0;
  KR_TRY(kr_graph_find_first(
      g, KR_APPLY(g, not_equal, kr_graph_load(g, infos, NULL), kr_integer(0)), &member));
  if (member < 0) {
    return KR_OK;
  }
  int32_t info = 0;
  KR_TRY(KR_BACKEND(call->common.context, memory.download, (int32_t *)infos->data + member,
                    sizeof info, &info));
  if (kind == KR_FACTOR_AND_SOLVE) {
    kr_record_error("is singular, with no pivot for column %d; kr_lstsq takes such a matrix",
                    info - 1 + kr_origin());
  } else if (kind == KR_FACTOR_CHOLESKY) {
    kr_record_error("is not positive definite, because its leading %dx%d block is not", info, info);
  } else {
    kr_record_error("made the library's iteration fail, with code %d", info);
  }
  return fail_at_member(call, member);
}

/* LAPACK and cuSOLVER count a matrix's elements and their workspace in an int. For eigenvalues and
   singular values, the workspace is several times the matrix. */
static kr_status check_size(kr_factoring_kind kind, int64_t rows, int64_t cols, int64_t width) {
  const double workspace = kind >= KR_FACTOR_EIGH ? 6 : 1;
  if ((double)rows * fmax(workspace * (double)cols, (double)width) > INT32_MAX) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "a matrix of %" PRId64 "x%" PRId64
                   " is too large for the 32-bit sizes of LAPACK",
                   rows, kr_max(cols, width));
  }
  return KR_OK;
}

static kr_status allocate_factors(kr_factor_call *call, const kr_factoring *f, kr_factored *out) {
  if (f->kind == KR_FACTOR_QR || f->kind == KR_FACTOR_SVD) {
    const kr_shape left = kr_batch_of(call, 2, f->rows, f->width);
    KR_TRY(kr_column_major(call, &left, &out->left));
  }
  if (f->kind == KR_FACTOR_SVD) {
    const kr_shape right = kr_batch_of(call, 2, f->cols, f->width > 0 ? f->cols : 0);
    KR_TRY(kr_column_major(call, &right, &out->right));
  }
  const kr_shape values =
      kr_batch_of(call, 1, f->kind >= KR_FACTOR_EIGH ? kr_min(f->rows, f->cols) : 0, 0);
  return kr_scope_array(&call->temporaries, call->common.context, kr_real_type(f->dtype),
                        values.ndim, values.extents, &out->values);
}

static kr_status run(kr_factor_call *call, kr_factoring *f, kr_factored *out) {
  kr_context *context = call->common.context;
  kr_array infos;
  void *scratch = NULL;
  KR_TRY(kr_scope_array(&call->temporaries, context, KR_I32, 1, &f->count, &infos));
  KR_TRY(kr_scope_scratch(&call->temporaries, context, f->scratch_bytes, &scratch));
  f->a = out->a.data;
  f->left = out->left.data;
  f->right = out->right.data;
  f->values = out->values.data;
  f->info = infos.data;
  f->scratch = scratch;
  KR_TRY(KR_BACKEND(context, dense.factor, f));
  out->right_is_adjoint = f->right_is_adjoint;
  out->infos = infos;
  return check_outcome(call, f->kind, &infos);
}

/* A solve scales the rows of A and B, which leaves X unchanged. Otherwise each matrix is scaled as
   a whole, and only R, the eigenvalues or the singular values need scaling back. */
static kr_status run_at_unit_scale(kr_factor_call *call, kr_factoring *f, kr_factored *out) {
  kr_array units;
  KR_TRY(
      kr_find_units(&call->temporaries, &out->a, f->kind == KR_FACTOR_AND_SOLVE ? 1 : 2, &units));
  KR_TRY(kr_update(KR_OP_divide, &out->a, &units));
  if (f->kind == KR_FACTOR_AND_SOLVE) {
    KR_TRY(kr_update(KR_OP_divide, &out->left, &units));
    return run(call, f, out);
  }
  KR_TRY(run(call, f, out));
  if (f->kind == KR_FACTOR_QR) {
    return kr_update(KR_OP_multiply, &out->a, &units);
  }
  kr_remove_axes(&units, units.ndim - 1, 1);
  return kr_update(KR_OP_multiply, &out->values, &units);
}

kr_status kr_factor_batch(kr_factor_call *call, kr_factoring_kind kind, const kr_array *a,
                          int64_t width, kr_factored *out) {
  const int64_t rows = a->shape[a->ndim - 2];
  const int64_t cols = a->shape[a->ndim - 1];
  KR_TRY(check_size(kind, kr_max(rows, 1), kr_max(cols, 1), width));
  kr_factoring f = {
      .kind = kind, .dtype = a->dtype, .rows = (int)rows, .cols = (int)cols, .width = (int)width};
  const kr_shape shape = kr_shape_of(a);
  KR_TRY(kr_column_major(call, &shape, &out->a));
  if (kr_element_count(a) == 0) {
    KR_TRY(allocate_factors(call, &f, out));
    return kind == KR_FACTOR_QR || kind == KR_FACTOR_SVD ? set_to_identity(&out->left) : KR_OK;
  }

  const bool is_hermitian = kind == KR_FACTOR_CHOLESKY || kind == KR_FACTOR_EIGH;
  KR_TRY(is_hermitian ? kr_copy_triangle(a, KR_LOWER_WITH_REAL_DIAGONAL, &out->a)
                      : kr_copy(a, &out->a));
  KR_TRY(check_finite(call, &out->a));
  f.count = kr_element_count(a) / (rows * cols);
  KR_TRY(KR_BACKEND(call->common.context, dense.factor, &f));
  KR_TRY(allocate_factors(call, &f, out));
  const bool scales = f.needs_unit_scale && !call->is_unit_size && kind != KR_FACTOR_CHOLESKY;
  return scales ? run_at_unit_scale(call, &f, out) : run(call, &f, out);
}
