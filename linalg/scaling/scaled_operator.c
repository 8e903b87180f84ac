#include "linalg/scaling/scaled_operator.h"

#include "kernels/runtime/memory.h"

typedef struct scaled {
  kr_matvec a, adjoint;
  double complex shift;
  kr_diagonal_scales scales;
  void *input; /* C x */
  void *scratch;
} scaled;

kr_status kr_scale_elements(kr_context *context, kr_space space, double factor, const void *scales,
                            const void *x, void *out) {
  const kr_combination product = {space, {kr_times(factor, x)}, .weights = scales, .out = out};
  return kr_vector_combine(context, &product);
}

static kr_status multiply(kr_operator *op, bool is_adjoint, const kr_array *x, const kr_array *y) {
  const scaled *self = op->data;
  const void *first = is_adjoint ? self->scales.left : self->scales.right;
  const void *last = is_adjoint ? self->scales.right : self->scales.left;
  const double complex shift = is_adjoint ? conj(self->shift) : self->shift;
  const void *input = first ? self->input : x->data;
  const kr_space from = {x->dtype, x->shape[0]};
  KR_TRY(first ? kr_scale_elements(op->context, from, 1, first, x->data, self->input) : KR_OK);
  KR_TRY(kr_matvec_apply(is_adjoint ? &self->adjoint : &self->a, input, y->data));

  const kr_combination image = {{y->dtype, y->shape[0]},
                                {kr_times(1, y->data), kr_times(-shift, shift != 0 ? input : NULL)},
                                .weights = last,
                                .out = y->data};
  return last || shift != 0 ? kr_vector_combine(op->context, &image) : KR_OK;
}

static kr_status apply(kr_operator *op, const kr_array *x, const kr_array *y) {
  return multiply(op, false, x, y);
}

static kr_status apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  return multiply(op, true, x, y);
}

static kr_status check_adjoint(kr_operator *op) {
  scaled *self = op->data;
  const kr_status status = kr_adjoint_of(self->a.op, self->a.dtype, &self->adjoint);
  self->adjoint.scratch = self->scratch;
  return status;
}

static kr_status prove_symmetry(kr_operator *op, kr_symmetry symmetry, bool *out) {
  const scaled *self = op->data;
  const bool may_have_it = self->scales.left == self->scales.right &&
                           (symmetry == KR_SYMMETRIC || cimag(self->shift) == 0);
  *out = false;
  return may_have_it ? kr_has_symmetry(self->a.op, symmetry, out) : KR_OK;
}

static void destroy(kr_operator *op) {
  scaled *self = op->data;
  kr_release(op->context, self->input);
  kr_release(op->context, self->scratch);
  kr_operator_destroy(self->a.op);
}

static const kr_operator_type scaled_type = {
    .name = "a rescaled operator",
    .apply = apply,
    .destroy = destroy,
    .prove_symmetry = prove_symmetry,
    .check_adjoint = check_adjoint,
};

kr_status kr_scaled_operator(kr_operator *a, kr_dtype dtype, double complex shift,
                             kr_diagonal_scales scales, kr_operator **out) {
  const kr_operator_info info = {.rows = a->info.rows,
                                 .cols = a->info.cols,
                                 .nonzeros = -1,
                                 .dtype = dtype,
                                 .traits = a->info.traits & KR_VARYING};
  KR_TRY(kr_operator_create(&scaled_type, a->context, &info, sizeof(scaled), out));
  kr_operator *op = *out;
  scaled *self = op->data;
  *self = (scaled){kr_matvec_of(kr_operator_retain(a), dtype), .shift = shift, .scales = scales};
  op->apply_adjoint = apply_adjoint;
  op->total_rows = a->total_rows;
  op->total_cols = a->total_cols;
  op->is_square = a->is_square;
  op->communicates = a->communicates;

  KR_TRY(kr_allocate(a->context, kr_max(info.rows, info.cols), (size_t)kr_scalar_size(dtype),
                     &self->input));
  KR_TRY(kr_allocate(a->context, kr_matvec_scratch_bytes(a, dtype, 1), 1, &self->scratch));
  self->a.scratch = self->scratch;
  return KR_OK;
}

const kr_operator *kr_unscaled_operator(const kr_operator *op) {
  return ((const scaled *)op->data)->a.op;
}
