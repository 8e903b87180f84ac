/* y = D_c Q U^-1 D^-1 L^-1 P D_r x */
#include "solvers/precond/factor/triangular_solve.h"

#include "kernels/runtime/memory.h"
#include "linalg/operator/scratch.h"
#include "linalg/sparse/csr_transfer.h"

typedef struct substitution {
  kr_operator *gather, *inverse_pivots, *scatter;
  kr_triangular lower, upper; /* `lower` may share the arrays of `upper` */
  kr_scratch work;
} substitution;

/* For two vectors. */
static int64_t work_bytes(const kr_operator *op) {
  return 2 * op->info.rows * kr_scalar_size(op->info.dtype);
}

/* Solves with `t`. The solution replaces `*x`, by a swap with `*other`. */
static kr_status solve(kr_context *context, const kr_triangular *t, void **x, void **other) {
  if (t->nonzeros == 0) {
    return KR_OK;
  }
  kr_swap(x, other);
  return KR_BACKEND(context, sparse.sptrsv, t, *other, *x);
}

static kr_status substitute(const kr_operator *op, const void *x, void *y, void *work) {
  const substitution *self = op->data;
  kr_context *context = op->context;
  void *now = work;
  void *other = (char *)work + work_bytes(op) / 2;
  KR_TRY(KR_BACKEND(context, sparse.spmv, self->gather->matrix, x, now));
  KR_TRY(solve(context, &self->lower, &now, &other));
  KR_TRY(KR_BACKEND(context, sparse.spmv, self->inverse_pivots->matrix, now, other));
  KR_TRY(solve(context, &self->upper, &other, &now));
  return KR_BACKEND(context, sparse.spmv, self->scatter->matrix, other, y);
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  substitution *self = op->data;
  kr_scratch_lease lease;
  KR_TRY(kr_scratch_acquire(op->context, &self->work, work_bytes(op), &lease));
  return kr_scratch_release(op->context, &lease,
                            substitute(op, x->data, y->data, lease.block.data));
}

static void release(kr_context *context, kr_triangular *t) {
  if (t->plan) {
    KR_BACKEND(context, sparse.release_sptrsv, t);
  }
  kr_release(context, t->buffer);
  if (t->form <= KR_UNIT_UPPER) { /* the other forms borrow their arrays */
    kr_release(context, t->csr.row_ptr);
    kr_release(context, t->csr.col_idx);
    kr_release(context, t->csr.values);
  }
}

static void destroy(kr_operator *op) {
  substitution *self = op->data;
  release(op->context, &self->lower);
  release(op->context, &self->upper);
  kr_operator_destroy(self->gather);
  kr_operator_destroy(self->inverse_pivots);
  kr_operator_destroy(self->scatter);
  kr_pool_give(op->context, self->work.block);
}

static const kr_operator_type substitution_type = {
    .name = "a factorisation", .is_trusted = true, .apply = apply, .destroy = destroy};

/* The first call finds the size of the buffer, and the second fills it. */
static kr_status plan_with(kr_context *context, kr_triangular *t, char *vectors, kr_precond *out) {
  void *y = vectors + work_bytes(out->op) / 2;
  KR_TRY(KR_BACKEND(context, sparse.plan_sptrsv, t, vectors, y));
  KR_TRY(kr_arena_charge(&out->arena, (double)t->buffer_bytes));
  KR_TRY(kr_allocate(context, t->buffer_bytes, 1, &t->buffer));
  return KR_BACKEND(context, sparse.plan_sptrsv, t, vectors, y);
}

static kr_status plan(kr_context *context, kr_triangular *t, kr_precond *out) {
  out->work.calls++;
  out->work.triangular += (double)((t->nonzeros + t->rows) * kr_reals_per_entry(t->dtype));
  if (!context->backend->sparse.plan_sptrsv || t->nonzeros == 0) {
    return KR_OK;
  }
  kr_scratch_lease lease;
  substitution *self = out->op->data;
  KR_TRY(kr_scratch_acquire(context, &self->work, work_bytes(out->op), &lease));
  return kr_scratch_release(context, &lease, plan_with(context, t, lease.block.data, out));
}

