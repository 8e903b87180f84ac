#include "linalg/distributed/matrix.h"

#include <inttypes.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/operator/matvec.h"
#include "linalg/sparse/csr_transfer.h"

kr_status kr_distributed_begin(const kr_operator *op, const void *x) {
  return kr_halo_start(&kr_distributed_of(op)->halo, x);
}

kr_status kr_distributed_complete(const kr_operator *op, double factor, void *y,
                                  const void *partner, double *sum) {
  const kr_distributed *self = kr_distributed_of(op);
  kr_gather_scatter coupled = self->coupled;
  KR_TRY(kr_halo_finish(&self->halo));
  if (coupled.space.length == 0) {
    return KR_OK;
  }
  coupled.whole = y;
  coupled.factor = factor;
  coupled.partner = partner;
  coupled.matrix = self->blocks[KR_OFFDIAG]->matrix;
  coupled.source = self->halo.in.values;
  kr_sums added = {0, 0};
  KR_TRY(KR_BACKEND_DEFERRED(op->context, vectors.scatter, &coupled, &added));
  *sum += added.first;
  return KR_OK;
}

kr_status kr_distributed_apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  const kr_matvec own = kr_matvec_of(kr_distributed_of(op)->blocks[KR_DIAG], op->info.dtype);
  KR_TRY(kr_distributed_begin(op, x->data));
  KR_TRY(kr_matvec_apply(&own, x->data, y->data));
  return kr_distributed_complete(op, 1, y->data, NULL, &(double){0});
}

static kr_status apply_adjoint_of(kr_operator *block, const void *x, void *y) {
  kr_matvec adjoint;
  const kr_status status = kr_adjoint_of(block, block->info.dtype, &adjoint);
  return status == KR_OK ? kr_matvec_apply(&adjoint, x, y) : kr_defer(block->context, status);
}

static kr_status apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  const kr_distributed *self = kr_distributed_of(op);
  if (op->is_square && self->asymmetries[true].row < 0) {
    return kr_distributed_apply(op, x, y);
  }
  kr_gather_scatter coupled = self->coupled;
  coupled.whole = x->data;
  KR_TRY(coupled.space.length > 0 ? KR_BACKEND_DEFERRED(op->context, vectors.gather, &coupled)
                                  : KR_OK);
  KR_TRY(apply_adjoint_of(self->blocks[KR_OFFDIAG], coupled.part, self->halo.in.values));
  KR_TRY(kr_halo_start_adjoint(&self->halo));
  KR_TRY(apply_adjoint_of(self->blocks[KR_DIAG], x->data, y->data));
  return kr_halo_finish_adjoint(&self->halo, y->data);
}

/* Splits the caller's values between the two blocks, on the device. */
static kr_status split_values(const kr_operator *op, const kr_array *values, kr_scope *scope,
                              kr_array shares[KR_BLOCKS]) {
  const kr_distributed *self = kr_distributed_of(op);
  KR_REQUIRE(kr_same_shape(values, &self->given),
             "the values have shape %s, but this rank's rows were made from %s",
             kr_format_shape(values).text, kr_format_shape(&self->given).text);
  kr_array given = *values;
  if (!kr_is_local(values, op->context) || !kr_is_contiguous(values)) {
    KR_TRY(kr_scope_copy(scope, op->context, values, &given));
  }
  const int32_t *picks = self->picks;
  for (int k = 0; k < KR_BLOCKS; picks += self->value_counts[k++]) {
    const kr_space space = {values->dtype, self->value_counts[k]};
    KR_TRY(kr_scope_array(scope, op->context, space.dtype, 1, &space.length, &shares[k]));
    const kr_gather_scatter share = {space, picks, shares[k].data, .whole = given.data};
    KR_TRY(space.length > 0 ? KR_BACKEND(op->context, vectors.gather, &share) : KR_OK);
  }
  return KR_OK;
}

static kr_status replace_values(kr_operator *op, const kr_array *values) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_array shares[KR_BLOCKS];
  KR_TRY(split_values(op, values, &scope, shares));
  for (int k = 0; k < KR_BLOCKS; k++) {
    KR_TRY(kr_operator_set_values(kr_distributed_of(op)->blocks[k], &shares[k]));
  }
  return KR_OK;
}

static kr_status set_values(kr_operator *op, const kr_array *values) {
  KR_TRY(KR_RANK_LOCAL(op->context, replace_values(op, values)));
  return kr_distributed_update_symmetry(op);
}

kr_status kr_distributed_find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out) {
  *out = kr_distributed_of(op)->asymmetries[conjugate];
  return KR_OK;
}

kr_status kr_distributed_list_block(kr_operator *op, kr_arena *arena, int reals, kr_host_csr *out) {
  return kr_csr_of(arena, kr_distributed_of(op)->blocks[KR_DIAG], reals, out);
}

void kr_distributed_destroy(kr_operator *op) {
  kr_distributed *self = kr_distributed_of(op);
  kr_operator_destroy(self->blocks[KR_DIAG]);
  kr_operator_destroy(self->blocks[KR_OFFDIAG]);
  kr_release(op->context, (void *)self->coupled.indices);
  kr_release(op->context, self->coupled.part);
  kr_release(op->context, self->picks);
  kr_halo_destroy(&self->halo);
  kr_arena_end(&self->arena);
}

