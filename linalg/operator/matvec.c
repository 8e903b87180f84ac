#include "linalg/operator/matvec.h"

#include "linalg/array/array.h"

kr_status kr_adjoint_of(kr_operator *op, kr_dtype dtype, kr_matvec *out) {
  *out = kr_matvec_of(op, dtype);
  if (op->type->find_adjoint) {
    kr_operator *stored = NULL;
    KR_TRY(KR_RANK_LOCAL(op->context, op->type->find_adjoint(op, &stored)));
    *out = kr_matvec_of(stored, dtype);
    return KR_OK;
  }
  kr_status status = KR_UNSUPPORTED;
  if (op->apply_adjoint) {
    status = op->type->check_adjoint ? op->type->check_adjoint(op) : KR_OK;
  }
  if (status != KR_UNSUPPORTED) {
    out->apply = op->apply_adjoint;
    return status;
  }

  bool is_hermitian = false;
  KR_TRY(kr_has_symmetry(op, KR_HERMITIAN, &is_hermitian));
  if (is_hermitian || op->apply_adjoint) {
    return is_hermitian ? KR_OK : KR_UNSUPPORTED; /* with the part's message */
  }
  (void)kr_require_symmetry(op, KR_HERMITIAN);
  return KR_FAIL(KR_UNSUPPORTED, "%s has no adjoint%s, and %s", op->type->name,
                 op->type->is_callback ? " until kr_operator_set_adjoint gives it one" : "",
                 kr_last_error());
}

/* x or y as an array of the operator's dtype. For a real operator, a complex vector is two
   columns. */
static kr_array block_at(const kr_matvec *matvec, int64_t width, bool is_y, const void *data) {
  const kr_operator *op = matvec->op;
  const int64_t columns = matvec->dtype == op->info.dtype ? width : 2 * width;
  const kr_array shape = {
      .ndim = columns > 1 ? 2 : 1,
      .shape = {is_y != kr_is_adjoint(matvec) ? op->info.rows : op->info.cols, columns}};
  return kr_array_like(&shape, op->context, (void *)data, op->info.dtype);
}

/* A single complex vector counts as width 1: its two real columns are too few to gain from SpMM. */
bool kr_matvec_takes_blocks(const kr_matvec *matvec, int64_t width) {
  const kr_operator *op = matvec->op;
  if (op->info.traits & KR_TAKES_BLOCKS) {
    return true;
  }
  if (width == 1 || !op->type->takes_block) {
    return false;
  }
  const kr_array x = block_at(matvec, width, false, NULL);
  const kr_array y = block_at(matvec, width, true, NULL);
  return op->type->takes_block(op, &x, &y);
}

/* Scratch holds one column of x and then, aligned for any device, one of y. */
static int64_t scratch_bytes_for(int64_t length, kr_dtype dtype) {
  const int64_t alignment = 16;
  return alignment * kr_divide_up(length * kr_dtype_size(dtype), alignment);
}

int64_t kr_matvec_scratch_bytes(const kr_operator *op, kr_dtype dtype, int64_t width) {
  const kr_operator_info *info = &op->info;
  if ((dtype == info->dtype && width == 1) || (info->traits & KR_TAKES_BLOCKS)) {
    return 0;
  }
  return scratch_bytes_for(info->rows, info->dtype) + scratch_bytes_for(info->cols, info->dtype);
}

static kr_status apply_and_defer(const kr_matvec *matvec, const kr_array *x, const kr_array *y) {
  KR_TRY(kr_global_failure(matvec->context));
  return kr_defer(matvec->context, matvec->apply(matvec->op, x, y));
}

static kr_status apply_by_columns(const kr_matvec *matvec, const kr_array *x, const kr_array *y) {
  kr_operator *op = matvec->op;
  char *scratch = matvec->scratch;
  const kr_array input = kr_array_vector(op->context, scratch, x->dtype, x->shape[0]);
  const kr_array output = kr_array_vector(
      op->context, scratch + scratch_bytes_for(x->shape[0], x->dtype), y->dtype, y->shape[0]);
  for (int64_t column = 0; column < x->shape[1]; column++) {
    const kr_array from = kr_column_of(x, column);
    const kr_array to = kr_column_of(y, column);
    KR_TRY(kr_defer(matvec->context, kr_copy(&from, &input)));
    KR_TRY(apply_and_defer(matvec, &input, &output));
    KR_TRY(kr_defer(matvec->context, kr_copy(&output, &to)));
  }
  return KR_OK;
}

kr_status kr_matvec_apply_block(const kr_matvec *matvec, int64_t width, const void *x, void *y) {
  const kr_array input = block_at(matvec, width, false, x);
  const kr_array output = block_at(matvec, width, true, y);
  if (output.shape[0] == 0 && !matvec->op->communicates) {
    return KR_OK;
  }
  return input.ndim == 1 || kr_matvec_takes_blocks(matvec, width)
             ? apply_and_defer(matvec, &input, &output)
             : apply_by_columns(matvec, &input, &output);
}
