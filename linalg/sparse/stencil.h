/* A stencil as slices of bands, and as a list of entries. Each offset makes one band in the
   interior, and a few more where a boundary reflects or wraps it. So the SpMV needs no special case
   for the boundaries. */
#ifndef KRAIT_LINALG_SPARSE_STENCIL_H
#define KRAIT_LINALG_SPARSE_STENCIL_H

#include "krait/sparse.h"
#include "krait/stencil.h"
#include "linalg/array/buffer.h"
#include "linalg/sparse/layout.h"

/* Lays out a checked stencil in `a`, which has its sizes, and counts its entries. Offset k reads
   constants[k] or, with variable coefficients, steps k S to (k + 1) S - 1 of the values, where S is
   the number of slices. */
kr_status kr_lay_out_stencil(const kr_stencil *stencil, kr_context *context, kr_matrix *a);

/* In COO form on the host. `coefficients` is the view of the matrix's constants or values. */
kr_status kr_stencil_entries(const kr_matrix *a, const kr_array *coefficients, kr_scope *scope,
                             kr_sparse *out);

#endif
