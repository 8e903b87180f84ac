/* A stencil's matrix, written out. */
#ifndef KRAIT_LINALG_SPARSE_STENCIL_ENTRIES_H
#define KRAIT_LINALG_SPARSE_STENCIL_ENTRIES_H

#include "krait/sparse.h"
#include "linalg/array/buffer.h"

/* In COO form on the host. `coefficients` is the view of the matrix's constants or values. */
kr_status kr_stencil_entries(const kr_matrix *a, const kr_array *coefficients, kr_scope *scope,
                             kr_sparse *out);

#endif
