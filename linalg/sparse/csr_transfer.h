/* Between operators on any device and matrices on the host. */
#ifndef KRAIT_LINALG_SPARSE_CSR_TRANSFER_H
#define KRAIT_LINALG_SPARSE_CSR_TRANSFER_H

#include "linalg/csr/host_csr.h"
#include "linalg/operator/operator.h"

/* The entries of a stored operator, read-only since they may alias the operator's arrays. `reals`
   is the number of reals per entry, and must be 2 for a complex operator. */
static inline kr_status kr_csr_of(kr_arena *arena, kr_operator *op, int reals, kr_host_csr *out) {
  return op->type->list_entries(op, arena, reals, out);
}

/* Copies a sparse operator's entries to the host. */
kr_status kr_csr_download(kr_arena *arena, const kr_operator *op, int reals, kr_host_csr *out);

/* Copies real numbers to a device, in the precision of `dtype`, and charges the arena for them. On
   failure `*out` may still need releasing. */
kr_status kr_upload_reals(kr_arena *arena, kr_context *context, kr_dtype dtype,
                          const double *values, int64_t count, void **out);

/* The same for a matrix's three arrays. */
kr_status kr_upload_csr(kr_arena *arena, kr_context *context, kr_dtype dtype, const kr_host_csr *a,
                        kr_csr *out);

/* Uploads a matrix as a sparse operator. On failure `*out` may still need destroying. */
kr_status kr_operator_from_csr(kr_arena *arena, kr_context *context, kr_dtype dtype,
                               const kr_host_csr *a, kr_operator **out);

#endif
