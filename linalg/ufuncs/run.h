/* Running a graph as one array kernel. */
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
  kr_axis_set axes; /* to reduce or scan, in the operands' broadcast shape */
  bool keepdims;    /* a reduction or fold keeps those axes, with length 1 */
  bool flattens;    /* a scan over all axes has a 1-D result */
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

/* A plan with an offset stores into an existing target of any shape, which must have the value's
   dtype and overlap no operand. No target may overlap the memory that a gather reads. */
kr_status kr_graph_run(kr_graph *graph, const kr_plan *plan, kr_target *target);

/* Stores `value` elementwise. The operands broadcast to an existing target's shape. */
kr_status kr_graph_store(kr_graph *graph, kr_value value, kr_target *target);

/* The same, allowing any cast, into an array that has been checked. */
kr_status kr_graph_store_in(kr_graph *graph, kr_value value, const kr_array *out);

/* The context on which a call's operands reside. It is zeroed before the first is added. */
typedef struct kr_operand_context {
  kr_context *context; /* resolved */
  const char *name;    /* of the array that determined the context */
} kr_operand_context;

/* Adds an array, and refuses one on another device or stream. Host scalars are ignored. */
kr_status kr_operand_context_add(kr_operand_context *common, const kr_array *array,
                                 const char *name);

/* Divides the axes of `space` into lanes, which are independent, and steps, which are reduced or
   scanned. Sorts each group by stride if the result allows, and merges axes that are contiguous in
   every array. So contiguous arrays of any shape, in C or Fortran order, become one loop. */
void kr_find_walks(const kr_graph *graph, const kr_shape *space, kr_axis_set steps,
                   const int64_t *output_strides, kr_array_kernel *kernel);

#endif
