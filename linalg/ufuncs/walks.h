/* The order in which an array kernel visits its elements. */
#ifndef KRAIT_LINALG_UFUNCS_WALKS_H
#define KRAIT_LINALG_UFUNCS_WALKS_H

#include "linalg/ufuncs/run.h"

/* Divides the axes of `space` into lanes, which are independent, and steps, which are reduced or
   scanned. Sorts each group by stride if the result allows, and merges axes that are contiguous in
   every array. So contiguous arrays of any shape, in C or Fortran order, become one loop. */
void kr_find_walks(const kr_graph *graph, const kr_shape *space, kr_axis_set steps,
                   const int64_t *output_strides, kr_array_kernel *kernel);

#endif
