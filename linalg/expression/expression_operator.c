/* An operator that is an expression in x. */
#include <stdlib.h>
#include <string.h>

#include "linalg/expression/asymmetry.h"
#include "linalg/expression/term_matrix.h"
#include "linalg/sparse/layout.h"
#include "linalg/ufuncs/promotion.h"

/* All that follows from the operands' values. */
typedef struct plan {
  kr_linear_form form;
  kr_term_matrix own, adjoint;
} plan;

typedef struct formula {
  kr_syntax syntax;
  kr_order order;
  int count;                          /* of the operands; x comes after them, with no memory */
  kr_array operands[KR_MAX_OPERANDS]; /* scalars stay on the host, to be arguments of kernels */
  kr_buffer *owners[KR_MAX_OPERANDS];
  char *names[KR_MAX_OPERANDS];
  plan *plan;
} formula;

static const plan *plan_of(const kr_operator *op) {
  return ((const formula *)op->data)->plan;
}

/* The operator may be applied from several threads at once, so x goes into a copy of the
   operands. */
static kr_status apply_expression(kr_operator *op, const kr_array *x, const kr_array *y) {
  if (op->matrix) {
    return kr_matrix_apply(op, x, y);
  }
  const formula *self = op->data;
  kr_array operands[KR_MAX_OPERANDS];
  memcpy(operands, self->operands, (size_t)(self->count + 1) * sizeof *operands);
  operands[self->count].data = x->data;
  kr_array out = self->plan->form.y;
  out.data = y->data;
  kr_target target;
  return kr_evaluate(&self->syntax, operands, kr_target_at(&out, &target));
}

static kr_status apply_derived_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  const plan *p = plan_of(op);
  return p->adjoint.is_applicable
             ? KR_BACKEND(op->context, sparse.spmv, &p->adjoint.matrix, x->data, y->data)
             : kr_linear_form_adjoint(&p->form, false, x, y);
}

/* The expression itself is faster than a pass for each term. */
static kr_status apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  bool is_own = false;
  KR_TRY(plan_of(op)->adjoint.is_applicable ? KR_OK : kr_has_symmetry(op, KR_HERMITIAN, &is_own));
  return is_own ? apply_expression(op, x, y) : apply_derived_adjoint(op, x, y);
}

static kr_status find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out) {
  return KR_RANK_LOCAL(op->context, kr_probe_asymmetry(op, apply_derived_adjoint,
                                                       &plan_of(op)->form, conjugate, out));
}

static kr_status list_entries(kr_operator *op, kr_arena *arena, int reals, kr_host_csr *out) {
  const plan *p = plan_of(op);
  KR_REQUIRE(p->own.matrix.terms, "with its new operands the expression has no entries");
  return kr_term_matrix_entries(&p->form, &p->own, arena, reals, out);
}

static void destroy_plan(plan *p) {
  if (p) {
    kr_term_matrix_end(&p->own);
    kr_term_matrix_end(&p->adjoint);
    kr_linear_form_end(&p->form);
    free(p);
  }
}

static void destroy_expression(kr_operator *op) {
  formula *self = op->data;
  destroy_plan(self->plan);
  for (int k = 0; k < self->count; k++) {
    kr_buffer_destroy(self->owners[k]);
    free(self->names[k]);
  }
}

static const kr_operator_type expression_type = {
    .name = "an expression",
    .without_entries = " that sums x along a long axis",
    .without_values = "; use kr_operator_set_operand",
    .shows_symmetry = true,
    .apply = apply_expression,
    .destroy = destroy_expression,
    .find_asymmetry = find_asymmetry,
    .list_entries = list_entries,
};