static const kr_operator_type distributed_type = {
    .name = "a distributed matrix",
    .destroy = kr_distributed_destroy,
    .set_values = set_values,
    KR_DISTRIBUTED_METHODS,
};

static kr_status upload_blocks(kr_operator *op, const kr_array *values, kr_split *split) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_distributed *self = kr_distributed_of(op);
  kr_context *context = op->context;
  kr_array shares[KR_BLOCKS];
  for (int k = 0; k < KR_BLOCKS; k++) {
    self->value_counts[k] = split->blocks[k].values.shape[0];
  }
  KR_TRY(split_values(op, values, &scope, shares));
  for (int k = 0; k < KR_BLOCKS; k++) {
    split->blocks[k].values = shares[k];
    KR_TRY(kr_operator_sparse(context, &split->blocks[k], &self->blocks[k]));
    op->info.nonzeros += self->blocks[k]->info.nonzeros;
  }
  op->diag_block = self->blocks[KR_DIAG]->matrix;
  op->sparse_entries = self->blocks[KR_DIAG];

  kr_gather_scatter *coupled = &self->coupled;
  coupled->space = (kr_space){op->info.dtype, split->blocks[KR_OFFDIAG].rows};
  KR_TRY(kr_allocate_copy(context, self->boundary, coupled->space.length, sizeof *coupled->indices,
                          (void **)&coupled->indices));
  return kr_allocate(context, kr_space_bytes(coupled->space), 1, &coupled->part);
}

static kr_status split_and_upload(kr_operator *op, const kr_sparse *rows, kr_value_source source) {
  kr_distributed *self = kr_distributed_of(op);
  KR_SCOPED_ARENA(scratch, &self->budget);
  kr_split split;
  KR_TRY(kr_split_rows(&self->arena, &scratch, rows, &self->map, &self->boundary, &split));
  for (int64_t k = 0; source.picks && k < rows->values.shape[0]; k++) {
    split.picks[k] = source.picks[split.picks[k]];
  }
  self->given = *source.values;
  KR_TRY(kr_allocate_copy(op->context, split.picks, rows->values.shape[0], sizeof *self->picks,
                          (void **)&self->picks));
  kr_arena_drop(&scratch, split.picks);

  const kr_status status = KR_RANK_LOCAL(op->context, upload_blocks(op, source.values, &split));
  kr_context_trim(op->context); /* frees the split values, which are as large as the matrix */
  return status;
}

kr_status kr_check_distributed_rows(kr_context *context, const kr_sparse *rows, int64_t own_cols) {
  KR_REQUIRE(rows, "the matrix is null");
  KR_REQUIRE(rows->format == KR_CSR || rows->format == KR_COO,
             "the format is %d; a rank's rows must be KR_CSR or KR_COO", (int)rows->format);
  KR_REQUIRE(!rows->one_triangle, "one_triangle is set, but a rank must give its rows whole");
  KR_REQUIRE(own_cols >= 0, "own_cols is %" PRId64 ", which is negative", own_cols);
  double total = (double)own_cols;
  KR_TRY(kr_allreduce_sum(context, &total, sizeof total));
  KR_REQUIRE(total == (double)rows->cols,
             "the matrix has %" PRId64 " columns, but the ranks' own_cols add up to %.0f",
             rows->cols, total);
  return kr_check_same_on_ranks(context,
                                &(kr_named_value){"their values' dtype", rows->values.dtype}, 1);
}

kr_status kr_distributed_build(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                               const kr_value_source *source, kr_operator **out) {
  KR_TRY(kr_check_distributed_rows(context, rows, own_cols));
  if (!kr_ranks_of(context)) {
    return kr_operator_sparse(context, rows, out);
  }
  const kr_operator_info info = {.rows = rows->rows,
                                 .cols = own_cols,
                                 .dtype = rows->values.dtype,
                                 .symmetry = rows->symmetry};
  KR_TRY(kr_operator_create(&distributed_type, context, &info, sizeof(kr_distributed), out));
  kr_operator *op = *out;
  kr_distributed *self = kr_distributed_of(op);
  op->communicates = true;
  op->apply_adjoint = apply_adjoint;
  self->budget.context = context;
  self->arena.budget = &self->budget;

  KR_TRY(kr_columns_map_create(&self->arena, own_cols, &self->map));
  KR_TRY(split_and_upload(op, rows, source ? *source : (kr_value_source){.values = &rows->values}));
  KR_TRY(kr_halo_create(&self->arena, context, info.dtype, &self->map, &self->halo));
  KR_TRY(kr_allreduce_and(context, &op->is_square));
  return kr_distributed_update_symmetry(op);
}

kr_status kr_distributed_create(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                                kr_operator **out) {
  *out = NULL;
  kr_enter(context);
  return kr_operator_publish(context, kr_distributed_build(context, rows, own_cols, NULL, out),
                             out);
}
