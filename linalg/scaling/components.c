#include "linalg/scaling/components.h"

#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/sparse/csr_transfer.h"

void kr_components_release(kr_components *blocks) {
  free(blocks->of_row);
  *blocks = (kr_components){0};
}

static kr_status find_components(kr_context *context, const kr_matrix *a, void *scratch,
                                 kr_components *out) {
  const kr_array steps = kr_array_vector(context, scratch, KR_I32, a->rows);
  KR_TRY(kr_clear(&steps));
  kr_row_task task = {
      KR_ROWS_JOIN, {a->dtype, .rows = a->rows}, .matrix = a, .dtype = a->dtype, .out = steps.data};
  kr_row_extremes found;
  KR_TRY(KR_BACKEND(context, sparse.row_task, &task, NULL));
  task.step = KR_ROWS_ROOTS;
  task.matrix = NULL;
  KR_TRY(KR_BACKEND(context, sparse.row_task, &task, &found));
  if (found.of[KR_LATEST_ROOT] == 0) {
    return KR_OK;
  }

  KR_TRY(kr_host_allocate(a->rows, sizeof *out->of_row, (void **)&out->of_row));
  KR_TRY(kr_copy(&steps, (kr_array[]){kr_array_vector(NULL, out->of_row, KR_I32, a->rows)}));
  out->count = 0;
  for (int64_t row = 0; row < a->rows; row++) {
    const int32_t step = out->of_row[row];
    out->of_row[row] = step == 0 ? out->count++ : out->of_row[row - step];
  }
  return KR_OK;
}

/* One product shows that most dense matrices are connected, and spares listing their entries. */
static kr_status has_full_column(kr_operator *a, bool *out) {
  const kr_dtype dtype = a->info.dtype;
  const int64_t shape[] = {2, a->info.rows};
  KR_SCOPED_TEMPORARIES(scope);
  kr_array on_host;
  kr_array vectors;
  KR_TRY(kr_scope_array(&scope, NULL, dtype, 2, shape, &on_host));
  KR_TRY(kr_clear(&on_host));
  kr_store(on_host.data, dtype, 0, (kr_complex){1, 0});
  KR_TRY(kr_scope_copy(&scope, a->context, &on_host, &vectors));

  const kr_matvec matvec = kr_matvec_of(a, dtype);
  KR_TRY(kr_matvec_apply(&matvec, vectors.data, (char *)vectors.data + vectors.strides[0]));
  KR_TRY(kr_copy(&vectors, &on_host));
  *out = true;
  for (int64_t row = 1; row < shape[1]; row++) {
    *out &= kr_abs(kr_load(on_host.data, dtype, shape[1] + row)) > 0;
  }
  return KR_OK;
}

static kr_status find_by_listing(kr_operator *a, kr_components *out) {
  bool is_connected = false;
  KR_TRY(a->product_work > 0 ? has_full_column(a, &is_connected) : KR_OK);
  if (is_connected) {
    return KR_OK;
  }
  kr_budget uncounted = {.context = a->context};
  KR_SCOPED_ARENA(arena, &uncounted);
  kr_host_csr e;
  KR_TRY(kr_csr_of(&arena, a, kr_reals_per_entry(a->info.dtype), &e));
  const kr_matrix listed = {kr_widest_of_kind(a->info.dtype), e.rows, e.cols, kr_csr_nnz(&e),
                            .csr = {e.row_ptr, e.col_idx, e.values}};
  int32_t *scratch = NULL;
  KR_TRY(KR_ARENA_ALLOC(&arena, scratch, e.rows));
  return find_components(kr_context_resolve(NULL), &listed, scratch, out);
}

kr_status kr_components_refresh(kr_operator *a, const kr_row_norms *norms, void *scratch,
                                kr_components *blocks) {
  const int64_t version = kr_version_of(a);
  if (blocks->version == version) {
    return KR_OK;
  }
  kr_components_release(blocks);
  blocks->count = 1;
  const kr_matrix *stored = kr_readable_part(a);
  if (a->has_entries && a->info.rows > 1 && a->info.rows <= KR_MAX_INDEX &&
      !(stored && norms->probes == 0 && norms->is_connected)) {
    KR_TRY(stored ? find_components(a->context, stored, scratch, blocks)
                  : find_by_listing(a, blocks));
  }
  blocks->version = version;
  return KR_OK;
}
