/* A stencil as slices of bands. Each offset is one band where the grid is open, and a few more
   where a boundary reflects or wraps it; so the boundaries cost nothing when the stencil is
   applied. */
#ifndef KRAIT_LINALG_SPARSE_STENCIL_LAYOUT_H
#define KRAIT_LINALG_SPARSE_STENCIL_LAYOUT_H

#include "krait/stencil.h"
#include "linalg/sparse/layout.h"

/* Lays out a stencil that has been checked, and counts its entries. The values of offset k are
   constant k or, with a coefficient at each point, the k-th run of as many steps as there are
   slices. */
kr_status kr_layout_stencil(const kr_stencil *stencil, kr_layout *layout, int64_t *nonzeros);

#endif
