/* Reading the subscripts of an einsum. */
#ifndef KRAIT_LINALG_PRODUCTS_SUBSCRIPTS_H
#define KRAIT_LINALG_PRODUCTS_SUBSCRIPTS_H

#include "linalg/products/tensor.h"
#include "linalg/shape.h"

/* Gives each of the operands its labels, and then the result. It checks that their shapes agree,
   and looks at nothing else of them. */
kr_status kr_read_subscripts(const char *subscripts, int count, const kr_array *operands,
                             kr_labels *labels, kr_shape *result);

#endif
