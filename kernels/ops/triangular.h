/* The operand of a sparse triangular solve (SpTRSV). */
#ifndef KRAIT_KERNELS_OPS_TRIANGULAR_H
#define KRAIT_KERNELS_OPS_TRIANGULAR_H

#include "kernels/ops/sliced_matrix.h"

typedef enum kr_triangular_form {
  KR_UNIT_LOWER,
  KR_UNIT_UPPER,
  KR_UNIT_UPPER_TRANSPOSED, /* the lower triangle whose transpose is stored */
  KR_UNIT_UPPER_ADJOINT
} kr_triangular_form;

/* A sparse triangular matrix with ones on its diagonal, which are not stored. A device gets only
   the first two forms, with sorted columns, since cuSPARSE would rearrange any other in an order
   that varies from run to run. */
typedef struct kr_triangular {
  kr_dtype dtype;
  kr_triangular_form form;
  int64_t rows, nonzeros;
  kr_csr csr;

  /* For a back end that plans its solves. */
  void *plan;
  void *buffer;
  int64_t buffer_bytes;
} kr_triangular;

#endif
