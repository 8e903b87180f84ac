#include "linalg/ufuncs/graph.h"

#include <string.h>

#include "kernels/elements/half.h"
#include "linalg/ufuncs/functions.h"

void kr_graph_start(kr_graph *graph) {
  graph->status = KR_OK;
  graph->count = KR_OUTPUT + 1;
  graph->program.length = 0;
  graph->program.constant_count = 0;
  graph->program.call.function = NULL;
}

kr_value kr_graph_fail(kr_graph *graph, kr_status status) {
  graph->status = status;
  const char *separator = "; ";
  for (int k = KR_OUTPUT + 1; k < graph->count; k++) {
    const kr_operand *operand = &graph->operands[k];
    if (operand->name) {
      kr_record_error("%s%s%s is %s %s", kr_last_error(), separator, operand->name,
                      kr_dtype_name(operand->array->dtype), kr_format_shape(operand->array).text);
      separator = ", ";
    }
  }
  return KR_NO_VALUE;
}

static kr_value exceed(kr_graph *graph, int limit, const char *things) {
  graph->status = KR_FAIL(KR_UNSUPPORTED, "the expression needs more than %d %s; split it in two",
                          limit, things);
  return KR_NO_VALUE;
}

static kr_value append(kr_graph *graph, const kr_instruction *instruction) {
  kr_program *program = &graph->program;
  if (program->length == KR_MAX_INSTRUCTIONS) {
    return exceed(graph, KR_MAX_INSTRUCTIONS, "functions and casts");
  }
  program->instructions[program->length] = *instruction;
  return (kr_value){.instruction = program->length++, .dtype = instruction->dtype};
}

kr_value kr_graph_emit(kr_graph *graph, kr_op op, kr_dtype dtype, int count,
                       const kr_value *arguments) {
  if (graph->status != KR_OK) {
    return KR_NO_VALUE;
  }
  kr_instruction instruction = {
      .op = (uint8_t)op, .dtype = (uint8_t)dtype, .count = (uint8_t)count};
  int latest = 0;
  for (int a = 0; a < count; a++) {
    instruction.arguments[a] = (int16_t)arguments[a].instruction;
    latest = (int)kr_max(latest, arguments[a].instruction);
  }
  for (int k = latest + 1; k < graph->program.length; k++) {
    if (memcmp(&graph->program.instructions[k], &instruction, sizeof instruction) == 0) {
      return (kr_value){.instruction = k, .dtype = dtype};
    }
  }
  return append(graph, &instruction);
}

static kr_value emit_source(kr_graph *graph, kr_op op, kr_dtype dtype, int source) {
  if (graph->status != KR_OK) {
    return KR_NO_VALUE;
  }
  return append(graph, &(kr_instruction){
                           .op = (uint8_t)op, .dtype = (uint8_t)dtype, .source = (uint8_t)source});
}

static kr_value emit_constant(kr_graph *graph, kr_dtype dtype, const void *element) {
  kr_program *program = &graph->program;
  if (program->constant_count == KR_MAX_CONSTANTS) {
    return exceed(graph, KR_MAX_CONSTANTS, "numbers and scalars");
  }
  memcpy(&program->constants[program->constant_count], element, (size_t)kr_dtype_size(dtype));
  return emit_source(graph, KR_OP_CONSTANT, dtype, program->constant_count++);
}

static int add_operand(kr_graph *graph, kr_operand operand) {
  if (graph->count == KR_MAX_ARRAYS) {
    exceed(graph, KR_MAX_OPERANDS, "operands");
    return KR_NONE;
  }
  graph->operands[graph->count] = operand;
  return graph->count++;
}

kr_value kr_graph_load(kr_graph *graph, const kr_array *array, const char *name) {
  const bool is_read = !kr_is_host_scalar(array);
  const int source = add_operand(graph, (kr_operand){array, name, is_read});
  return is_read ? emit_source(graph, KR_OP_LOAD, array->dtype, source)
                 : emit_constant(graph, array->dtype, array->data);
}

