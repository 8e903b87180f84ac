/* The order in which a pass visits its elements. */
#ifndef KRAIT_LINALG_UFUNCS_WALKS_H
#define KRAIT_LINALG_UFUNCS_WALKS_H

#include "linalg/ufuncs/run.h"

/* Divides the axes of `space` into the pass's lanes and steps. It puts each group in the order of
   memory, where the pass's meaning allows, and joins the axes that every array can take as one. So
   contiguous arrays of any shape, in either order, are one run. */
void kr_find_walks(const kr_graph *graph, const kr_shape *space, kr_axis_set steps,
                   const int64_t *output_strides, kr_array_kernel *kernel);

#endif
