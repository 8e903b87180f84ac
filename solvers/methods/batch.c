#include "solvers/methods/batch.h"

#include "linalg/array/array.h"

void kr_batch_drop_stopped(kr_batch *batch) {
  int64_t kept = 0;
  for (int64_t k = 0; k < batch->count; k++) {
    kr_run *run = batch->runs[k];
    if (run->stop == KR_STOP_NONE && !run->monitor->has_stopped) {
      batch->runs[kept++] = run;
    }
  }
  batch->count = kept;
}

static kr_status spmm_columns(const kr_batch *batch, const kr_matvec *matvec) {
  for (int64_t first = 0; first < batch->count; first += KR_MAX_COLUMNS) {
    kr_columns columns = {.count = (int)kr_min(batch->count - first, KR_MAX_COLUMNS),
                          .work = batch->blocks[0]};
    for (int k = 0; k < columns.count; k++) {
      columns.x[k] = batch->runs[first + k]->request.from;
      columns.y[k] = batch->runs[first + k]->request.to;
    }
    KR_TRY(KR_BACKEND_DEFERRED(matvec->op->context, sparse.spmm_columns, matvec->op->matrix,
                               &columns));
  }
  return KR_OK;
}

/* Copies each run's x into the first block, or its y out of the second. */
static kr_status move_columns(const kr_batch *batch, bool is_y) {
  const kr_system *system = &batch->runs[0]->system;
  const kr_space space = is_y == batch->runs[0]->request.is_adjoint ? system->space : system->range;
  const kr_array shape = {.ndim = 2, .shape = {space.length, batch->count}};
  const kr_array block = kr_array_like(&shape, system->context, batch->blocks[is_y], space.dtype);
  for (int64_t k = 0; k < batch->count; k++) {
    const kr_product_request *request = &batch->runs[k]->request;
    const kr_array column = kr_column_of(&block, k);
    const kr_array own = kr_array_vector(
        system->context, is_y ? request->to : (void *)request->from, space.dtype, space.length);
    KR_TRY(kr_defer(system->context, is_y ? kr_copy(&column, &own) : kr_copy(&own, &column)));
  }
  return KR_OK;
}

kr_status kr_batch_multiply(const kr_batch *batch) {
  const kr_run *first = batch->runs[0];
  const kr_matvec *matvec = first->request.is_adjoint ? &first->system.adjoint : &first->system.a;
  const kr_matrix *matrix = kr_matrix_of(matvec);
  for (int64_t k = 0; k < batch->count; k++) {
    batch->runs[k]->request.matrix = batch->count == 1 ? matrix : NULL;
  }
  if (matrix) {
    return batch->count == 1 ? KR_OK : spmm_columns(batch, matvec);
  }
  if (batch->count > 1 && batch->blocks[1]) {
    KR_TRY(move_columns(batch, false));
    KR_TRY(kr_matvec_apply_block(matvec, batch->count, batch->blocks[0], batch->blocks[1]));
    return move_columns(batch, true);
  }
  for (int64_t k = 0; k < batch->count; k++) {
    KR_TRY(kr_matvec_apply(matvec, batch->runs[k]->request.from, batch->runs[k]->request.to));
  }
  return KR_OK;
}

/* The vectors of `count` runs that lie `stride` bytes apart, as the columns of one array. */
static kr_array columns_at(const kr_system *system, const void *first, int64_t count,
                           int64_t stride) {
  return kr_basis_array(system->context, &(kr_basis){system->space, count, (void *)first, stride});
}

/* The workspace lays all columns out alike, so their `scratch` vectors show their distance. */
kr_status kr_batch_precondition(const kr_batch *batch) {
  for (int64_t first = 0, count = 1; first < batch->count; first += count) {
    kr_run *const *runs = batch->runs + first;
    const kr_system *system = &runs[0]->system;
    const int64_t stride =
        first + 1 < batch->count ? (char *)runs[1]->scratch - (char *)runs[0]->scratch : 0;
    for (count = 1; first + count < batch->count &&
                    (char *)runs[count]->scratch - (char *)runs[0]->scratch == count * stride;) {
      count++;
    }
    kr_operator *m = system->m.op;
    const kr_array x = columns_at(system, runs[0]->request.from, count, stride);
    const kr_array y = columns_at(system, runs[0]->request.to, count, stride);
    const bool takes_all =
        m->info.dtype == x.dtype && m->type->takes_block && m->type->takes_block(m, &x, &y);
    count = takes_all ? count : 1;
    KR_TRY(count > 1 ? system->m.apply(m, &x, &y) : kr_precondition(system, x.data, y.data));
  }
  return KR_OK;
}

kr_status kr_batch_step(kr_batch batch, kr_status (*step)(kr_run *run)) {
  for (; batch.count > 0; kr_batch_drop_stopped(&batch)) {
    KR_TRY(kr_batch_multiply(&batch));
    for (int64_t k = 0; k < batch.count; k++) {
      KR_TRY(step(batch.runs[k]));
    }
  }
  return KR_OK;
}
