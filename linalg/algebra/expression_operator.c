/* An operator that is an expression in x. */
#include <string.h>

#include "linalg/operator/operator.h"
#include "linalg/ufuncs/promotion.h"
#include "linalg/ufuncs/syntax.h"

typedef struct formula {
  kr_syntax syntax;
  kr_scope copies;
  int count;                          /* of the operands, with x as the last */
  kr_array operands[KR_MAX_OPERANDS]; /* x has no memory until it is applied */
  kr_array y;                         /* likewise */
} formula;

/* The operator may be applied from several threads at once, so x goes into a copy of the
   operands. */
static kr_status apply_expression(kr_operator *op, const kr_array *x, const kr_array *y) {
  const formula *self = op->data;
  kr_array operands[KR_MAX_OPERANDS];
  memcpy(operands, self->operands, (size_t)self->count * sizeof *operands);
  operands[self->count - 1].data = x->data;
  kr_array out = self->y;
  out.data = y->data;
  kr_target target;
  return kr_evaluate(&self->syntax, operands, kr_target_at(&out, &target));
}

static void destroy_expression(kr_operator *op) {
  kr_scope_end(&((formula *)op->data)->copies);
}

static const kr_operator_type expression_type = {
    .name = "an expression",
    .apply = apply_expression,
    .destroy = destroy_expression,
};

static kr_status parse(const char *text, int count, const char *const *names, formula *self) {
  KR_REQUIRE(count >= 0 && count < KR_MAX_OPERANDS, "there are %d operands; 0 to %d are possible",
             count, KR_MAX_OPERANDS - 1);
  KR_REQUIRE(names || count == 0, "the names are null");
  const char *with_x[KR_MAX_OPERANDS];
  for (int k = 0; k < count; k++) {
    KR_REQUIRE(!names[k] || strcmp(names[k], "x") != 0,
               "x is the vector's name, so no operand can have it");
    with_x[k] = names[k];
  }
  with_x[count] = "x";
  self->count = count + 1;
  KR_TRY(kr_parse_expression(text, self->count, with_x, &self->syntax));
  for (int k = 0; k < self->syntax.reference_count; k++) {
    if (self->syntax.references[k].operand == count) {
      return KR_OK;
    }
  }
  return KR_FAIL(KR_INVALID_ARGUMENT, "the expression does not use x");
}

/* Scalars stay on the host, and are passed as arguments of each kernel launch. */
static kr_status copy_operands(kr_context *context, const char *const *names,
                               const kr_array *operands, formula *self) {
  KR_REQUIRE(operands || self->count == 1, "the operands are null");
  for (int k = 0; k < self->count - 1; k++) {
    KR_TRY(kr_array_check(&operands[k], names[k]));
    KR_TRY(kr_scope_copy(&self->copies, operands[k].ndim == 0 ? NULL : context, &operands[k],
                         &self->operands[k]));
  }
  return KR_OK;
}

/* One evaluation, with x = 0, gives the result's shape and reports any error in the expression. */
static kr_status try_expression(kr_context *context, formula *self, kr_scope *scope) {
  kr_array *x = &self->operands[self->count - 1];
  KR_TRY(kr_scope_array(scope, context, x->dtype, x->ndim, x->shape, x));
  KR_TRY(kr_clear(x));
  kr_target target;
  KR_TRY(kr_evaluate(&self->syntax, self->operands, kr_target_in(scope, &target)));
  const kr_array y = *target.array;
  KR_REQUIRE(kr_takes_result(x->dtype, y.dtype),
             "the expression gives %s %s, but the operator is %s", kr_dtype_name(y.dtype),
             kr_format_shape(&y).text, kr_dtype_name(x->dtype));
  self->y = kr_array_like(&y, context, NULL, x->dtype);
  x->data = NULL;
  return KR_OK;
}

static kr_status build(kr_operator *op, const kr_array *x, const char *text, int count,
                       const char *const *names, const kr_array *operands) {
  formula *self = op->data;
  KR_TRY(parse(text, count, names, self));
  KR_TRY(copy_operands(op->context, names, operands, self));
  self->operands[count] = *x;
  KR_SCOPED_TEMPORARIES(scope);
  KR_TRY(try_expression(op->context, self, &scope));
  op->info.rows = kr_element_count(&self->y);
  KR_REQUIRE(op->info.symmetry == KR_GENERAL || op->info.rows == op->info.cols,
             "the operator is declared symmetric or Hermitian, but takes x of shape %s to shape %s",
             kr_format_shape(x).text, kr_format_shape(&self->y).text);
  return KR_OK;
}

static kr_status create(kr_context *context, kr_dtype dtype, int ndim, const int64_t *shape,
                        kr_symmetry symmetry, kr_array *x, kr_operator **out) {
  KR_TRY(kr_array_describe(context, dtype, ndim, shape, KR_C_ORDER, x));
  const int64_t n = kr_element_count(x);
  const kr_operator_info info = {
      .rows = n, .cols = n, .nonzeros = -1, .dtype = dtype, .symmetry = symmetry};
  return kr_operator_create(&expression_type, context, &info, sizeof(formula), out);
}

kr_status kr_operator_expression(kr_context *context, kr_dtype dtype, int ndim,
                                 const int64_t *shape, kr_symmetry symmetry, const char *expression,
                                 int count, const char *const *names, const kr_array *operands,
                                 kr_operator **out) {
  kr_array x;
  kr_status status = KR_OK;
  KR_RETURN_OPERATOR(context, out,
                     (status = create(context, dtype, ndim, shape, symmetry, &x, out))
                         ? status
                         : build(*out, &x, expression, count, names, operands));
}
