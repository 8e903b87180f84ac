/* Reading the subscripts of an einsum. */
#ifndef KRAIT_LINALG_CONTRACTION_SUBSCRIPTS_H
#define KRAIT_LINALG_CONTRACTION_SUBSCRIPTS_H

#include "linalg/array/shape.h"
#include "linalg/contraction/tensor.h"

/* Sets `count` + 1 `labels`: the operands', and then the result's. It reads only the operands'
   shapes, and checks that they agree. */
kr_status kr_read_subscripts(const char *subscripts, int count, const kr_array *operands,
                             kr_labels *labels, kr_shape *result);

#endif
