/* An operator that calls the user's function. */
#include "linalg/operator/callback.h"

#include <inttypes.h>
#include <stdlib.h>

#include "linalg/array/buffer.h"
#include "linalg/operator/vector.h"

typedef struct callback {
  kr_apply_fn apply, adjoint;
  void (*destroy)(void *user);
  void *user;
  kr_array diagonal;
  kr_scope of_diagonal;
  kr_probing_state probing;
  kr_matrix rows; /* in place of `apply`, if it has a function, which it owns */
} callback;

static kr_status call(kr_apply_fn function, void *user, const kr_array *x, const kr_array *y) {
  const uint64_t errors = kr_error_count();
  return kr_explain_callback("an operator's callback", errors, function(user, x, y));
}

static kr_status apply_callback(kr_operator *op, const kr_array *x, const kr_array *y) {
  const callback *self = op->data;
  return op->matrix ? KR_BACKEND(op->context, sparse.spmv, op->matrix, x->data, y->data)
                    : call(self->apply, self->user, x, y);
}

static kr_status apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  const callback *self = op->data;
  return call(self->adjoint, self->user, x, y);
}

static kr_status list_entries(kr_operator *op, struct kr_arena *arena, int reals,
                              struct kr_host_csr *out) {
  return op->sparse_entries->type->list_entries(op->sparse_entries, arena, reals, out);
}

static kr_status find_diagonal(kr_operator *op, const kr_array *out) {
  return kr_copy(&((const callback *)op->data)->diagonal, out);
}

static void destroy_callback(kr_operator *op) {
  callback *self = op->data;
  kr_operator_destroy(op->sparse_entries);
  kr_scope_end(&self->of_diagonal);
  free((void *)self->rows.function);
  free(self->probing.structure);
  kr_pool_give(op->context, self->probing.vectors.block);
  pthread_mutex_destroy(&self->probing.lock);
  if (self->destroy) {
    /* Work that the callback enqueued may still be using `user`. */
    (void)kr_context_synchronize(op->context);
    self->destroy(self->user);
  }
}

static const kr_operator_type callback_type = {
    .name = "a callback",
    .without_entries = " until kr_operator_set_grid or kr_operator_set_pattern finds them",
    .is_callback = true,
    .apply = apply_callback,
    .destroy = destroy_callback,
    .list_entries = list_entries,
    .find_diagonal = find_diagonal,
};

kr_probing_state *kr_probing_state_of(const kr_operator *callback_op) {
  return &((callback *)callback_op->data)->probing;
}

static kr_status build(kr_context *context, const kr_operator_info *info, callback self,
                       kr_operator **out) {
  KR_REQUIRE(self.apply || self.rows.function, "the function is null");
  KR_TRY(kr_operator_create(&callback_type, context, info, sizeof self, out));
  *(callback *)(*out)->data = self;
  pthread_mutex_init(&kr_probing_state_of(*out)->lock, NULL);
  (*out)->has_entries = false;
  (*out)->communicates = (*out)->context->ranks != NULL;
  return KR_OK;
}

kr_status kr_callback_of_rows(kr_context *context, const kr_operator_info *info,
                              kr_row_function *function, kr_operator **out) {
  const callback self = {.rows = {info->dtype, info->rows, info->cols, .function = function}};
  const kr_status status = build(context, info, self, out);
  if (status != KR_OK) {
    free(function);
    return status;
  }
  (*out)->matrix = &((callback *)(*out)->data)->rows;
  return KR_OK;
}

kr_status kr_callback_of_itself(kr_context *context, const kr_operator_info *info,
                                kr_apply_fn apply, kr_apply_fn adjoint, kr_operator **out) {
  KR_TRY(build(context, info, (callback){.apply = apply}, out));
  ((callback *)(*out)->data)->user = *out;
  return kr_operator_set_adjoint(*out, adjoint);
}

kr_status kr_operator_callback(kr_context *context, kr_dtype dtype, int64_t rows, int64_t cols,
                               kr_symmetry symmetry, kr_apply_fn apply, void *user,
                               kr_operator **out) {
  const kr_operator_info info = {
      .rows = rows, .cols = cols, .nonzeros = -1, .dtype = dtype, .symmetry = symmetry};
  KR_RETURN_OPERATOR(context, out,
                     build(context, &info, (callback){.apply = apply, .user = user}, out));
}

kr_status kr_check_is_callback(const kr_operator *op) {
  KR_REQUIRE(op, "the operator is null");
  KR_REQUIRE(op->type == &callback_type, "the operator is %s, not a callback", op->type->name);
  return KR_OK;
}

kr_status kr_operator_set_adjoint(kr_operator *op, kr_apply_fn adjoint) {
  KR_TRY(kr_prefix_error(__func__, kr_check_is_callback(op)));
  ((callback *)op->data)->adjoint = adjoint;
  op->apply_adjoint = adjoint ? apply_adjoint : NULL;
  return KR_OK;
}

kr_status kr_operator_set_destructor(kr_operator *op, void (*destroy)(void *user)) {
  KR_TRY(kr_prefix_error(__func__, kr_check_is_callback(op)));
  ((callback *)op->data)->destroy = destroy;
  return KR_OK;
}

static kr_status copy_diagonal(const kr_operator *op, const kr_array *given, kr_scope *scope,
                               kr_array *out) {
  KR_TRY(kr_check_is_callback(op));
  KR_TRY(kr_array_check(given, "the diagonal"));
  KR_REQUIRE(op->is_square && given->ndim == 1 && given->shape[0] == op->info.rows &&
                 given->dtype == op->info.dtype,
             "the diagonal is %s %s, but the operator is %s and %" PRId64 "x%" PRId64,
             kr_dtype_name(given->dtype), kr_format_shape(given).text,
             kr_dtype_name(op->info.dtype), op->info.rows, op->info.cols);
  KR_TRY(kr_scope_copy(scope, op->context, given, out));

  double norm = 0;
  KR_TRY(kr_vector_norm(op->context, (kr_space){out->dtype, op->info.rows}, out->data, &norm));
  KR_REQUIRE(isfinite(norm), "the diagonal holds a NaN or an infinity");
  return kr_context_synchronize(op->context); /* the caller may now free its array */
}

kr_status kr_operator_set_diagonal(kr_operator *op, const kr_array *diagonal) {
  KR_REQUIRE(op, "kr_operator_set_diagonal: the operator is null");
  KR_SCOPED_TEMPORARIES(scope);
  kr_array copy;
  kr_enter(op->context);
  KR_TRY(kr_prefix_error(
      __func__, kr_sync_and_leave(op->context, copy_diagonal(op, diagonal, &scope, &copy))));

  callback *self = op->data;
  const kr_scope old = self->of_diagonal;
  self->of_diagonal = scope;
  self->diagonal = copy;
  scope = old;
  op->has_diagonal = true;
  op->version++;
  return KR_OK;
}
