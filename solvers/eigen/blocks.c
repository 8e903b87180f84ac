#include "solvers/eigen/blocks.h"

#include "krait/factor.h"
#include "linalg/array/buffer.h"
#include "linalg/operator/matvec.h"
#include "solvers/eigen/tall_product.h"

static kr_array matrix_at(kr_context *context, void *data, kr_dtype dtype, int64_t rows,
                          int64_t cols, int64_t size, int64_t stride) {
  return (kr_array){data, context, dtype, 2, .shape = {rows, cols}, .strides = {size, stride}};
}

/* A real one is a view of the real parts. */
static kr_array small_array(const kr_small *a) {
  const int64_t size = sizeof *a->entries;
  return matrix_at(NULL, a->entries, a->is_real ? KR_F64 : KR_C128, a->rows, a->cols, size,
                   size * a->rows);
}

kr_status kr_small_create(kr_arena *arena, int64_t rows, int64_t cols, bool is_real,
                          kr_small *out) {
  *out = (kr_small){rows, cols, is_real, NULL};
  return kr_sync_status(arena->budget->context, KR_ARENA_ALLOC(arena, out->entries, rows * cols));
}

kr_status kr_small_multiply(kr_arena *arena, kr_transpose op, const kr_small *a, const kr_small *b,
                            kr_small *out) {
  kr_context *context = arena->budget->context;
  const kr_small left = *a;
  const kr_small right = *b;
  KR_TRY(kr_small_create(arena, op == KR_NO_TRANSPOSE ? left.rows : left.cols, right.cols,
                         left.is_real, out));
  const kr_array arrays[] = {small_array(&left), small_array(&right), small_array(out)};
  return kr_sync_status(context, kr_gemm((kr_complex){1, 0}, op, &arrays[0], KR_NO_TRANSPOSE,
                                         &arrays[1], (kr_complex){0, 0}, &arrays[2]));
}

/* Ranks on different processors could find different bases. */
static kr_status agree_on(kr_context *context, kr_status status, const kr_small *a) {
  KR_TRY(kr_sync_status(context, status));
  return kr_bcast(context, 0, a->entries, (size_t)(a->rows * a->cols) * sizeof *a->entries);
}

kr_status kr_small_eigh(kr_context *context, const kr_small *a, double *values) {
  const kr_array matrix = small_array(a);
  const kr_array vector = kr_array_vector(NULL, values, KR_F64, a->rows);
  KR_TRY(agree_on(context, kr_eigh(&matrix, &vector, &matrix), a));
  return kr_bcast(context, 0, values, (size_t)a->rows * sizeof *values);
}

kr_status kr_small_orthonormalize(kr_arena *arena, const kr_small *a) {
  kr_small triangle;
  KR_TRY(kr_small_create(arena, a->cols, a->cols, a->is_real, &triangle));
  const kr_array q = small_array(a);
  const kr_array r = small_array(&triangle);
  return agree_on(arena->budget->context, kr_qr(&q, KR_ECONOMY, &q, &r), a);
}

kr_status kr_block_copy(kr_context *context, const kr_basis *from, const kr_basis *to) {
  for (int64_t k = 0; k < from->count; k++) {
    KR_TRY(kr_vector_scale(context, from->space, 1, kr_basis_at(from, k), kr_basis_at(to, k)));
  }
  return KR_OK;
}

/* A sparse matrix would first transpose the block, which takes longer than the products. */
kr_status kr_block_apply(kr_operator *op, const kr_basis *x, const kr_basis *y) {
  if (kr_readable_part(op) && op->info.dtype == x->space.dtype) {
    const kr_matvec matvec = kr_matvec_of(op, x->space.dtype);
    for (int64_t k = 0; k < x->count; k++) {
      KR_TRY(kr_matvec_apply(&matvec, kr_basis_at(x, k), kr_basis_at(y, k)));
    }
    return KR_OK;
  }
  const kr_array from = kr_basis_array(op->context, x);
  const kr_array to = kr_basis_array(op->context, y);
  return kr_sync_status(op->context, kr_operator_apply(op, &from, &to));
}

