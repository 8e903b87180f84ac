#include "linalg/ufuncs/ufunc.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/memory.h"
#include "linalg/array/views.h"
#include "linalg/ufuncs/promotion.h"

void kr_ufunc_destroy(kr_ufunc *ufunc) {
  if (ufunc) {
    free(ufunc->syntax);
    free(ufunc->dtypes);
    free(ufunc);
  }
}

static kr_status create(kr_ufunc_kind kind, int count, kr_ufunc **out) {
  KR_REQUIRE(out, "out is null");
  KR_TRY(kr_host_allocate(1, sizeof **out, (void **)out));
  (*out)->kind = kind;
  (*out)->count = count;
  return KR_OK;
}

static kr_status finish(const char *caller, kr_status status, kr_ufunc **out) {
  if (status != KR_OK && out) {
    kr_ufunc_destroy(*out);
    *out = NULL;
  }
  return kr_prefix_error(caller, status);
}

static kr_status from_name(const char *name, kr_ufunc **out) {
  KR_TRY(create(KR_BUILT_IN, 0, out));
  KR_REQUIRE(name, "the name is null");
  KR_REQUIRE(kr_find_function(name, strlen(name), &(*out)->op), "no ufunc is named '%.60s'", name);
  (*out)->count = kr_arity((*out)->op);
  return KR_OK;
}

kr_status kr_ufunc_builtin(const char *name, kr_ufunc **out) {
  return finish(__func__, from_name(name, out), out);
}

static kr_status from_expression(const char *expression, int count, const char *const *names,
                                 kr_ufunc **out) {
  KR_TRY(create(KR_FROM_EXPRESSION, count, out));
  KR_TRY(kr_host_allocate(1, sizeof(kr_syntax), (void **)&(*out)->syntax));
  return kr_parse_expression(expression, count, names, (*out)->syntax);
}

kr_status kr_ufunc_from_expression(const char *expression, int count, const char *const *names,
                                   kr_ufunc **out) {
  return finish(__func__, from_expression(expression, count, names, out), out);
}

static kr_status from_function(int count, const kr_dtype *input_dtypes, kr_dtype out_dtype,
                               kr_ufunc_fn function, void *user, kr_ufunc **out) {
  KR_TRY(create(KR_FROM_FUNCTION, count, out));
  KR_REQUIRE(count >= 1 && count <= KR_MAX_OPERANDS, "there are %d inputs; 1 to %d are possible",
             count, KR_MAX_OPERANDS);
  KR_REQUIRE(function && input_dtypes, "the function or its dtypes are null");
  kr_ufunc *ufunc = *out;
  ufunc->function = function;
  ufunc->user = user;
  KR_TRY(kr_host_allocate(count + 1, sizeof(kr_dtype), (void **)&ufunc->dtypes));
  for (int k = 0; k <= count; k++) {
    ufunc->dtypes[k] = k < count ? input_dtypes[k] : out_dtype;
    KR_REQUIRE(kr_dtype_size(ufunc->dtypes[k]) > 0, "%d is not a kr_dtype", (int)ufunc->dtypes[k]);
  }
  return KR_OK;
}

kr_status kr_ufunc_from_function(int count, const kr_dtype *input_dtypes, kr_dtype out_dtype,
                                 kr_ufunc_fn function, void *user, kr_ufunc **out) {
  return finish(__func__, from_function(count, input_dtypes, out_dtype, function, user, out), out);
}

kr_status kr_check_binary(const kr_ufunc *ufunc) {
  KR_REQUIRE(ufunc, "the ufunc is null");
  KR_REQUIRE(ufunc->count == 2, "this needs a ufunc of 2 operands, not %d", ufunc->count);
  KR_REQUIRE(!ufunc->syntax || kr_is_elementwise(ufunc->syntax),
             "this needs an expression with no subscript or reduction, and no call such as roll");
  return KR_OK;
}

static kr_status call_function(void *self, int64_t length, const void *const *inputs, void *out) {
  const kr_ufunc *ufunc = self;
  const uint64_t errors = kr_error_count();
  return kr_explain_callback("a ufunc's function", errors,
                             ufunc->function(ufunc->user, length, inputs, out));
}

