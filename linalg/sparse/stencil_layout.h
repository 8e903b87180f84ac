/* A stencil as slices of bands. Each offset makes one band in the interior, and a few more where a
   boundary reflects or wraps it. So the SpMV needs no special case for the boundaries. */
#ifndef KRAIT_LINALG_SPARSE_STENCIL_LAYOUT_H
#define KRAIT_LINALG_SPARSE_STENCIL_LAYOUT_H

#include "krait/stencil.h"
#include "linalg/sparse/layout.h"

/* Lays out a checked stencil, and counts its entries. Offset k reads constants[k] or, with variable
   coefficients, steps k S to (k + 1) S - 1 of the values, where S is the number of slices. */
kr_status kr_layout_stencil(const kr_stencil *stencil, kr_layout *layout, int64_t *nonzeros);

#endif