/* Column-major, with the blocks' dtype. */
static kr_status allocate_like(kr_scope *scope, kr_context *context, kr_dtype dtype,
                               const kr_small *like, kr_array *out) {
  const int64_t size = kr_scalar_size(dtype);
  KR_TRY(kr_scope_array(scope, context, dtype, 1, &(int64_t){like->rows * like->cols}, out));
  *out = matrix_at(context, out->data, dtype, like->rows, like->cols, size, size * like->rows);
  return KR_OK;
}

static kr_status gram_locally(kr_context *context, const kr_basis *u, const kr_basis *v,
                              const kr_small *out) {
  KR_SCOPED_TEMPORARIES(scope);
  const kr_array blocks[] = {kr_basis_array(context, u), kr_basis_array(context, v)};
  kr_array gram;
  KR_TRY(allocate_like(&scope, NULL, u->space.dtype, out, &gram));
  KR_TRY(KR_RANK_LOCAL(context, kr_tall_gram(&blocks[0], &blocks[1], &gram)));
  for (int64_t k = 0; k < out->rows * out->cols; k++) {
    out->entries[k] = kr_number_of(kr_load(gram.data, u->space.dtype, k));
  }
  return KR_OK;
}

kr_status kr_block_gram(kr_arena *arena, const kr_basis *u, const kr_basis *v, kr_small *out) {
  kr_context *context = arena->budget->context;
  KR_TRY(kr_small_create(arena, u->count, v->count, !kr_is_complex(u->space.dtype), out));
  KR_TRY(kr_sync_status(context, gram_locally(context, u, v, out)));
  return kr_allreduce_sum(context, out->entries,
                          (size_t)(out->rows * out->cols) * sizeof *out->entries);
}

static kr_status upload(kr_scope *scope, kr_context *context, kr_dtype dtype, const kr_small *c,
                        kr_array *out) {
  kr_array on_host;
  KR_TRY(allocate_like(scope, NULL, dtype, c, &on_host));
  KR_TRY(allocate_like(scope, context, dtype, c, out));
  for (int64_t k = 0; k < c->rows * c->cols; k++) {
    kr_store(on_host.data, dtype, k, kr_complex_of(c->entries[k]));
  }
  return kr_copy(&on_host, out);
}

kr_status kr_block_subtract(kr_context *context, const kr_basis *u, const kr_small *c,
                            const kr_basis *v) {
  KR_SCOPED_TEMPORARIES(scope);
  const kr_array blocks[] = {kr_basis_array(context, u), kr_basis_array(context, v)};
  kr_array factors;
  const kr_status status = upload(&scope, context, u->space.dtype, c, &factors);
  return kr_sync_status(
      context, status ? status : kr_tall_times_small(-1, &blocks[0], &factors, 1, &blocks[1]));
}

/* Some rows at a time, so that the work space is small and, on a CPU, stays in the cache. */
static kr_status rotate_locally(kr_context *context, const kr_basis *u, const kr_small *c) {
  const int64_t work_bytes = context->backend->host_memory ? 2 << 20 : 256 << 20;
  const kr_dtype dtype = u->space.dtype;
  const int64_t size = kr_scalar_size(dtype);
  const int64_t most_rows = kr_min(u->space.length, kr_max(1024, work_bytes / size / c->cols));
  KR_SCOPED_TEMPORARIES(scope);
  kr_array factors;
  kr_array work;
  KR_TRY(upload(&scope, context, dtype, c, &factors));
  KR_TRY(kr_scope_array(&scope, context, dtype, 1, &(int64_t){most_rows * c->cols}, &work));
  for (int64_t first = 0; first < u->space.length; first += most_rows) {
    const int64_t rows = kr_min(most_rows, u->space.length - first);
    kr_array part =
        matrix_at(context, (char *)u->first + first * size, dtype, rows, c->rows, size, u->stride);
    const kr_array rotated = matrix_at(context, work.data, dtype, rows, c->cols, size, rows * size);
    KR_TRY(kr_tall_times_small(1, &part, &factors, 0, &rotated));
    part.shape[1] = c->cols;
    KR_TRY(kr_copy(&rotated, &part));
  }
  return KR_OK;
}

kr_status kr_block_rotate(kr_context *context, const kr_basis *u, const kr_small *c) {
  return kr_sync_status(context, c->cols > 0 ? rotate_locally(context, u, c) : KR_OK);
}
