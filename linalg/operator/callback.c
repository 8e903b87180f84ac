/* An operator that calls the user's function. */
#include "kernels/base/error.h"
#include "linalg/operator/operator.h"

typedef struct callback {
  kr_apply_fn apply, adjoint;
  void (*destroy)(void *user);
  void *user;
} callback;

static kr_status call(kr_apply_fn function, void *user, const kr_array *x, const kr_array *y) {
  const uint64_t errors = kr_error_count();
  return kr_explain_callback("an operator's callback", errors, function(user, x, y));
}

static kr_status apply_callback(kr_operator *op, const kr_array *x, const kr_array *y) {
  const callback *self = op->data;
  return call(self->apply, self->user, x, y);
}

static kr_status apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  const callback *self = op->data;
  return call(self->adjoint, self->user, x, y);
}

static void destroy_callback(kr_operator *op) {
  const callback *self = op->data;
  if (self->destroy) {
    /* Work that the callback enqueued may still be using `user`. */
    (void)kr_context_synchronize(op->context);
    self->destroy(self->user);
  }
}

static const kr_operator_type callback_type = {
    .name = "a callback",
    .is_callback = true,
    .apply = apply_callback,
    .destroy = destroy_callback,
};

static kr_status build(kr_context *context, const kr_operator_info *info, callback self,
                       kr_operator **out) {
  KR_REQUIRE(self.apply, "the function is null");
  KR_TRY(kr_operator_create(&callback_type, context, info, sizeof self, out));
  *(callback *)(*out)->data = self;
  (*out)->communicates = (*out)->context->ranks != NULL;
  return KR_OK;
}

kr_status kr_operator_callback(kr_context *context, kr_dtype dtype, int64_t rows, int64_t cols,
                               kr_symmetry symmetry, kr_apply_fn apply, void *user,
                               kr_operator **out) {
  const kr_operator_info info = {
      .rows = rows, .cols = cols, .nonzeros = -1, .dtype = dtype, .symmetry = symmetry};
  KR_RETURN_OPERATOR(context, out,
                     build(context, &info, (callback){.apply = apply, .user = user}, out));
}

static kr_status check_is_callback(const kr_operator *op) {
  KR_REQUIRE(op, "the operator is null");
  KR_REQUIRE(op->type == &callback_type, "the operator is %s, not a callback", op->type->name);
  return KR_OK;
}

kr_status kr_operator_set_adjoint(kr_operator *op, kr_apply_fn adjoint) {
  KR_TRY(kr_prefix_error(__func__, check_is_callback(op)));
  ((callback *)op->data)->adjoint = adjoint;
  op->apply_adjoint = adjoint ? apply_adjoint : NULL;
  return KR_OK;
}

kr_status kr_operator_set_destructor(kr_operator *op, void (*destroy)(void *user)) {
  KR_TRY(kr_prefix_error(__func__, check_is_callback(op)));
  ((callback *)op->data)->destroy = destroy;
  return KR_OK;
}
