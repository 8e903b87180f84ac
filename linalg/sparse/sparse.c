/* A stored sparse matrix as an operator. Its pattern is analysed once, on the host. Whenever its
   values change, the device permutes them from the caller's order into the stored layout. */
#include "krait/sparse.h"

#include <inttypes.h>

#include "linalg/sparse/csr_transfer.h"
#include "linalg/sparse/layout.h"
#include "linalg/sparse/pattern.h"
#include "linalg/sparse/stored_adjoint.h"

typedef struct sparse {
  kr_matrix matrix;
  kr_assembly assembly;
  int64_t value_count; /* as the caller gives them */
  kr_stored_adjoint adjoint;
} sparse;

static kr_status set_values(kr_operator *op, const kr_array *values) {
  const sparse *self = op->data;
  KR_REQUIRE(values->ndim == 1 && values->shape[0] == self->value_count,
             "the values have shape %s, but the matrix was made from %" PRId64,
             kr_format_shape(values).text, self->value_count);
  kr_array staged;
  kr_buffer *copy = NULL;
  kr_status status = kr_array_stage(values, op->context, &staged, &copy);
  if (status == KR_OK) {
    status =
        KR_BACKEND(op->context, sparse.load_values, &self->matrix, &self->assembly, staged.data);
  }
  kr_buffer_destroy(copy);
  return status;
}

static void destroy(kr_operator *op) {
  sparse *self = op->data;
  kr_matrix_release(op->context, &self->matrix);
  kr_release(op->context, self->assembly.starts);
  kr_release(op->context, self->assembly.sources);
  kr_stored_adjoint_destroy(&self->adjoint);
}

/* SpMM gives each row to one thread, so a GPU matrix with long rows uses one SpMV per column. */
static bool takes_block(const kr_operator *op, const kr_array *x, const kr_array *y) {
  const int64_t size = kr_dtype_size(x->dtype);
  return x->shape[1] > 1 && x->strides[1] == size && y->strides[1] == size &&
         op->matrix->segment_count == 0;
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  return x->ndim == 2 ? KR_BACKEND(op->context, sparse.spmm_row_major, op->matrix, x, y)
                      : kr_matrix_apply(op, x, y);
}

static kr_status entries(kr_operator *op, kr_scope *scope, kr_sparse *out) {
  (void)scope;
  return kr_operator_get_entries(op, out);
}

static kr_status find_adjoint(kr_operator *op, kr_operator **out) {
  return kr_stored_adjoint_find(&((sparse *)op->data)->adjoint, op, entries, out);
}

static kr_status list_entries(kr_operator *op, kr_arena *arena, int reals, kr_host_csr *out) {
  const kr_matrix *a = op->matrix;
  if (!op->context->backend->host_memory || a->dtype != (reals == 1 ? KR_F64 : KR_C128)) {
    return kr_csr_download(arena, op, reals, out);
  }
  *out = (kr_host_csr){(int32_t)a->rows, (int32_t)a->cols, reals,      a->csr.row_ptr,
                       a->csr.col_idx,   a->csr.values,    a->nonzeros};
  return KR_OK;
}

static const kr_operator_type sparse_type = {
    .name = "a sparse matrix",
    .apply = apply,
    .takes_block = takes_block,
    .find_adjoint = find_adjoint,
    .set_values = set_values,
    .destroy = destroy,
    .find_asymmetry = kr_matrix_find_asymmetry,
    .list_entries = list_entries,
};

/* Uploads indices and frees the host's copy at once, so that no large array is held twice. */
static kr_status move_indices(kr_context *context, kr_indices *host, int64_t count, void *out) {
  KR_TRY(kr_allocate_copy(context, host->at, count, sizeof(int32_t), out));
  kr_indices_destroy(host);
  return KR_OK;
}

static kr_status create(kr_context *context, const kr_operator_info *info, kr_operator **out) {
  KR_TRY(kr_operator_create(&sparse_type, context, info, sizeof(sparse), out));
  sparse *self = (*out)->data;
  self->matrix = (kr_matrix){
      .dtype = info->dtype, .rows = info->rows, .cols = info->cols, .nonzeros = info->nonzeros};
  kr_stored_adjoint_start(&self->adjoint);
  (*out)->matrix = &self->matrix;
  return KR_OK;
}

/* `arena` is null for a caller's matrix. Internal matrices, such as multigrid levels, are charged
   to `arena`, and are applied too few times to repay the cost of grouping their rows. */
