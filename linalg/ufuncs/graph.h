/* Building a program from arrays, numbers and functions, with NumPy's promotion.

   After an error a graph keeps that status and ignores further calls, so calls can be nested like
   the expression that they build. Running the graph (run.h) returns the status. */
#ifndef KRAIT_LINALG_UFUNCS_GRAPH_H
#define KRAIT_LINALG_UFUNCS_GRAPH_H

#include "linalg/array/array.h"

/* An instruction of the graph, or a literal. A literal is a bool, int64, uint64, float64 or
   complex128, and like a Python number it takes the precision of the arrays that it meets. */
typedef struct kr_value {
  int instruction; /* KR_NONE for a literal */
  kr_dtype dtype;
  kr_element literal;
  bool is_large_integer; /* a float64 literal that stands exactly for an integer, such as 2**64 */
} kr_value;

typedef struct kr_operand {
  const kr_array *array; /* checked; it outlives the graph */
  const char *name;      /* null to leave it out of messages */
  bool is_read;          /* from memory; false for a host scalar, which becomes a constant */
} kr_operand;

typedef struct kr_graph {
  kr_status status;
  int count; /* of operands, including the slot KR_OUTPUT */
  kr_operand operands[KR_MAX_ARRAYS];
  kr_program program;
} kr_graph;

void kr_graph_start(kr_graph *graph);

/* Declares `name`, a pointer to an empty graph on the stack. */
#define KR_NEW_GRAPH(name)                \
  kr_graph name##_storage;                \
  kr_graph *const name = &name##_storage; \
  kr_graph_start(name)

static inline kr_value kr_integer(int64_t value) {
  return (kr_value){.instruction = KR_NONE, .dtype = KR_I64, .literal.integer = value};
}

static inline kr_value kr_real(double value) {
  return (kr_value){.instruction = KR_NONE, .dtype = KR_F64, .literal.real = value};
}

kr_complex kr_literal_number(const kr_value *value);

/* What a failed call returns, and an absent mask. */
#define KR_NO_VALUE ((kr_value){.instruction = KR_NONE})

kr_value kr_graph_load(kr_graph *graph, const kr_array *array, const char *name);

/* An int64: the sum of each index times its stride. Only the array's shape and strides matter. */
kr_value kr_graph_position(kr_graph *graph, const kr_array *layout);

/* Has the graph's shape include the array's, which may have no memory. If it `is_placed`, the graph
   runs on its context. */
void kr_graph_span(kr_graph *graph, const kr_array *array, bool is_placed);

/* The layout whose positions count the elements of a shape in C order. */
kr_array kr_counting_layout(int ndim, const int64_t *shape);

/* Loads the element at a byte offset of `bytes` from each element of the array. */
kr_value kr_graph_gather(kr_graph *graph, const kr_array *array, const char *name, kr_value bytes);

/* The result is an instruction, also for a literal. */
kr_value kr_graph_cast(kr_graph *graph, kr_value value, kr_dtype dtype);

/* Adds an instruction with no promotion, or reuses an identical earlier instruction. */
kr_value kr_graph_emit(kr_graph *graph, kr_op op, kr_dtype dtype, int count,
                       const kr_value *arguments);

/* Fails the graph with the last error, to which it adds the operands' names, dtypes and shapes. */
kr_value kr_graph_fail(kr_graph *graph, kr_status status);

#define KR_GRAPH_REFUSE(graph, ...) kr_graph_fail(graph, KR_FAIL(KR_INVALID_ARGUMENT, __VA_ARGS__))

/* The shape to which the operands broadcast. */
kr_status kr_graph_shape(kr_graph *graph, kr_shape *out);

#endif
