/* A sparse matrix whose rows are distributed over the ranks. Its operator has a `diag_block`. */
#ifndef KRAIT_LINALG_DISTRIBUTED_MATRIX_H
#define KRAIT_LINALG_DISTRIBUTED_MATRIX_H

#include "linalg/csr/host_csr.h"
#include "linalg/distributed/split.h"
#include "linalg/operator/operator.h"

typedef struct kr_distributed {
  kr_budget budget;
  kr_arena arena;
  kr_columns_map map;
  kr_halo halo;
  kr_operator *blocks[KR_BLOCKS];
  int32_t *boundary; /* the rows with entries in the off-diagonal block */

  /* On the device: */
  kr_gather_scatter coupled; /* between y and the off-diagonal block's product */
  int32_t *picks;            /* as in kr_split */
  int64_t value_counts[KR_BLOCKS];

  kr_array given; /* the shape of the caller's values, with no memory */
  void *formula;  /* of an expression that was written out */

  /* The first asymmetry on any rank, without and with conjugation. Both are updated with the
     values, so that a symmetry query, which one rank may make alone, sends no message. */
  kr_asymmetry asymmetries[2];
} kr_distributed;

static inline kr_distributed *kr_distributed_of(const kr_operator *op) {
  return op->data;
}

/* kr_mpi_operator_sparse. With one rank the result is a plain sparse matrix. */
kr_status kr_distributed_create(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                                kr_operator **out);

/* Collective: what those calls ask of their arguments, before they look at the indices. */
kr_status kr_check_distributed_rows(kr_context *context, const kr_sparse *rows, int64_t own_cols);

/* Entry k has element `picks[k]` of `values`, counted in C order. */
typedef struct kr_value_source {
  const kr_array *values;
  const int32_t *picks;
} kr_value_source;

/* The same within a constructor, on several ranks. With a `source`, the rows' own values give only
   their dtype and their number. `out` may be left half-built. */
kr_status kr_distributed_build(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                               const kr_value_source *source, kr_operator **out);

/* Its kr_operator_type. It lists only its diagonal block; see operator_rows.h. */
kr_status kr_distributed_apply(kr_operator *op, const kr_array *x, const kr_array *y);
kr_status kr_distributed_find_asymmetry(kr_operator *op, bool conjugate, kr_asymmetry *out);
kr_status kr_distributed_list_block(kr_operator *op, kr_arena *arena, int reals, kr_host_csr *out);
void kr_distributed_destroy(kr_operator *op);
#define KR_DISTRIBUTED_METHODS                                                    \
  .apply = kr_distributed_apply, .find_asymmetry = kr_distributed_find_asymmetry, \
  .list_entries = kr_distributed_list_block

/* A distributed SpMV: between these the caller applies the diagonal block, perhaps in a fused
   kernel. `begin` starts the halo exchange. `complete` adds `factor` times the off-diagonal block's
   product to y and, given a partner, that term's part of partner . y to `*sum`. */
kr_status kr_distributed_begin(const kr_operator *op, const void *x);
kr_status kr_distributed_complete(const kr_operator *op, double factor, void *y,
                                  const void *partner, double *sum);

/* The back end's find_asymmetry and jacobi, with the ghost rows. `out` covers local weights
   only. */
kr_status kr_distributed_update_symmetry(kr_operator *op);
kr_status kr_distributed_jacobi(kr_operator *op, const kr_jacobi *jacobi, kr_range *out);

#endif
