/* Reading the subscripts of an einsum. */
#ifndef KRAIT_LINALG_CONTRACTION_SUBSCRIPTS_H
#define KRAIT_LINALG_CONTRACTION_SUBSCRIPTS_H

#include "linalg/array/shape.h"
#include "linalg/contraction/tensor.h"

/* Gives each of the operands its labels, and then the result. It checks that their shapes agree,
   and looks at nothing else of them. */
kr_status kr_read_subscripts(const char *subscripts, int count, const kr_array *operands,
                             kr_labels *labels, kr_shape *result);

#endif
