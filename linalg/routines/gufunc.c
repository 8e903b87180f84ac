#include "krait/gufunc.h"

#include <stdlib.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/views.h"
#include "linalg/routines/assign.h"
#include "linalg/routines/kernel.h"
#include "linalg/routines/signature.h"
#include "linalg/ufuncs/promotion.h"
#include "linalg/ufuncs/run.h"

struct kr_gufunc {
  kr_signature signature;
  kr_dtype dtypes[KR_MAX_GUFUNC_OPERANDS];
  kr_gufunc_fn function; /* null if there is a `kernel` */
  void *user;
  kr_kernel *kernel;
};

void kr_gufunc_destroy(kr_gufunc *gufunc) {
  if (gufunc) {
    kr_kernel_destroy(gufunc->kernel);
    free(gufunc);
  }
}

static kr_status create(const char *signature, const kr_dtype *dtypes, kr_gufunc **out) {
  KR_REQUIRE(out, "out is null");
  KR_TRY(kr_host_allocate(1, sizeof **out, (void **)out));
  kr_gufunc *gufunc = *out;
  KR_TRY(kr_parse_signature(signature, &gufunc->signature));
  KR_REQUIRE(dtypes, "the dtypes are null");
  for (int k = 0; k < gufunc->signature.count; k++) {
    KR_REQUIRE(kr_dtype_size(dtypes[k]) > 0, "%d is not a kr_dtype", (int)dtypes[k]);
    gufunc->dtypes[k] = dtypes[k];
  }
  return KR_OK;
}

static kr_status finish(const char *caller, kr_status status, kr_gufunc **out) {
  if (status != KR_OK && out) {
    kr_gufunc_destroy(*out);
    *out = NULL;
  }
  return kr_prefix_error(caller, status);
}

static kr_status from_function(const char *signature, const kr_dtype *dtypes, kr_gufunc_fn function,
                               void *user, kr_gufunc **out) {
  KR_TRY(create(signature, dtypes, out));
  KR_REQUIRE(function, "the function is null");
  (*out)->function = function;
  (*out)->user = user;
  return KR_OK;
}

kr_status kr_gufunc_from_function(const char *signature, const kr_dtype *dtypes,
                                  kr_gufunc_fn function, void *user, kr_gufunc **out) {
  return finish(__func__, from_function(signature, dtypes, function, user, out), out);
}

static kr_status from_cuda(kr_context *context, const char *signature, const kr_dtype *dtypes,
                           const char *text, const char *name, kr_gufunc **out) {
  KR_TRY(create(signature, dtypes, out));
  const kr_signature *s = &(*out)->signature;
  const kr_source source = {.text = text,
                            .name = name,
                            .views = s->count,
                            .inputs = s->inputs,
                            .dtypes = dtypes,
                            .ranks = s->ranks};
  return kr_compile_kernel(context, &source, &(*out)->kernel);
}

kr_status kr_gufunc_from_cuda(kr_context *context, const char *signature, const kr_dtype *dtypes,
                              const char *source, const char *name, kr_gufunc **out) {
  return finish(__func__, from_cuda(context, signature, dtypes, source, name, out), out);
}

typedef struct call {
  const kr_gufunc *gufunc;
  int count; /* of the operands that the caller has given */
  kr_array operands[KR_MAX_GUFUNC_OPERANDS];
  kr_context *context;
  kr_binding binding;
} call;

static kr_status add_operand(call *c, const kr_array *array, kr_operand_context *common) {
  const int k = c->count++;
  const kr_name name = kr_name_operand(&c->gufunc->signature, k);
  const kr_dtype dtype = c->gufunc->dtypes[k];
  const bool is_input = k < c->gufunc->signature.inputs;
  KR_TRY(is_input ? kr_array_check(array, name.text) : kr_array_check_output(array, name.text));
  KR_REQUIRE(is_input ? kr_safe_casts(array->dtype) & KR_SET_OF(dtype) : array->dtype == dtype,
             "%s is %s %s, but must %s %s", name.text, kr_dtype_name(array->dtype),
             kr_format_shape(array).text, is_input ? "cast safely to" : "be", kr_dtype_name(dtype));
  c->operands[k] = *array;
  KR_TRY(kr_operand_context_add(common, array, name.text));
  common->name = "the function";
  return KR_OK;
}

/* `outputs` is null if they are to be allocated. */
static kr_status start_call(call *c, int input_count, const kr_array *inputs, int output_count,
                            const kr_array *outputs) {
  KR_REQUIRE(c->gufunc, "the gufunc is null");
  const kr_signature *s = &c->gufunc->signature;
  KR_REQUIRE(input_count == s->inputs && output_count == s->count - s->inputs,
             "the gufunc has %d inputs and %d outputs, not %d and %d", s->inputs,
             s->count - s->inputs, input_count, output_count);
  KR_REQUIRE(inputs, "the inputs are null");
  kr_operand_context common = {
      c->gufunc->kernel ? c->gufunc->kernel->context : kr_context_resolve(NULL), "the function"};
  for (int k = 0; k < (outputs ? s->count : s->inputs); k++) {
    KR_TRY(add_operand(c, k < s->inputs ? &inputs[k] : &outputs[k - s->inputs], &common));
  }
  c->context = common.context;
  return kr_bind_signature(s, c->count, c->operands, &c->binding);
}

static kr_status check_output(const call *c, int k) {
  const kr_signature *s = &c->gufunc->signature;
  const kr_array *output = &c->operands[k];
  kr_shape shape;
  KR_TRY(kr_shape_operand(s, &c->binding, k, &shape));
  KR_REQUIRE(kr_has_shape(output, &shape), "%s has shape %s, but its result has shape %s",
             kr_name_operand(s, k).text, kr_format_shape(output).text,
             kr_format_extents(shape.ndim, shape.extents).text);
  return KR_OK;
}

