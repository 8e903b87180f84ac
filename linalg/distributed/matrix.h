/* A sparse matrix whose rows are distributed over the ranks. Its operator has a `diag_block`. */
#ifndef KRAIT_LINALG_DISTRIBUTED_MATRIX_H
#define KRAIT_LINALG_DISTRIBUTED_MATRIX_H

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
