/* The arguments of the passes in probing.inc. */
#ifndef KRAIT_KERNELS_SETUP_PROBING_H
#define KRAIT_KERNELS_SETUP_PROBING_H

#include "kernels/ops/device_csr.h"

/* The entries that may be nonzero, and their columns' colours. They are either a pattern's, or
   those at some offsets, where zeros are dropped and a column's colour is its remainder. */
typedef struct kr_colouring {
  int32_t count;
  kr_device_csr pattern;
  int32_t *of_column;
  int32_t offset_count;
  int32_t *offsets; /* the ascending values of column minus row */
} kr_colouring;

/* The vectors are of the operator's dtype. */
typedef struct kr_probing {
  kr_colouring colouring;
  kr_dtype dtype;
  int32_t colour; /* that `u` is to mark */
  void *u;        /* in the end, a random vector */
  void *images;   /* for each colour, and then that of u */
  double tolerance;
  kr_device_csr out;
} kr_probing;

#endif
