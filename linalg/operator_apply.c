/* Applying an operator to vectors that are not in the form that it takes. */
#include <inttypes.h>

#include "kernels/error.h"
#include "kernels/memory.h"
#include "linalg/arrays/assign.h"
#include "linalg/operator.h"

static bool takes_blocks(const kr_operator *op) {
  return (op->info.traits & KR_TAKES_BLOCKS) != 0;
}

static kr_array column_of(const kr_array *block, int64_t column) {
  if (block->ndim == 1) {
    return *block;
  }
  kr_array vector = kr_array_vector(block->context, block->data, block->dtype, block->shape[0]);
  vector.data = block->data ? (char *)block->data + column * block->strides[1] : NULL;
  vector.strides[0] = block->strides[0];
  return vector;
}

/* Scratch holds a real x and then, aligned for any device, a real y. */
static int64_t scratch_bytes_for(int64_t length, kr_dtype dtype) {
  const int64_t alignment = 16;
  return alignment * kr_divide_up(length * kr_dtype_size(dtype), alignment);
}

int64_t kr_action_scratch_bytes(const kr_operator *op, kr_dtype dtype) {
  const kr_operator_info *info = &op->info;
  if (dtype == info->dtype || takes_blocks(op)) {
    return 0;
  }
  return scratch_bytes_for(info->rows, info->dtype) + scratch_bytes_for(info->cols, info->dtype);
}

/* A complex vector is a real block of two columns, to each of which a real operator applies. */
static kr_status act_on_parts(const kr_action *action, const kr_array *x, const kr_array *y) {
  kr_operator *op = action->op;
  const kr_dtype real = op->info.dtype;
  const kr_array x_parts =
      kr_array_like(&(kr_array){.ndim = 2, .shape = {x->shape[0], 2}}, op->context, x->data, real);
  const kr_array y_parts =
      kr_array_like(&(kr_array){.ndim = 2, .shape = {y->shape[0], 2}}, op->context, y->data, real);
  if (takes_blocks(op)) {
    return action->apply(op, &x_parts, &y_parts);
  }

  char *scratch = action->scratch;
  const kr_array x_part = kr_array_vector(op->context, scratch, real, x->shape[0]);
  const kr_array y_part = kr_array_vector(
      op->context, scratch + scratch_bytes_for(x->shape[0], real), real, y->shape[0]);
  for (int part = 0; part < 2; part++) {
    const kr_array from = column_of(&x_parts, part);
    const kr_array to = column_of(&y_parts, part);
    KR_TRY(kr_copy(&from, &x_part));
    KR_TRY(action->apply(op, &x_part, &y_part));
    KR_TRY(kr_copy(&y_part, &to));
  }
  return KR_OK;
}

kr_status kr_act(const kr_action *action, const void *x, void *y) {
  kr_operator *op = action->op;
  const bool adjoint = action->apply != op->type->apply;
  const int64_t x_length = adjoint ? op->info.rows : op->info.cols;
  const int64_t y_length = adjoint ? op->info.cols : op->info.rows;
  const kr_array input = kr_array_vector(op->context, (void *)x, action->dtype, x_length);
  const kr_array output = kr_array_vector(op->context, y, action->dtype, y_length);
  return action->dtype == op->info.dtype ? action->apply(op, &input, &output)
                                         : act_on_parts(action, &input, &output);
}

/* Vectors that are strided, or belong to another context's stream, go through copies. */
static kr_status act_on_column(const kr_action *action, const kr_array *x, const kr_array *y) {
  kr_context *context = action->op->context;
  const bool direct = kr_is_local(y, context) && kr_is_contiguous(y);
  kr_array input;
  kr_array output = *y;
  kr_buffer *input_copy = NULL;
  kr_buffer *output_copy = NULL;

  kr_status status = kr_array_stage(x, context, &input, &input_copy);
  if (status == KR_OK && !direct) {
    status = kr_array_empty(context, y->dtype, 1, y->shape, KR_C_ORDER, &output, &output_copy);
  }
  if (status == KR_OK) {
    status = kr_act(action, input.data, output.data);
  }
  if (status == KR_OK && !direct) {
    status = kr_copy(&output, y);
  }
  kr_buffer_destroy(input_copy);
  kr_buffer_destroy(output_copy);
  return status;
}