static kr_value emit_call(const kr_ufunc *ufunc, kr_graph *graph, const kr_value *operands) {
  kr_call *call = &graph->program.call;
  for (int k = 0; k < ufunc->count && graph->status == KR_OK; k++) {
    if (!(kr_safe_casts(operands[k].dtype) & KR_SET_OF(ufunc->dtypes[k]))) {
      return KR_GRAPH_REFUSE(
          graph, "input %d of the function is %s, to which %s does not cast safely",
          k + kr_origin(), kr_dtype_name(ufunc->dtypes[k]), kr_dtype_name(operands[k].dtype));
    }
    call->arguments[k] = (int16_t)kr_graph_cast(graph, operands[k], ufunc->dtypes[k]).instruction;
  }
  call->function = call_function;
  call->user = (void *)ufunc;
  call->count = ufunc->count;
  return kr_graph_emit(graph, KR_OP_CALL, ufunc->dtypes[ufunc->count], 0, NULL);
}

kr_value kr_ufunc_apply(const kr_ufunc *ufunc, kr_graph *graph, const kr_value *operands) {
  if (ufunc->kind == KR_BUILT_IN) {
    return kr_graph_apply(graph, ufunc->op, operands);
  }
  return ufunc->syntax ? kr_graph_expression(graph, ufunc->syntax, operands)
                       : emit_call(ufunc, graph, operands);
}

static const char *name_of_operand(int k) {
  static const char *const names[] = {"operand 0", "operand 1", "operand 2", "operand 3",
                                      "operand 4", "operand 5", "operand 6", "operand 7"};
  k += kr_origin();
  return (size_t)k < sizeof names / sizeof *names ? names[k] : "a later operand";
}

static kr_status call(const kr_ufunc *ufunc, int count, const kr_array *operands,
                      kr_target *target) {
  KR_REQUIRE(ufunc, "the ufunc is null");
  KR_REQUIRE(count == ufunc->count, "the ufunc takes %d operand%s, not %d", ufunc->count,
             ufunc->count == 1 ? "" : "s", count);
  if (ufunc->syntax) {
    return kr_evaluate(ufunc->syntax, operands, target);
  }
  KR_REQUIRE(operands, "the operands are null");
  for (int k = 0; k < count; k++) {
    KR_TRY(kr_array_check(&operands[k], name_of_operand(k)));
  }
  const kr_array *each[3] = {operands, operands + (count > 1), operands + count - 1};
  if (ufunc->kind == KR_BUILT_IN && kr_take_shortcut(ufunc->op, each, target->array)) {
    return KR_OK;
  }
  KR_NEW_GRAPH(g);
  kr_value values[KR_MAX_OPERANDS];
  for (int k = 0; k < count; k++) {
    values[k] = kr_graph_load(g, &operands[k], name_of_operand(k));
  }
  return kr_graph_store(g, kr_ufunc_apply(ufunc, g, values), target);
}

kr_status kr_ufunc_call(const kr_ufunc *ufunc, int count, const kr_array *operands,
                        const kr_array *out) {
  KR_RETURN_INTO(out, call(ufunc, count, operands, &target));
}

kr_status kr_ufunc_call_new(const kr_ufunc *ufunc, int count, const kr_array *operands,
                            kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, call(ufunc, count, operands, &target));
}

static kr_status outer(const kr_ufunc *ufunc, const kr_array *a, const kr_array *b,
                       kr_target *target) {
  KR_TRY(kr_check_binary(ufunc));
  KR_TRY(kr_array_check(a, "a"));
  KR_TRY(kr_array_check(b, "b"));
  kr_array operands[] = {*a, *b};
  if (a->ndim > 0) { /* a scalar must stay 0-D */
    KR_TRY(kr_insert_axes(&operands[0], a->ndim, b->ndim, NULL));
  }
  return call(ufunc, 2, operands, target);
}

kr_status kr_ufunc_outer(const kr_ufunc *ufunc, const kr_array *a, const kr_array *b,
                         const kr_array *out) {
  KR_RETURN_INTO(out, outer(ufunc, a, b, &target));
}

kr_status kr_ufunc_outer_new(const kr_ufunc *ufunc, const kr_array *a, const kr_array *b,
                             kr_array *out, kr_buffer **owner) {
  KR_RETURN_NEW(out, owner, outer(ufunc, a, b, &target));
}