static kr_status check_result(const kr_operator *op, const kr_vertex *result) {
  const formula *self = op->data;
  const kr_shape_text text = kr_format_extents(result->shape.ndim, result->shape.extents);
  KR_REQUIRE(kr_takes_result(op->info.dtype, result->type.dtype),
             "the expression gives %s %s, but the operator is %s",
             kr_dtype_name(result->type.dtype), text.text, kr_dtype_name(op->info.dtype));
  KR_REQUIRE(self->plan || op->info.symmetry == KR_GENERAL ||
                 kr_shape_size(&result->shape) == op->info.cols,
             "the operator is declared symmetric or Hermitian, but takes x of shape %s to shape %s",
             kr_format_shape(&self->operands[self->count]).text, text.text);
  KR_REQUIRE(!self->plan || kr_has_shape(&self->plan->form.y, &result->shape),
             "the result would change its shape to %s", text.text);
  return KR_OK;
}

/* The tree is built with x = 0, since that runs its reductions. An expression that will be
   evaluated is tried once, so that no product can refuse it. */
static kr_status make_plan(kr_operator *op, plan *out) {
  const formula *self = op->data;
  kr_array operands[KR_MAX_OPERANDS];
  memcpy(operands, self->operands, sizeof operands);
  KR_SCOPED(kr_tree_end) kr_tree tree = {.syntax = &self->syntax, .operands = operands};
  kr_array *x = &operands[self->count];
  KR_TRY(kr_scope_scratch(&tree.scope, op->context, (size_t)kr_byte_count(x), &x->data));
  KR_TRY(kr_clear(x));
  KR_TRY(kr_tree_build(&tree));

  const int last = self->syntax.stage_count - 1;
  int root = tree.roots[last][0];
  KR_TRY(self->syntax.stages[last].reduction ? kr_tree_add_result(&tree, last, &root) : KR_OK);
  KR_TRY(check_result(op, kr_vertex_at(&tree, root)));
  KR_TRY(kr_find_linear_form(&tree, root, self->count, self->order, &out->form));
  KR_TRY(kr_term_matrices_of(&out->form, &out->own, &out->adjoint));
  if (out->own.is_applicable) {
    return KR_OK;
  }
  kr_target trial;
  return kr_evaluate(&self->syntax, operands, kr_target_in(&tree.scope, &trial));
}

/* A failure leaves the old plan. */
static kr_status replan(kr_operator *op) {
  formula *self = op->data;
  plan *fresh = NULL;
  KR_TRY(kr_host_allocate(1, sizeof *fresh, (void **)&fresh));
  const kr_status status = make_plan(op, fresh);
  destroy_plan(status == KR_OK ? self->plan : fresh);
  KR_TRY(status);

  const kr_matrix *matrix = &fresh->own.matrix;
  self->plan = fresh;
  op->matrix = fresh->own.is_applicable ? matrix : NULL;
  op->info.nonzeros = matrix->terms ? matrix->nonzeros : -1;
  op->has_entries &= matrix->terms != NULL;
  return KR_OK;
}

static kr_status copy_operand(const kr_operator *op, const kr_array *given, kr_array *out,
                              kr_buffer **owner) {
  KR_TRY(kr_array_allocate(given->ndim == 0 ? NULL : op->context, given->dtype, given->ndim,
                           given->shape, ((const formula *)op->data)->order, out, owner));
  return kr_copy(given, out);
}

static kr_status parse(const char *text, int count, const char *const *names, kr_syntax *out) {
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
  return kr_parse_expression(text, count + 1, with_x, out);
}

/* The arguments of kr_operator_expression_in_order. */
typedef struct request {
  kr_dtype dtype;
  int ndim;
  const int64_t *shape;
  kr_order order;
  kr_symmetry symmetry;
  const char *expression;
  int count;
  const char *const *names;
  const kr_array *operands;
} request;

