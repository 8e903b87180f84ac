/* A stored sparse matrix as an operator. Its pattern is analysed once, on its device. Whenever its
   values change, the device permutes them from the caller's order into the stored layout. */
#include "krait/sparse.h"

#include <inttypes.h>

#include "kernels/runtime/memory.h"
#include "linalg/operator/vector.h"
#include "linalg/sparse/csr_transfer.h"
#include "linalg/sparse/layout.h"
#include "linalg/sparse/pattern.h"
#include "linalg/sparse/snapshot.h"
#include "linalg/sparse/stored_adjoint.h"

typedef struct sparse {
  kr_matrix matrix;
  kr_assembly assembly;
  int64_t value_count; /* as the caller gives them */
  kr_stored_adjoint adjoint;
  kr_snapshots snapshots;
} sparse;

static kr_status set_values(kr_operator *op, const kr_array *values) {
  sparse *self = op->data;
  KR_REQUIRE(values->ndim == 1 && values->shape[0] == self->value_count,
             "the values have shape %s, but the matrix was made from %" PRId64,
             kr_format_shape(values).text, self->value_count);
  KR_TRY(kr_snapshots_detach(&self->snapshots));

  /* Values that need no assembly go straight to their place. */
  const kr_array own =
      kr_array_vector(op->context, self->matrix.csr.values, op->info.dtype, self->value_count);
  kr_array staged = own;
  kr_buffer *copy = NULL;
  kr_status status = self->assembly.sources || kr_is_local(values, op->context)
                         ? kr_array_stage(values, op->context, &staged, &copy)
                         : kr_copy(values, &own);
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
  pthread_mutex_destroy(&self->snapshots.lock);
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

/* The operator takes over the pattern's arrays from `arena`, and `payer` is charged for them. */
static kr_status create(kr_arena *arena, kr_arena *payer, kr_operator_info info,
                        const kr_device_csr *pattern, kr_operator **out) {
  info.rows = pattern->rows;
  info.cols = pattern->cols;
  info.nonzeros = pattern->nonzeros;
  KR_TRY(kr_operator_create(&sparse_type, arena->device, &info, sizeof(sparse), out));
  sparse *self = (*out)->data;
  self->matrix = (kr_matrix){info.dtype, info.rows, info.cols, info.nonzeros,
                             .csr = {pattern->row_ptr, pattern->col_idx, NULL}};
  kr_arena_hand_over(arena, pattern->row_ptr, payer);
  kr_arena_hand_over(arena, pattern->col_idx, payer);
  kr_stored_adjoint_start(&self->adjoint);
  pthread_mutex_init(&self->snapshots.lock, NULL);
  (*out)->matrix = &self->matrix;
  (*out)->sparse_entries = *out;
  return KR_OK;
}

static kr_status build(kr_context *context, const kr_sparse *matrix, kr_operator **out) {
  context = kr_context_resolve(context);
  kr_budget unlimited = {.context = context};
  KR_SCOPED_ARENA(payer, &unlimited);
  KR_SCOPED_DEVICE_ARENA(arena, &unlimited, context);
  kr_pattern pattern;
  KR_TRY(kr_pattern_of(&arena, matrix, &pattern));
  const kr_operator_info info = {.dtype = matrix->values.dtype, .symmetry = matrix->symmetry};
  KR_TRY(create(&arena, NULL, info, &pattern.csr, out));

  sparse *self = (*out)->data;
  kr_matrix *a = &self->matrix;
  self->value_count = matrix->values.shape[0];
  self->assembly = pattern.assembly;
  kr_arena_hand_over(&arena, pattern.assembly.starts, NULL);
  kr_arena_hand_over(&arena, pattern.assembly.sources, NULL);
  kr_arena_end(&arena);
  KR_TRY(kr_lay_out(&payer, context, KR_LAYOUT_FASTEST, a));
  KR_TRY(kr_allocate(context, a->nonzeros, (size_t)kr_dtype_size(a->dtype), &a->csr.values));
  KR_TRY(set_values(*out, &matrix->values));
  return kr_context_synchronize(context); /* the caller may now free its arrays */
}

kr_status kr_operator_load_csr(kr_operator *op, const kr_device_csr *a) {
  const sparse *self = op->data;
  void *own = self->matrix.csr.values;
  const kr_space reals = {KR_F64, (int64_t)a->nonzeros * a->reals_per_entry};
  const bool is_single = kr_is_single(op->info.dtype);
  KR_TRY(is_single ? kr_vector_convert(op->context, reals, 1, a->values, own) : KR_OK);
  return KR_BACKEND(op->context, sparse.load_values, op->matrix, &self->assembly,
                    is_single ? own : a->values);
}

kr_status kr_operator_adopt_csr(kr_arena *arena, const kr_device_csr *a, kr_adoption how,
                                kr_operator **out) {
  KR_TRY(create(arena, how.payer, (kr_operator_info){.dtype = how.dtype}, a, out));
  kr_matrix *matrix = &((sparse *)(*out)->data)->matrix;
  float *narrow = NULL;
  KR_TRY(kr_is_single(how.dtype)
             ? KR_ARENA_ALLOC(arena, narrow, (int64_t)a->nonzeros * a->reals_per_entry)
             : KR_OK);
  matrix->csr.values = narrow ? (void *)narrow : a->values;
  kr_arena_hand_over(arena, matrix->csr.values, how.payer);
  KR_TRY(kr_lay_out(how.payer, arena->device, how.layout, matrix));
  return kr_operator_load_csr(*out, a);
}

kr_status kr_operator_snapshot(kr_operator *a, kr_operator **out) {
  return kr_snapshots_add(&((sparse *)a->data)->snapshots, a, out);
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
