#include "linalg/expression/expression_operator.h"

#include <stdlib.h>
#include <string.h>

#include "linalg/expression/asymmetry.h"
#include "linalg/expression/term_matrix.h"
#include "linalg/sparse/layout.h"
#include "linalg/ufuncs/promotion.h"

/* All that follows from the operands' values. */
typedef struct kr_expression_plan {
  kr_linear_form form;
  kr_term_matrix own, adjoint;
} plan;

static const plan *plan_of(const kr_operator *op) {
  return ((const kr_formula *)op->data)->plan;
}

/* The operator may be applied from several threads at once, so x goes into a copy of the
   operands. */
static kr_status apply_expression(kr_operator *op, const kr_array *x, const kr_array *y) {
  if (op->matrix) {
    return kr_matrix_apply(op, x, y);
  }
  const kr_formula *self = op->data;
  kr_array operands[self->count + 1];
  memcpy(operands, self->operands, sizeof operands);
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
  kr_formula *self = op->data;
  destroy_plan(self->plan);
  kr_formula_end(self);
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
  const kr_formula *self = op->data;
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
  const kr_formula *self = op->data;
  kr_array operands[self->count + 1];
  memcpy(operands, self->operands, sizeof operands);
  KR_SCOPED(kr_tree_end) kr_tree tree = {.syntax = &self->syntax, .operands = operands};
  kr_array *x = &operands[self->count];
  KR_TRY(kr_scope_scratch(&tree.scope, op->context, (size_t)kr_byte_count(x), &x->data));
  KR_TRY(kr_clear(x));
  KR_TRY(kr_tree_build(&tree));

  int root = 0;
  KR_TRY(kr_tree_root(&tree, &root));
  KR_TRY(check_result(op, kr_vertex_at(&tree, root)));
  KR_TRY(kr_find_linear_form(&tree, root, self->count, self->order, &out->form));
  KR_TRY(kr_term_matrices_of(&out->form, &out->own, &out->adjoint));
  if (out->own.is_applicable) {
    return KR_OK;
  }
  kr_target trial;
  return kr_evaluate(&self->syntax, operands, kr_target_in(&tree.scope, &trial));
}

kr_status kr_expression_replan(kr_operator *op) {
  kr_formula *self = op->data;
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

kr_status kr_expression_build(kr_formula *f, kr_symmetry symmetry, kr_operator **out) {
  const kr_array *x = &f->operands[f->count];
  const int64_t n = kr_element_count(x);
  const kr_operator_info info = {.rows = n, .cols = n, .dtype = x->dtype, .symmetry = symmetry};
  KR_TRY(kr_operator_create(&expression_type, x->context, &info, sizeof *f, out));
  kr_operator *op = *out;
  kr_formula_move(f, op->data);
  KR_TRY(kr_expression_replan(op));
  op->info.rows = kr_element_count(&plan_of(op)->form.y);
  op->apply_adjoint = apply_adjoint;
  return KR_OK;
}

kr_formula *kr_expression_formula_of(const kr_operator *op) {
  return op->type == &expression_type ? op->data : NULL;
}