static kr_status take_operands(kr_operator *op, const request *r) {
  formula *self = op->data;
  KR_REQUIRE(r->operands || r->count == 0, "the operands are null");
  self->count = r->count;
  for (int k = 0; k < r->count; k++) {
    const size_t bytes = strlen(r->names[k]) + 1;
    KR_TRY(kr_host_allocate(1, bytes, (void **)&self->names[k]));
    memcpy(self->names[k], r->names[k], bytes);
    KR_TRY(kr_array_check(&r->operands[k], r->names[k]));
    KR_TRY(copy_operand(op, &r->operands[k], &self->operands[k], &self->owners[k]));
  }
  return KR_OK;
}

static kr_status build(kr_context *context, const request *r, kr_operator **out) {
  kr_array x;
  KR_TRY(kr_array_describe(context, r->dtype, r->ndim, r->shape, r->order, &x));
  const int64_t n = kr_element_count(&x);
  const kr_operator_info info = {.rows = n, .cols = n, .dtype = r->dtype, .symmetry = r->symmetry};
  KR_TRY(kr_operator_create(&expression_type, context, &info, sizeof(formula), out));

  kr_operator *op = *out;
  formula *self = op->data;
  self->order = r->order;
  KR_TRY(parse(r->expression, r->count, r->names, &self->syntax));
  if (op->context->ranks && self->syntax.move_count > 0) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "roll, pad and diff do not span ranks: each would solve a problem of its own; "
                   "exchange the halo in a callback");
  }
  KR_TRY(take_operands(op, r));
  self->operands[self->count] = x;
  KR_TRY(replan(op));
  op->info.rows = kr_element_count(&self->plan->form.y);
  op->apply_adjoint = apply_adjoint;
  return KR_OK;
}

kr_status kr_operator_expression_in_order(kr_context *context, kr_dtype dtype, int ndim,
                                          const int64_t *shape, kr_order order,
                                          kr_symmetry symmetry, const char *expression, int count,
                                          const char *const *names, const kr_array *operands,
                                          kr_operator **out) {
  const request r = {dtype, ndim, shape, order, symmetry, expression, count, names, operands};
  KR_RETURN_OPERATOR(context, out, build(context, &r, out));
}

kr_status kr_operator_expression(kr_context *context, kr_dtype dtype, int ndim,
                                 const int64_t *shape, kr_symmetry symmetry, const char *expression,
                                 int count, const char *const *names, const kr_array *operands,
                                 kr_operator **out) {
  const request r = {dtype, ndim, shape, KR_C_ORDER, symmetry, expression, count, names, operands};
  KR_RETURN_OPERATOR(context, out, build(context, &r, out));
}

static kr_status find_operand(const kr_operator *op, const char *name, const kr_array *values,
                              int *out) {
  KR_REQUIRE(op->type == &expression_type, "the operator is %s, not an expression", op->type->name);
  KR_REQUIRE(name, "the name is null");
  const formula *self = op->data;
  *out = 0;
  while (*out < self->count && strcmp(self->names[*out], name) != 0) {
    (*out)++;
  }
  KR_REQUIRE(*out < self->count, "no operand is named '%.60s'", name);
  const kr_array *old = &self->operands[*out];
  KR_TRY(kr_array_check(values, name));
  KR_REQUIRE(values->dtype == old->dtype && kr_same_shape(values, old),
             "the values are %s %s, but %s is %s %s", kr_dtype_name(values->dtype),
             kr_format_shape(values).text, name, kr_dtype_name(old->dtype),
             kr_format_shape(old).text);
  return KR_OK;
}

static kr_status set_operand(kr_operator *op, const char *name, const kr_array *values) {
  int k = 0;
  KR_TRY(find_operand(op, name, values, &k));
  formula *self = op->data;
  const kr_array old = self->operands[k];
  kr_buffer *owner = NULL;
  kr_status status = copy_operand(op, values, &self->operands[k], &owner);
  status = status ? status : replan(op);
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
  const kr_status status = KR_RANK_LOCAL(op->context, set_operand(op, name, values));
  return kr_prefix_error(__func__, kr_sync_and_leave(op->context, status));
}
