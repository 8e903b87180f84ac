/* The adjoint of a sparse matrix or a stencil is stored as a second matrix, so that its SpMV needs
   no atomics. It is built on first use, and refreshed when the operator's values change. */
#ifndef KRAIT_LINALG_SPARSE_STORED_ADJOINT_H
#define KRAIT_LINALG_SPARSE_STORED_ADJOINT_H

#include <pthread.h>

#include "krait/sparse.h"
#include "linalg/array/buffer.h"
#include "linalg/operator/operator.h"

/* The lock is for threads that share the null context, which may ask for the adjoint at once. */
typedef struct kr_stored_adjoint {
  pthread_mutex_t lock;
  kr_operator *op;
  int64_t version;
} kr_stored_adjoint;

/* Describes the operator's entries, always in one order, as CSR or COO. */
typedef kr_status (*kr_entries_fn)(kr_operator *op, kr_scope *scope, kr_sparse *out);

void kr_stored_adjoint_start(kr_stored_adjoint *adjoint);
void kr_stored_adjoint_destroy(kr_stored_adjoint *adjoint);

/* Gives `op` itself if it is Hermitian. */
kr_status kr_stored_adjoint_find(kr_stored_adjoint *adjoint, kr_operator *op, kr_entries_fn entries,
                                 kr_operator **out);

#endif