static kr_status lay_out(kr_arena *arena, kr_operator *op, const kr_csr *pattern) {
  kr_matrix *a = &((sparse *)op->data)->matrix;
  const bool gathers = op->context->backend->gathers_slices;
  KR_SCOPED(kr_layout_destroy) kr_layout layout = {0};
  KR_TRY(kr_layout_csr(pattern, a->rows, gathers, &layout));
  if (arena) {
    KR_TRY(kr_arena_charge(arena, (double)kr_layout_bytes(&layout, a->dtype)));
  } else if (!gathers) {
    KR_TRY(kr_layout_group_rows(pattern, a, &layout));
  }
  return kr_layout_upload(&layout, op->context, a);
}

static kr_status upload_pattern(kr_context *context, kr_pattern *pattern, sparse *self) {
  kr_matrix *a = &self->matrix;
  KR_TRY(move_indices(context, &pattern->starts, a->rows + 1, &a->csr.row_ptr));
  KR_TRY(move_indices(context, &pattern->columns, a->nonzeros, &a->csr.col_idx));
  if (pattern->source_starts.at) {
    KR_TRY(move_indices(context, &pattern->source_starts, a->nonzeros + 1, &self->assembly.starts));
  }
  if (pattern->sources.at) {
    KR_TRY(
        move_indices(context, &pattern->sources, pattern->source_count, &self->assembly.sources));
  }
  return kr_allocate(context, a->nonzeros, (size_t)kr_dtype_size(a->dtype), &a->csr.values);
}

static kr_status build(kr_context *context, const kr_sparse *matrix, kr_operator **out) {
  KR_SCOPED(kr_pattern_destroy) kr_pattern pattern = {0};
  KR_TRY(kr_pattern_of(matrix, &pattern));
  const kr_operator_info info = {.rows = matrix->rows,
                                 .cols = matrix->cols,
                                 .nonzeros = pattern.nonzeros,
                                 .dtype = matrix->values.dtype,
                                 .symmetry = matrix->symmetry};
  KR_TRY(create(context, &info, out));
  kr_operator *op = *out;
  sparse *self = op->data;
  self->value_count = matrix->values.shape[0];

  KR_TRY(lay_out(NULL, op, &(kr_csr){pattern.starts.at, pattern.columns.at, NULL}));
  KR_TRY(upload_pattern(op->context, &pattern, self));
  KR_TRY(set_values(op, &matrix->values));
  return kr_context_synchronize(op->context); /* the caller may now free its arrays */
}

kr_status kr_operator_from_csr(kr_arena *arena, kr_context *context, kr_dtype dtype,
                               const kr_host_csr *a, kr_operator **out) {
  const kr_operator_info info = {
      .rows = a->rows, .cols = a->cols, .nonzeros = kr_csr_nnz(a), .dtype = dtype};
  KR_TRY(create(context, &info, out));
  kr_operator *op = *out;
  sparse *self = op->data;
  KR_TRY(kr_upload_csr(arena, op->context, dtype, a, &self->matrix.csr));
  KR_TRY(lay_out(arena, op, &(kr_csr){a->row_ptr, a->col_idx, NULL}));
  return KR_BACKEND(op->context, sparse.load_values, op->matrix, &self->assembly,
                    op->matrix->csr.values);
}

kr_status kr_operator_sparse(kr_context *context, const kr_sparse *matrix, kr_operator **out) {
  KR_RETURN_OPERATOR(context, out, build(context, matrix, out));
}

kr_status kr_operator_get_entries(const kr_operator *op, kr_sparse *out) {
  KR_REQUIRE(op && out, "kr_operator_get_entries: %s is null", op ? "out" : "the operator");
  KR_REQUIRE(!op->diag_block,
             "kr_operator_get_entries: a distributed matrix cannot give them in one piece");
  KR_REQUIRE(op->type == &sparse_type, "kr_operator_get_entries: %s stores no entries",
             op->type->name);
  const kr_matrix *a = op->matrix;
  *out = (kr_sparse){
      .format = KR_CSR,
      .symmetry = op->info.symmetry,
      .rows = a->rows,
      .cols = a->cols,
      .row_index = kr_array_vector(op->context, a->csr.row_ptr, KR_I32, a->rows + 1),
      .col_index = kr_array_vector(op->context, a->csr.col_idx, KR_I32, a->nonzeros),
      .values = kr_array_vector(op->context, a->csr.values, a->dtype, a->nonzeros),
  };
  return KR_OK;
}