static kr_status upload_triangle(const kr_analysis *analysis, kr_arena *arena, kr_host_csr *a,
                                 kr_triangular *t, kr_precond *out) {
  t->dtype = analysis->dtype;
  t->rows = a->rows;
  t->nonzeros = kr_csr_nnz(a);
  out->info.entries += t->nonzeros;
  KR_TRY(kr_upload_csr(&out->arena, analysis->context, analysis->dtype, a, &t->csr));
  kr_csr_drop(arena, a);
  return KR_OK;
}

/* The scaled permutation into pivot order or, if `side` is 1, back from it. */
static kr_status upload_permutation(const kr_analysis *analysis, const kr_factors *factors,
                                    int side, kr_precond *out) {
  KR_SCOPED_ARENA(scratch, analysis->budget);
  substitution *self = out->op->data;
  const int32_t n = analysis->entries.rows;
  int32_t *picks = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, picks, n));
  for (int32_t k = 0; k < n; k++) {
    picks[k] = side == 0 ? analysis->ordering.rows[factors->rows[k]]
                         : analysis->ordering.cols[factors->cols[k]];
  }
  kr_host_csr forth;
  kr_host_csr back;
  KR_TRY(kr_csr_selection_matrix(&scratch, n, n, analysis->entries.reals_per_entry, picks,
                                 analysis->scales[side], &forth));
  KR_TRY(side == 1 ? kr_csr_adjoint(&scratch, &forth, &back) : KR_OK);
  return side == 0 ? kr_precond_upload(analysis, KR_OF_ONE_RANK(&forth), 1, out, &self->gather)
                   : kr_precond_upload(analysis, KR_OF_ONE_RANK(&back), 1, out, &self->scatter);
}

/* Replaces `*out`, which may be `*a`, with the adjoint of `*a`. */
static kr_status take_adjoint(kr_arena *arena, kr_host_csr *a, kr_host_csr *out) {
  kr_host_csr turned;
  KR_TRY(kr_csr_adjoint(arena, a, &turned));
  kr_csr_drop(arena, out);
  *out = turned;
  return KR_OK;
}

/* Stores L and U separately, with sorted rows. Taking an adjoint sorts the rows. */
static kr_status sort_triangles(const kr_analysis *analysis, kr_arena *arena, kr_factors *factors) {
  kr_host_csr *lower = &factors->lower;
  kr_host_csr *upper = &factors->upper;
  if (lower->row_ptr) {
    for (int times = 0; times < 2; times++) {
      KR_TRY(take_adjoint(arena, lower, lower));
      KR_TRY(take_adjoint(arena, upper, upper));
    }
    return KR_OK;
  }
  KR_TRY(take_adjoint(arena, upper, lower));
  KR_TRY(take_adjoint(arena, lower, upper));
  for (int32_t k = 0; analysis->symmetry == KR_SYMMETRIC && k < kr_csr_nnz(lower); k++) {
    kr_put_entry(lower, k, lower->col_idx[k], conj(kr_value_at(lower, k)));
  }
  return KR_OK;
}

kr_status kr_upload_factors(const kr_analysis *analysis, kr_arena *arena, kr_factors *factors,
                            kr_precond *out) {
  KR_TRY(kr_precond_create(analysis, &substitution_type, sizeof(substitution), out));
  substitution *self = out->op->data;
  KR_TRY(kr_arena_charge(&out->arena, (double)work_bytes(out->op)));
  KR_TRY(upload_permutation(analysis, factors, 0, out));
  KR_TRY(upload_permutation(analysis, factors, 1, out));
  KR_TRY(kr_precond_upload(analysis, KR_OF_ONE_RANK(&factors->inverse_pivots), 1, out,
                           &self->inverse_pivots));

  KR_TRY(analysis->context->backend->host_memory ? KR_OK
                                                 : sort_triangles(analysis, arena, factors));
  self->upper.form = KR_UNIT_UPPER;
  KR_TRY(upload_triangle(analysis, arena, &factors->upper, &self->upper, out));
  if (factors->lower.row_ptr) {
    KR_TRY(upload_triangle(analysis, arena, &factors->lower, &self->lower, out));
  } else {
    self->lower = self->upper;
    self->lower.form =
        analysis->symmetry == KR_HERMITIAN ? KR_UNIT_UPPER_ADJOINT : KR_UNIT_UPPER_TRANSPOSED;
  }
  KR_TRY(plan(analysis->context, &self->lower, out));
  return plan(analysis->context, &self->upper, out);
}
