/* A convolution as an operator. */
#include "krait/dense.h"
#include "linalg/fourier/convolution.h"
#include "linalg/operator/operator.h"

typedef struct convolver {
  kr_scope arrays;
  kr_convolution forward, adjoint;
} convolver;

static kr_status apply(const kr_convolution *c, const kr_array *x, const kr_array *y) {
  kr_array input;
  kr_array output;
  KR_TRY(kr_array_describe(c->context, x->dtype, c->x.ndim, c->x.extents, KR_C_ORDER, &input));
  KR_TRY(kr_array_describe(c->context, y->dtype, c->y.ndim, c->y.extents, KR_C_ORDER, &output));
  input.data = x->data;
  output.data = y->data;
  return kr_convolution_apply(c, &input, &output);
}

static kr_status apply_forward(kr_operator *op, const kr_array *x, const kr_array *y) {
  return apply(&((const convolver *)op->data)->forward, x, y);
}

static kr_status apply_adjoint(kr_operator *op, const kr_array *x, const kr_array *y) {
  return apply(&((const convolver *)op->data)->adjoint, x, y);
}

static kr_status set_values(kr_operator *op, const kr_array *values) {
  const convolver *self = op->data;
  KR_REQUIRE(kr_same_shape(values, &self->forward.kernel),
             "the values have shape %s, but the kernel has shape %s", kr_format_shape(values).text,
             kr_format_shape(&self->forward.kernel).text);
  KR_TRY(kr_copy(values, &self->forward.kernel));
  KR_TRY(kr_convolution_refresh(&self->forward));
  return kr_convolution_refresh(&self->adjoint);
}

static void destroy(kr_operator *op) {
  kr_scope_end(&((convolver *)op->data)->arrays);
}

static const kr_operator_type convolution_type = {
    .name = "a convolution",
    .apply = apply_forward,
    .set_values = set_values,
    .destroy = destroy,
};

const kr_convolution *kr_convolution_of(const kr_operator *op) {
  return op && op->type == &convolution_type ? &((const convolver *)op->data)->forward : NULL;
}

static kr_status build(kr_context *context, const kr_array *kernel, kr_convolution_mode mode,
                       kr_convolution_route route, int ndim, const int64_t *shape,
                       kr_symmetry symmetry, kr_operator **out) {
  KR_TRY(kr_array_check(kernel, "the kernel"));
  kr_array x;
  kr_array y;
  KR_TRY(kr_array_describe(context, kernel->dtype, ndim, shape, KR_C_ORDER, &x));
  const kr_shape x_shape = kr_shape_of(&x);
  kr_convolution c;
  KR_TRY(kr_convolution_describe(kr_context_resolve(context), kernel, mode, &x_shape, &c));
  KR_TRY(kr_array_describe(context, kernel->dtype, ndim, c.y.extents, KR_C_ORDER, &y));
  const kr_operator_info info = {.rows = kr_element_count(&y),
                                 .cols = kr_element_count(&x),
                                 .nonzeros = -1,
                                 .dtype = kernel->dtype,
                                 .symmetry = symmetry};
  KR_TRY(kr_operator_create(&convolution_type, context, &info, sizeof(convolver), out));
  kr_operator *op = *out;
  op->apply_adjoint = apply_adjoint;

  convolver *self = op->data;
  KR_TRY(kr_scope_array(&self->arrays, op->context, kernel->dtype, kernel->ndim, kernel->shape,
                        &c.kernel));
  self->forward = c;
  self->adjoint = kr_convolution_adjoint(&c);
  KR_TRY(kr_convolution_choose(&self->forward, route, &self->arrays));
  KR_TRY(kr_convolution_choose(&self->adjoint, route, &self->arrays));
  op->product_work =
      fmin(kr_fft_work(KR_F64, (double)(info.rows + kr_element_count(kernel))),
           KR_DENSE_ENTRY_WORK * (double)info.rows * (double)kr_element_count(kernel));
  KR_TRY(set_values(op, kernel));
  return kr_context_synchronize(op->context); /* the caller may now free its kernel */
}

kr_status kr_operator_convolution(kr_context *context, const kr_array *kernel,
                                  kr_convolution_mode mode, kr_convolution_route route, int ndim,
                                  const int64_t *shape, kr_symmetry symmetry, kr_operator **out) {
  KR_RETURN_OPERATOR(context, out, build(context, kernel, mode, route, ndim, shape, symmetry, out));
}
