/* The public calls that apply an operator, to arrays with any strides. */
#include <inttypes.h>

#include "kernels/base/error.h"
#include "kernels/runtime/memory.h"
#include "krait/product.h"
#include "linalg/operator/matvec.h"
#include "linalg/routines/assign.h"

/* A call from a callback skips the all-reduce of statuses, which would slow every iteration. The
   enclosing call does it. */
static bool is_outermost(const kr_context *context) {
  return kr_ranks_of(context) && context->ranks->depth == 1;
}

static kr_status agree_if_outermost(kr_context *context, kr_status status) {
  return is_outermost(context) ? kr_sync_status(context, status) : status;
}

/* Vectors that are strided, or belong to another context's stream, go through copies. */
static kr_status apply_to_column(const kr_matvec *matvec, const kr_array *x, const kr_array *y) {
  kr_context *context = matvec->op->context;
  const bool direct = kr_is_local(y, context) && kr_is_contiguous(y);
  kr_array input;
  kr_array output = *y;
  kr_buffer *input_copy = NULL;
  kr_buffer *output_copy = NULL;

  kr_status status = kr_array_stage(x, context, &input, &input_copy);
  if (status == KR_OK && !direct) {
    status = kr_array_allocate(context, y->dtype, 1, y->shape, KR_C_ORDER, &output, &output_copy);
  }
  status = matvec->op->communicates ? agree_if_outermost(context, status) : status;
  if (status == KR_OK) {
    status = kr_matvec_apply(matvec, input.data, output.data);
  }
  if (status == KR_OK && !direct) {
    status = kr_copy(&output, y);
  }
  kr_buffer_destroy(input_copy);
  kr_buffer_destroy(output_copy);
  return status;
}

static kr_status apply_checked(kr_matvec matvec, const kr_array *x, const kr_array *y) {
  kr_operator *op = matvec.op;
  if (kr_element_count(y) == 0 && !op->communicates) {
    return KR_OK;
  }
  if (x->ndim == 2 && x->dtype == op->info.dtype && kr_is_local(x, op->context) &&
      kr_is_local(y, op->context) &&
      ((op->info.traits & KR_TAKES_BLOCKS) ||
       (op->type->takes_block && op->type->takes_block(op, x, y)))) {
    KR_TRY(op->communicates ? agree_if_outermost(op->context, KR_OK) : KR_OK);
    return matvec.apply(op, x, y);
  }

  const int64_t scratch_bytes = kr_matvec_scratch_bytes(op, x->dtype, 1);
  kr_status status =
      scratch_bytes > 0 ? kr_allocate(op->context, scratch_bytes, 1, &matvec.scratch) : KR_OK;
  const int64_t columns = x->ndim == 2 ? x->shape[1] : 1;
  for (int64_t column = 0; status == KR_OK && column < columns; column++) {
    const kr_array x_column = kr_column_of(x, column);
    const kr_array y_column = kr_column_of(y, column);
    status = apply_to_column(&matvec, &x_column, &y_column);
  }
  kr_release(op->context, matvec.scratch);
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
  const kr_named_value form[] = {{"the columns of x", x->ndim == 2 ? (double)x->shape[1] : 1},
                                 {"its dtype", x->dtype}};
  return op->communicates && is_outermost(op->context)
             ? kr_check_same_on_ranks(op->context, form, 2)
             : KR_OK;
}

static kr_status apply_adjoint(const char *caller, kr_operator *op, const kr_array *x,
                               const kr_array *y) {
  kr_matvec adjoint;
  KR_TRY(kr_prefix_error(caller, kr_adjoint_of(op, x->dtype, &adjoint)));
  return apply_checked(adjoint, x, y);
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

static kr_status apply_transpose(const char *caller, kr_operator *op, const kr_array *x,
                                 const kr_array *y) {
  if (!kr_is_complex(op->info.dtype)) {
    return apply_adjoint(caller, op, x, y);
  }
  bool is_symmetric = false;
  if (!op->type->find_adjoint && (!op->apply_adjoint || op->type->prove_symmetry)) {
    KR_TRY(kr_has_symmetry(op, KR_SYMMETRIC, &is_symmetric));
  }
  if (is_symmetric) {
    return apply_checked(kr_matvec_of(op, x->dtype), x, y);
  }
  KR_SCOPED_TEMPORARIES(scope);
  return apply_between_conjugates(caller, op, x, y, &scope);
}

static kr_status apply_as(const char *caller, kr_transpose form, kr_operator *op, const kr_array *x,
                          const kr_array *y) {
  kr_context *context = kr_context_of(op);
  kr_enter(context);
  kr_status status = kr_prefix_error(caller, check_operands(op, form != KR_NO_TRANSPOSE, x, y));
  if (status == KR_OK && form == KR_NO_TRANSPOSE) {
    status = apply_checked(kr_matvec_of(op, x->dtype), x, y);
  } else if (status == KR_OK) {
    status = (form == KR_ADJOINT ? apply_adjoint : apply_transpose)(caller, op, x, y);
  }
  return kr_leave(context, agree_if_outermost(context, status));
}

kr_status kr_operator_apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  return apply_as(__func__, KR_NO_TRANSPOSE, op, x, y);
}

kr_status kr_operator_apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  return apply_as(__func__, KR_ADJOINT, op, x, y);
}

kr_status kr_operator_apply_transpose(kr_operator *op, const kr_array *x, const kr_array *y) {
  return apply_as(__func__, KR_TRANSPOSE, op, x, y);
}
