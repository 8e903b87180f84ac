/* Running a graph as one pass over its operands. */
#ifndef KRAIT_LINALG_UFUNCS_RUN_H
#define KRAIT_LINALG_UFUNCS_RUN_H

#include "linalg/ufuncs/graph.h"
#include "linalg/ufuncs/target.h"

/* A bit for each axis. */
typedef uint32_t kr_axis_set;

#define KR_EVERY_AXIS(ndim) (((kr_axis_set)1 << (ndim)) - 1)

typedef struct kr_plan {
  kr_sink sink;
  kr_dtype dtype;   /* of the result */
  kr_axis_set axes; /* of the steps, in the shape to which the operands broadcast */
  bool keepdims;    /* a reduction's or a fold's result keeps them */
  bool flattens;    /* a scan of every axis has a result with one */
  const int64_t *sorted_indices, *sorted_steps; /* as in kr_array_kernel */
} kr_plan;

/* A plan with no mask, offset, carry or steps, whose result has the dtype of `value`. */
static inline kr_plan kr_plan_for(kr_sink_kind kind, kr_value value) {
  return (kr_plan){.sink = {.kind = kind,
                            .value = value.instruction,
                            .mask = KR_NONE,
                            .offset = KR_NONE,
                            .carry = KR_NONE,
                            .combined = KR_NONE},
                   .dtype = value.dtype};
}

/* A plan with an offset stores into a given target of any shape and of the value's dtype, which
   must overlap no operand. Nor may any target overlap what a gather reaches. */
kr_status kr_graph_run(kr_graph *graph, const kr_plan *plan, kr_target *target);

/* Maps. The operands broadcast to a given target. */
kr_status kr_graph_store(kr_graph *graph, kr_value value, kr_target *target);

/* The same, with any cast, into an array that is known to be sound. */
kr_status kr_graph_store_in(kr_graph *graph, kr_value value, const kr_array *out);

/* Where work on some arrays runs. A zeroed one has met none. */
typedef struct kr_operand_context {
  kr_context *context; /* resolved */
  const char *name;    /* of the array that chose it */
} kr_operand_context;

/* Adds an array, unless it is a scalar on the host, and refuses one that is elsewhere. */
kr_status kr_operand_context_add(kr_operand_context *common_context, const kr_array *array,
                                 const char *name);

#endif
