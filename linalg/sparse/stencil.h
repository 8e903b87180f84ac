/* A stencil as slices of bands, and as a list of entries. Each offset makes one band in the
   interior, and a few more where a boundary reflects or wraps it. So the SpMV needs no special case
   for the boundaries. */
#ifndef KRAIT_LINALG_SPARSE_STENCIL_H
#define KRAIT_LINALG_SPARSE_STENCIL_H

#include "krait/sparse.h"
#include "krait/stencil.h"
#include "linalg/array/buffer.h"
#include "linalg/sparse/layout.h"

/* Counts its points too. A rank's slab may have none. */
kr_status kr_check_stencil(const kr_stencil *stencil, bool is_slab, int64_t *points);

/* The operator of a checked stencil, which may be left half-built. */
kr_status kr_stencil_build(kr_context *context, const kr_stencil *stencil, int64_t points,
                           kr_operator **out);

/* Maps coordinate `i` into the grid by the boundary conditions; -1 beyond a Dirichlet boundary. */
int64_t kr_stencil_fold(const kr_stencil *stencil, int axis, int64_t i);

/* Lays out a checked stencil in `a`, which has its sizes, and counts its entries. Offset k reads
   constants[k] or, with variable coefficients, steps k S to (k + 1) S - 1 of the values, where S is
   the number of slices. */
kr_status kr_lay_out_stencil(const kr_stencil *stencil, kr_context *context, kr_matrix *a);

/* In COO form on the host. `coefficients` is the view of the matrix's constants or values. */
kr_status kr_stencil_entries(const kr_matrix *a, const kr_array *coefficients, kr_scope *scope,
                             kr_sparse *out);

#endif
