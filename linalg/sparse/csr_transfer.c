#include "linalg/sparse/csr_transfer.h"

#include "kernels/runtime/memory.h"
#include "linalg/array/array.h"
#include "linalg/operator/vector.h"

static kr_status download(kr_context *context, const void *data, int64_t bytes, void *host) {
  return bytes > 0 ? KR_BACKEND(context, memory.download, data, (size_t)bytes, host) : KR_OK;
}

kr_status kr_csr_download(kr_arena *arena, const kr_operator *op, int reals, kr_host_csr *out) {
  const kr_matrix *a = op->matrix;
  const int64_t index = sizeof(int32_t);
  KR_TRY(kr_csr_create(arena, a->rows, a->cols, reals, a->nonzeros, out));
  KR_TRY(download(op->context, a->csr.row_ptr, (a->rows + 1) * index, out->row_ptr));
  KR_TRY(download(op->context, a->csr.col_idx, a->nonzeros * index, out->col_idx));

  const kr_dtype wide = reals == 1 ? KR_F64 : KR_C128;
  const int64_t bytes = a->nonzeros * kr_scalar_size(a->dtype);
  if (a->dtype == wide) {
    return download(op->context, a->csr.values, bytes, out->values);
  }
  KR_SCOPED_ARENA(scratch, arena->budget);
  char *narrow = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, narrow, bytes));
  KR_TRY(download(op->context, a->csr.values, bytes, narrow));
  for (int64_t k = 0; k < a->nonzeros; k++) {
    kr_store(out->values, wide, k, kr_load(narrow, a->dtype, k));
  }
  return KR_OK;
}

static kr_status upload(kr_arena *arena, kr_context *context, const void *host, int64_t count,
                        size_t size, void **out) {
  KR_TRY(kr_arena_charge(arena, (double)count * (double)size));
  return kr_allocate_copy(context, host, count, size, out);
}

kr_status kr_upload_reals(kr_arena *arena, kr_context *context, kr_dtype dtype,
                          const double *values, int64_t count, void **out) {
  if (!kr_is_single(dtype)) {
    return upload(arena, context, values, count, sizeof *values, out);
  }
  KR_SCOPED_ARENA(scratch, arena->budget);
  float *narrow = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, narrow, count));
  for (int64_t k = 0; k < count; k++) {
    narrow[k] = (float)values[k];
  }
  return upload(arena, context, narrow, count, sizeof *narrow, out);
}

kr_status kr_upload_csr(kr_arena *arena, kr_context *context, kr_dtype dtype, const kr_host_csr *a,
                        kr_csr *out) {
  const int64_t count = kr_csr_nnz(a);
  KR_TRY(upload(arena, context, a->row_ptr, a->rows + 1, sizeof(int32_t), (void **)&out->row_ptr));
  KR_TRY(upload(arena, context, a->col_idx, count, sizeof(int32_t), (void **)&out->col_idx));
  return kr_upload_reals(arena, context, dtype, a->values, count * a->reals_per_entry,
                         &out->values);
}

/* Into arrays that have room for values of double precision. */
static kr_status write_terms(kr_arena *arena, const kr_operator *op, const kr_device_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const kr_space values = {op->matrix->dtype, out->nonzeros};
  kr_csr csr = {.row_ptr = out->row_ptr};
  KR_TRY(KR_BACKEND(op->context, sparse.write_rows, op->matrix, &csr));
  KR_TRY(kr_prefix_sum(arena, out->row_ptr, out->rows, &(int32_t){0}));
  csr.col_idx = out->col_idx;
  if (!kr_is_single(values.dtype)) {
    csr.values = out->values;
    return KR_BACKEND(op->context, sparse.write_rows, op->matrix, &csr);
  }
  KR_TRY(kr_arena_resize(&scratch, kr_space_bytes(values), 1, &csr.values));
  KR_TRY(KR_BACKEND(op->context, sparse.write_rows, op->matrix, &csr));
  return kr_vector_convert(op->context, values, 1, csr.values, out->values);
}

kr_status kr_device_csr_of(kr_arena *arena, const kr_operator *op, kr_device_csr *out) {
  const kr_matrix *a = op->matrix;
  KR_TRY(kr_check_csr_size(a->nonzeros));
  *out = (kr_device_csr){
      (int32_t)a->rows, (int32_t)a->cols, (int32_t)a->nonzeros, kr_reals_per_entry(a->dtype),
      a->csr.row_ptr,   a->csr.col_idx,   a->csr.values};
  if (a->terms) {
    KR_TRY(kr_device_csr_allocate(arena, out));
    return write_terms(arena, op, out);
  }
  if (!kr_is_single(a->dtype)) {
    return KR_OK;
  }
  KR_TRY(KR_ARENA_ALLOC(arena, out->values, a->nonzeros * out->reals_per_entry));
  return kr_vector_convert(op->context, (kr_space){a->dtype, a->nonzeros}, 1, a->csr.values,
                           out->values);
}

static kr_status copy_array(kr_context *from, void *source, kr_context *to, void *target,
                            kr_space space) {
  return kr_copy((kr_array[]){kr_array_vector(from, source, space.dtype, space.length)},
                 (kr_array[]){kr_array_vector(to, target, space.dtype, space.length)});
}

kr_status kr_device_csr_copy(kr_arena *arena, kr_context *from, const kr_device_csr *a,
                             kr_device_csr *out) {
  const kr_device_csr given = *a;
  const kr_space values = {KR_F64, (int64_t)given.nonzeros * given.reals_per_entry};
  kr_context *to = arena->device;
  *out = given;
  KR_TRY(kr_device_csr_allocate(arena, out));
  KR_TRY(copy_array(from, given.row_ptr, to, out->row_ptr, (kr_space){KR_I32, given.rows + 1L}));
  KR_TRY(copy_array(from, given.col_idx, to, out->col_idx, (kr_space){KR_I32, given.nonzeros}));
  return copy_array(from, given.values, to, out->values, values);
}

kr_status kr_operator_from_csr(kr_arena *arena, kr_context *context, kr_dtype dtype,
                               const kr_host_csr *a, kr_operator **out) {
  KR_SCOPED_DEVICE_ARENA(scratch, arena->budget, kr_context_resolve(context));
  kr_device_csr copy = kr_csr_view(a);
  KR_TRY(kr_device_csr_copy(&scratch, NULL, &copy, &copy));
  return kr_operator_adopt_csr(&scratch, &copy, (kr_adoption){dtype, KR_LAYOUT_LEAN, arena}, out);
}
