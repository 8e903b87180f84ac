/* Between operators on any device and matrices on the host. */
#ifndef KRAIT_LINALG_SPARSE_CSR_TRANSFER_H
#define KRAIT_LINALG_SPARSE_CSR_TRANSFER_H

#include "linalg/csr/host_csr.h"
#include "linalg/operator/operator.h"

/* The entries of an operator that has them. The result may be a view of the operator's own arrays,
   so it is only for reading. `parts` is at least the operator's. */
static inline kr_status kr_csr_of(kr_arena *arena, kr_operator *op, int parts, kr_host_csr *out) {
  return op->type->list_entries(op, arena, parts, out);
}

/* A copy of a sparse matrix's. */
kr_status kr_csr_download(kr_arena *arena, const kr_operator *op, int parts, kr_host_csr *out);

/* Copies real numbers to a device, in the precision of `dtype`, and charges the arena for them. On
   failure `*out` may still need releasing. */
kr_status kr_upload_reals(kr_arena *arena, kr_context *context, kr_dtype dtype, const double *reals,
                          int64_t count, void **out);

/* The same for a matrix's three arrays. */
kr_status kr_upload_csr(kr_arena *arena, kr_context *context, kr_dtype dtype, const kr_host_csr *a,
                        kr_csr *out);

/* The same, as a sparse operator. On failure `*out` may still need destroying. */
kr_status kr_operator_from_csr(kr_arena *arena, kr_context *context, kr_dtype dtype,
                               const kr_host_csr *a, kr_operator **out);

#endif