kr_value kr_graph_position(kr_graph *graph, const kr_array *layout) {
  return emit_source(graph, KR_OP_POSITION, KR_I64,
                     add_operand(graph, (kr_operand){.array = layout}));
}

void kr_graph_span(kr_graph *graph, const kr_array *array, bool is_placed) {
  add_operand(graph, (kr_operand){array, NULL, is_placed});
}

kr_array kr_counting_layout(int ndim, const int64_t *shape) {
  kr_array layout = {.ndim = ndim};
  for (int axis = 0; axis < ndim; axis++) {
    layout.shape[axis] = shape[axis];
  }
  return kr_array_like(&layout, NULL, NULL, KR_U8);
}

kr_value kr_graph_gather(kr_graph *graph, const kr_array *array, const char *name, kr_value bytes) {
  const int source = add_operand(graph, (kr_operand){array, name, true});
  const kr_value position = emit_source(graph, KR_OP_POSITION, KR_I64, source);
  const kr_value offset = KR_APPLY(graph, add, position, bytes);
  if (graph->status != KR_OK) {
    return KR_NO_VALUE;
  }
  return append(graph, &(kr_instruction){.op = KR_OP_GATHER,
                                         .dtype = (uint8_t)array->dtype,
                                         .source = (uint8_t)source,
                                         .count = 1,
                                         .arguments = {(int16_t)offset.instruction}});
}

kr_complex kr_literal_number(const kr_value *value) {
  switch (value->dtype) {
    case KR_F64:
      return (kr_complex){value->literal.real, 0};
    case KR_C128:
      return value->literal.number;
    case KR_U64:
      return (kr_complex){(double)value->literal.natural, 0};
    default:
      return (kr_complex){(double)value->literal.integer, 0};
  }
}

/* Converts a literal at build time. A real that must become an integer is left to a cast. */
static kr_value emit_literal(kr_graph *graph, const kr_value *value, kr_dtype dtype) {
  const kr_complex number = kr_literal_number(value);
  const uint64_t whole = value->literal.natural;
  switch (dtype) {
    case KR_BOOL:
      return emit_constant(graph, dtype, &(uint8_t){number.re != 0 || number.im != 0});
    case KR_F16:
      return emit_constant(graph, dtype, &(uint16_t){kr_from_f64_f16(number.re)});
    case KR_F32:
    case KR_C64:
      return emit_constant(graph, dtype, (float[]){(float)number.re, (float)number.im});
    case KR_F64:
    case KR_C128:
      return emit_constant(graph, dtype, &number);
    default:
      if (kr_is_inexact(value->dtype)) {
        return emit_constant(graph, value->dtype, &number);
      }
      _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
                     "a narrow integer is the first bytes");
      return emit_constant(graph, dtype, &whole);
  }
}

kr_value kr_graph_cast(kr_graph *graph, kr_value value, kr_dtype dtype) {
  if (graph->status == KR_OK && value.instruction == KR_NONE) {
    value = emit_literal(graph, &value, dtype);
  }
  return value.dtype == dtype ? value : kr_graph_emit(graph, KR_OP_CAST, dtype, 1, &value);
}

kr_status kr_graph_shape(kr_graph *graph, kr_shape *out) {
  KR_TRY(graph->status);
  out->ndim = 0;
  for (int k = KR_OUTPUT + 1; k < graph->count; k++) {
    const kr_array *array = graph->operands[k].array;
    if (!kr_broadcast_with(out, array->ndim, array->shape)) {
      KR_GRAPH_REFUSE(graph, "the operands' shapes do not broadcast together");
      return KR_INVALID_ARGUMENT;
    }
  }
  if (kr_check_extents(out->ndim, out->extents, 1, "their broadcast") != KR_OK) {
    kr_graph_fail(graph, KR_INVALID_ARGUMENT);
  }
  return graph->status;
}
