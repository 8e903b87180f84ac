/* Between sparse operators and the matrices of a set-up, on the host or on the device. */
#ifndef KRAIT_LINALG_SPARSE_CSR_TRANSFER_H
#define KRAIT_LINALG_SPARSE_CSR_TRANSFER_H

#include "linalg/csr/host_csr.h"
#include "linalg/sparse/layout.h"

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

/* The entries of a sparse operator, on its device, as the arena is. They are the operator's own
   arrays, except for values that had to be widened to double precision. A sum of terms is written
   out. */
kr_status kr_device_csr_of(kr_arena *arena, const kr_operator *op, kr_device_csr *out);

/* Copies a matrix to the arena, from a context's device, or from the host if that is null. */
kr_status kr_device_csr_copy(kr_arena *arena, kr_context *from, const kr_device_csr *a,
                             kr_device_csr *out);

typedef struct kr_adoption {
  kr_dtype dtype;
  kr_layout_kind layout;
  kr_arena *payer; /* which is charged for the operator */
} kr_adoption;

/* Makes a sparse operator, which takes over the arrays of `a` from their device's arena, except for
   values that it has to round. On failure `*out` may still need destroying. */
kr_status kr_operator_adopt_csr(kr_arena *arena, const kr_device_csr *a, kr_adoption how,
                                kr_operator **out);

/* Gives such an operator the values of a matrix with its pattern. */
kr_status kr_operator_load_csr(kr_operator *op, const kr_device_csr *a);

/* Uploads a matrix as a sparse operator. On failure `*out` may still need destroying. */
kr_status kr_operator_from_csr(kr_arena *arena, kr_context *context, kr_dtype dtype,
                               const kr_host_csr *a, kr_operator **out);

/* An operator with a sparse operator's present values, as snapshot.h describes. */
kr_status kr_operator_snapshot(kr_operator *a, kr_operator **out);

#endif
