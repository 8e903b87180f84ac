/* The public calls on an operator that is an expression, on one rank or on several. */
#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/buffer.h"
#include "linalg/expression/expression_operator.h"
#include "linalg/grids/slab_expression.h"
#include "linalg/operator/operator.h"

/* Without a move, a rank's rows read only its own elements. */
static kr_status build(kr_context *context, const kr_formula_request *r, kr_symmetry symmetry,
                       kr_operator **out) {
  kr_array x;
  kr_formula *f = NULL;
  KR_TRY(kr_array_describe(context, r->dtype, r->ndim, r->shape, r->order, &x));
  KR_TRY(kr_host_allocate(1, sizeof *f, (void **)&f));
  kr_status status = kr_formula_start(r, &x, f);
  if (status == KR_OK) {
    status = kr_ranks_of(context) && f->syntax.move_count > 0
                 ? kr_slab_expression_build(f, symmetry, out)
                 : KR_RANK_LOCAL(context, kr_expression_build(f, symmetry, out));
  }
  kr_formula_end(f);
  free(f);
  return status;
}

kr_status kr_operator_expression_in_order(kr_context *context, kr_dtype dtype, int ndim,
                                          const int64_t *shape, kr_order order,
                                          kr_symmetry symmetry, const char *expression, int count,
                                          const char *const *names, const kr_array *operands,
                                          kr_operator **out) {
  const kr_formula_request r = {dtype, ndim, shape, order, expression, count, names, operands};
  KR_RETURN_JOINT_OPERATOR(context, out, build(context, &r, symmetry, out));
}

kr_status kr_operator_expression(kr_context *context, kr_dtype dtype, int ndim,
                                 const int64_t *shape, kr_symmetry symmetry, const char *expression,
                                 int count, const char *const *names, const kr_array *operands,
                                 kr_operator **out) {
  const kr_formula_request r = {dtype, ndim, shape, KR_C_ORDER, expression, count, names, operands};
  KR_RETURN_JOINT_OPERATOR(context, out, build(context, &r, symmetry, out));
}

static kr_status set_operand(kr_operator *op, const char *name, const kr_array *values) {
  kr_formula *spanning = kr_slab_formula_of(op);
  kr_formula *self = spanning ? spanning : kr_expression_formula_of(op);
  KR_REQUIRE(self, "the operator is %s, not an expression", op->type->name);
  int k = 0;
  KR_TRY(kr_formula_find(self, name, values, &k));
  const kr_array old = self->operands[k];
  kr_buffer *owner = NULL;
  kr_status status = kr_formula_copy_operand(self, values, &self->operands[k], &owner);
  status = status     ? status
           : spanning ? kr_slab_expression_rebuild(op)
                      : KR_RANK_LOCAL(op->context, kr_expression_replan(op));
  if (status != KR_OK) {
    self->operands[k] = old;
    kr_buffer_destroy(owner);
    return status;
  }
  kr_buffer_destroy(self->owners[k]);
  self->owners[k] = owner;
  op->version++;
  return KR_OK;
}

kr_status kr_operator_set_operand(kr_operator *op, const char *name, const kr_array *values) {
  KR_REQUIRE(op, "kr_operator_set_operand: the operator is null");
  kr_enter(op->context);
  const kr_status status = set_operand(op, name, values);
  return kr_prefix_error(__func__, kr_sync_and_leave(op->context, status));
}
