/* The public convolution. */
#include "linalg/fourier/convolution.h"
#include "linalg/ufuncs/run.h"

static kr_status check_operands(const kr_array *x, const kr_array *kernel, const kr_array *out,
                                kr_operand_context *common) {
  KR_TRY(kr_array_check(x, "x"));
  KR_TRY(kr_array_check(kernel, "the kernel"));
  KR_TRY(kr_check_scalar_type(x->dtype, "x"));
  KR_REQUIRE(kernel->dtype == x->dtype, "x is %s and the kernel is %s; they must agree",
             kr_dtype_name(x->dtype), kr_dtype_name(kernel->dtype));
  KR_REQUIRE(!out || out->dtype == x->dtype, "x is %s and out is %s; they must agree",
             kr_dtype_name(x->dtype), kr_dtype_name(out->dtype));
  KR_TRY(kr_operand_context_add(common, x, "x"));
  KR_TRY(kr_operand_context_add(common, kernel, "the kernel"));
  return out ? kr_operand_context_add(common, out, "out") : KR_OK;
}

static kr_status convolve(const kr_array *x, const kr_array *kernel, kr_convolution_mode mode,
                          kr_convolution_route route, kr_target *target) {
  KR_SCOPED_TEMPORARIES(scope);
  kr_operand_context common = {0};
  KR_TRY(check_operands(x, kernel, target->array, &common));
  const kr_shape shape = kr_shape_of(x);
  kr_convolution c;
  KR_TRY(kr_convolution_describe(common.context, kernel, mode, &shape, &c));
  KR_TRY(kr_target_prepare(target, common.context, x->dtype, &c.y));
  KR_TRY(kr_convolution_choose(&c, route, &scope));

  kr_array input = *x;
  KR_TRY(kr_scope_detach(&scope, target->array, &input));
  KR_TRY(kr_scope_detach(&scope, target->array, &c.kernel));
  KR_TRY(kr_convolution_refresh(&c));
  return kr_convolution_apply(&c, &input, target->array);
}

kr_status kr_convolve(const kr_array *x, const kr_array *kernel, kr_convolution_mode mode,
                      kr_convolution_route route, const kr_array *out) {
  KR_RETURN_INTO(out, convolve(x, kernel, mode, route, &target));
}

kr_status kr_convolve_new(const kr_array *x, const kr_array *kernel, kr_convolution_mode mode,
                          kr_convolution_route route, kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, convolve(x, kernel, mode, route, &target));
}
