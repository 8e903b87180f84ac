#include "linalg/sparse/stored_adjoint.h"

#include "linalg/routines/assign.h"

void kr_stored_adjoint_start(kr_stored_adjoint *adjoint) {
  pthread_mutex_init(&adjoint->lock, NULL);
}

void kr_stored_adjoint_destroy(kr_stored_adjoint *adjoint) {
  kr_operator_destroy(adjoint->op);
  pthread_mutex_destroy(&adjoint->lock);
}

/* The CSR arrays of A are the CSC arrays of its transpose. */
static kr_status refresh(kr_stored_adjoint *self, kr_operator *op, kr_entries_fn entries) {
  KR_SCOPED_TEMPORARIES(scope);
  bool is_own = false;
  KR_TRY(self->op ? KR_OK : kr_has_symmetry(op, KR_HERMITIAN, &is_own));
  if (is_own) {
    return KR_OK;
  }
  kr_sparse a;
  KR_TRY(entries(op, &scope, &a));
  kr_sparse adjoint = {a.format == KR_CSR ? KR_CSC : KR_COO,
                       .rows = a.cols,
                       .cols = a.rows,
                       .row_index = a.col_index,
                       .col_index = a.row_index,
                       .values = a.values};
  if (kr_is_complex(a.values.dtype)) {
    KR_TRY(kr_scope_array(&scope, a.values.context, a.values.dtype, 1, a.values.shape,
                          &adjoint.values));
    KR_TRY(kr_conjugate(&a.values, &adjoint.values));
  }
  KR_TRY(self->op ? kr_operator_set_values(self->op, &adjoint.values)
                  : kr_operator_sparse(op->context, &adjoint, &self->op));
  self->version = op->version;
  return KR_OK;
}

kr_status kr_stored_adjoint_find(kr_stored_adjoint *adjoint, kr_operator *op, kr_entries_fn entries,
                                 kr_operator **out) {
  pthread_mutex_lock(&adjoint->lock);
  const kr_status status = adjoint->version == op->version ? KR_OK : refresh(adjoint, op, entries);
  *out = adjoint->op ? adjoint->op : op;
  pthread_mutex_unlock(&adjoint->lock);
  return status;
}