/* Casts an input, moves it to the context, copies it if it overlaps an output, and broadcasts
   it. */
static kr_status prepare_input(call *c, int k, kr_scope *scope) {
  const kr_signature *s = &c->gufunc->signature;
  kr_array *input = &c->operands[k];
  if (input->dtype != c->gufunc->dtypes[k] || !kr_is_local(input, c->context)) {
    KR_TRY(kr_scope_convert(scope, input, c->context, c->gufunc->dtypes[k], input));
  }
  for (int output = s->inputs; output < s->count; output++) {
    KR_TRY(kr_scope_detach(scope, &c->operands[output], input));
  }
  kr_shape shape;
  KR_TRY(kr_shape_operand(s, &c->binding, k, &shape));
  return kr_broadcast(input, shape.ndim, shape.extents);
}

static kr_status loop_on_host(const call *c, int64_t count) {
  const int leading = c->binding.loop.ndim;
  const int operands = c->gufunc->signature.count;
  kr_array loops[KR_MAX_GUFUNC_OPERANDS];
  kr_array cores[KR_MAX_GUFUNC_OPERANDS];
  for (int k = 0; k < operands; k++) {
    loops[k] = cores[k] = c->operands[k];
    loops[k].ndim = kr_element_count(&loops[k]) > 0 ? leading : 0;
    kr_remove_axes(&cores[k], 0, leading);
  }
  const uint64_t errors = kr_error_count();
  for (int64_t i = 0; i < count; i++) {
    for (int k = 0; k < operands; k++) {
      cores[k].data =
          loops[k].data ? (char *)loops[k].data + kr_element_offset(&loops[k], i) : NULL;
    }
    KR_TRY(kr_explain_callback("a gufunc's function", errors,
                               c->gufunc->function(c->gufunc->user, cores)));
  }
  return KR_OK;
}

static kr_status loop_on_device(call *c, int64_t count) {
  enum { THREADS = 128, MOST_BLOCKS = 1 << 20 };
  const kr_launch launch = {.blocks = {kr_min(kr_divide_up(count, THREADS), MOST_BLOCKS)},
                            .threads = {THREADS}};
  void *arguments[] = {&count, c->operands};
  return count > 0
             ? KR_BACKEND(c->context, jit.launch, &c->gufunc->kernel->compiled, &launch, arguments)
             : KR_OK;
}

static kr_status run(call *c, const kr_array *outputs) {
  KR_SCOPED_TEMPORARIES(scope);
  const kr_signature *s = &c->gufunc->signature;
  for (int k = s->inputs; k < s->count; k++) {
    KR_TRY(check_output(c, k));
    if (!kr_is_local(&c->operands[k], c->context)) { /* a scalar on the host */
      KR_TRY(kr_scope_array(&scope, c->context, c->gufunc->dtypes[k], 0, NULL, &c->operands[k]));
    }
  }
  for (int k = 0; k < s->inputs; k++) {
    KR_TRY(prepare_input(c, k, &scope));
  }
  const int64_t count = kr_shape_size(&c->binding.loop);
  KR_TRY(c->gufunc->kernel ? loop_on_device(c, count) : loop_on_host(c, count));
  for (int k = s->inputs; k < s->count; k++) {
    const kr_array *output = &outputs[k - s->inputs];
    KR_TRY(c->operands[k].data == output->data ? KR_OK : kr_copy(&c->operands[k], output));
  }
  return KR_OK;
}

kr_status kr_gufunc_call(const kr_gufunc *gufunc, int input_count, const kr_array *inputs,
                         int output_count, const kr_array *outputs) {
  KR_REQUIRE(outputs, "kr_gufunc_call: the outputs are null");
  call c = {.gufunc = gufunc};
  KR_TRY(kr_prefix_error(__func__, start_call(&c, input_count, inputs, output_count, outputs)));
  return kr_prefix_error(__func__, run(&c, outputs));
}

static kr_status allocate_and_run(call *c, kr_buffer **owners) {
  const kr_signature *s = &c->gufunc->signature;
  for (int k = s->inputs; k < s->count; k++) {
    kr_shape shape;
    KR_TRY(kr_shape_operand(s, &c->binding, k, &shape));
    KR_TRY(kr_array_allocate(c->context, c->gufunc->dtypes[k], shape.ndim, shape.extents,
                             KR_C_ORDER, &c->operands[k], &owners[k - s->inputs]));
  }
  return run(c, &c->operands[s->inputs]);
}

kr_status kr_gufunc_call_new(const kr_gufunc *gufunc, int input_count, const kr_array *inputs,
                             int output_count, kr_array *outputs, kr_buffer **owners) {
  KR_REQUIRE(outputs && owners, "kr_gufunc_call_new: the outputs or their owners are null");
  for (int k = 0; k < output_count && k < KR_MAX_GUFUNC_OPERANDS; k++) {
    owners[k] = NULL;
  }
  call c = {.gufunc = gufunc};
  KR_TRY(kr_prefix_error(__func__, start_call(&c, input_count, inputs, output_count, NULL)));
  const kr_status status = allocate_and_run(&c, owners);
  for (int k = 0; k < output_count; k++) {
    if (status == KR_OK) {
      outputs[k] = c.operands[input_count + k];
    } else {
      kr_buffer_destroy(owners[k]);
      owners[k] = NULL;
    }
  }
  return kr_prefix_error(__func__, status);
}
