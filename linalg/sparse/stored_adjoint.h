/* The adjoint of a sparse matrix or a stencil is a matrix of its own, so that its product too needs
   no atomics. It is made when it is first asked for, and follows the operator's values. */
#ifndef KRAIT_LINALG_SPARSE_STORED_ADJOINT_H
#define KRAIT_LINALG_SPARSE_STORED_ADJOINT_H

#include <pthread.h>

#include "krait/sparse.h"
#include "linalg/array/buffer.h"
#include "linalg/operator/operator.h"

/* Threads that share the null context may ask for it at once. */
typedef struct kr_stored_adjoint {
  pthread_mutex_t lock;
  kr_operator *op;
  int64_t version;
} kr_stored_adjoint;

/* Describes the operator's entries, always in one order, as CSR or COO. */
typedef kr_status (*kr_entries_fn)(kr_operator *op, kr_scope *scope, kr_sparse *out);

void kr_stored_adjoint_start(kr_stored_adjoint *adjoint);
void kr_stored_adjoint_destroy(kr_stored_adjoint *adjoint);

/* A Hermitian operator is its own. */
kr_status kr_stored_adjoint_find(kr_stored_adjoint *adjoint, kr_operator *op, kr_entries_fn entries,
                                 kr_operator **out);

#endif