static kr_status apply_checked(kr_operator *op, kr_operator_fn apply, const kr_array *x,
                               const kr_array *y) {
  if (kr_element_count(y) == 0) {
    return KR_OK;
  }
  if (x->ndim == 2 && x->dtype == op->info.dtype && kr_is_local(x, op->context) &&
      kr_is_local(y, op->context) &&
      (takes_blocks(op) || (op->type->takes_block && op->type->takes_block(op, x, y)))) {
    return apply(op, x, y);
  }

  kr_action action = {op, apply, x->dtype, NULL};
  const int64_t scratch_bytes = kr_action_scratch_bytes(op, x->dtype);
  kr_status status =
      scratch_bytes > 0 ? kr_allocate(op->context, scratch_bytes, 1, &action.scratch) : KR_OK;
  const int64_t columns = x->ndim == 2 ? x->shape[1] : 1;
  for (int64_t column = 0; status == KR_OK && column < columns; column++) {
    const kr_array x_column = column_of(x, column);
    const kr_array y_column = column_of(y, column);
    status = act_on_column(&action, &x_column, &y_column);
  }
  kr_release(op->context, action.scratch);
  return status;
}

static kr_status check_operands(const kr_operator *op, bool adjoint, const kr_array *x,
                                const kr_array *y) {
  KR_REQUIRE(op, "the operator is null");
  KR_TRY(kr_array_check(x, "x"));
  KR_TRY(kr_array_check_output(y, "y"));

  const int64_t rows = adjoint ? op->info.cols : op->info.rows;
  const int64_t cols = adjoint ? op->info.rows : op->info.cols;
  const bool ranks_agree =
      x->ndim == y->ndim && (x->ndim == 1 || (x->ndim == 2 && x->shape[1] == y->shape[1]));
  KR_REQUIRE(ranks_agree && x->shape[0] == cols && y->shape[0] == rows,
             "the %s is %" PRId64 "x%" PRId64
             ", x has shape %s and y has shape %s; they must agree",
             adjoint ? "adjoint" : "operator", rows, cols, kr_format_shape(x).text,
             kr_format_shape(y).text);
  KR_REQUIRE(x->dtype == y->dtype &&
                 (x->dtype == op->info.dtype || x->dtype == kr_complex_type(op->info.dtype)),
             "the operator is %s, x is %s and y is %s; they must agree",
             kr_dtype_name(op->info.dtype), kr_dtype_name(x->dtype), kr_dtype_name(y->dtype));
  KR_REQUIRE(kr_same_device(x->context, op->context) && kr_same_device(y->context, op->context),
             "the operator is on %s, x on %s and y on %s; move them with kr_array_copy",
             op->context->name, kr_context_device(x->context), kr_context_device(y->context));
  KR_REQUIRE(!kr_may_overlap(x, y), "x and y overlap");
  return KR_OK;
}

kr_status kr_operator_apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  KR_TRY(kr_blame(__func__, check_operands(op, false, x, y)));
  return apply_checked(op, op->type->apply, x, y);
}

static kr_status apply_adjoint(const char *caller, kr_operator *op, const kr_array *x,
                               const kr_array *y) {
  if (op->apply_adjoint) {
    return apply_checked(op, op->apply_adjoint, x, y);
  }
  kr_operator *adjoint = op;
  const kr_status status = op->type->find_adjoint ? op->type->find_adjoint(op, &adjoint)
                                                  : kr_require_symmetry(op, KR_HERMITIAN);
  if (status == KR_INVALID_ARGUMENT) {
    return KR_FAIL(KR_UNSUPPORTED, "%s: the operator has no adjoint, and %s", caller,
                   kr_last_error());
  }
  KR_TRY(kr_blame(caller, status));
  return apply_checked(adjoint, adjoint->type->apply, x, y);
}

kr_status kr_operator_apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  KR_TRY(kr_blame(__func__, check_operands(op, true, x, y)));
  return apply_adjoint(__func__, op, x, y);
}

/* A^T x = conj(A^H conj(x)). */
static kr_status apply_between_conjugates(const char *caller, kr_operator *op, const kr_array *x,
                                          const kr_array *y, kr_scope *scope) {
  kr_array conjugate;
  KR_TRY(kr_scope_array(scope, x->context, x->dtype, x->ndim, x->shape, &conjugate));
  KR_TRY(kr_conjugate(x, &conjugate));
  KR_TRY(apply_adjoint(caller, op, &conjugate, y));
  return kr_conjugate(y, y);
}

kr_status kr_operator_apply_transpose(kr_operator *op, const kr_array *x, const kr_array *y) {
  KR_TRY(kr_blame(__func__, check_operands(op, true, x, y)));
  if (!kr_is_complex(op->info.dtype)) {
    return apply_adjoint(__func__, op, x, y);
  }
  if (op->info.symmetry == KR_SYMMETRIC && !op->apply_adjoint && !op->type->find_adjoint &&
      kr_require_symmetry(op, KR_SYMMETRIC) == KR_OK) {
    return apply_checked(op, op->type->apply, x, y);
  }
  kr_scope scope = {0};
  return kr_scope_end(&scope, apply_between_conjugates(__func__, op, x, y, &scope));
}
