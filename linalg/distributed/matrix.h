/* A sparse matrix whose rows are spread over the ranks. Its operator has an `diag_block`. */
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
  int32_t *boundary; /* the rows that have ghosts */

  /* On the device: */
  kr_gather_scatter coupled; /* between y and the coupling's product */
  int32_t *picks;            /* as in kr_split */
  int64_t value_counts[KR_BLOCKS];

  /* The first over all ranks, without and with conjugation. They are found with each change of the
     values, so that a proof of symmetry, which one rank may start by itself, sends nothing. */
  kr_asymmetry asymmetries[2];
} kr_distributed;

static inline kr_distributed *kr_distributed_of(const kr_operator *op) {
  return op->data;
}

/* kr_mpi_operator_sparse. With one rank the result is a plain sparse matrix. */
kr_status kr_distributed_create(kr_context *context, const kr_sparse *rows, int64_t own_cols,
                                kr_operator **out);

/* A product in three steps, so that the middle one can be a pass that applies the own block. The
   last adds `factor` times the coupling's product to y and, if there is a partner, that product's
   part of partner . y to `*sum`. */
kr_status kr_distributed_begin(const kr_operator *op, const void *x);
kr_status kr_distributed_complete(const kr_operator *op, double factor, void *y,
                                  const void *partner, double *sum);

/* As a back end's find_asymmetry and jacobi, but with the entries that the neighbours hold. The
   range is that of this rank's weights. */
kr_status kr_distributed_judge_symmetry(kr_operator *op);
kr_status kr_distributed_jacobi(kr_operator *op, const kr_jacobi *jacobi, kr_range *out);

#endif
