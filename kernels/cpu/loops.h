/* The CPU's inner loops, as tasks over ranges of the real view. */
#ifndef KRAIT_KERNELS_CPU_LOOPS_H
#define KRAIT_KERNELS_CPU_LOOPS_H

#include "kernels/cpu/parallel.h"

typedef struct kr_dot_arguments {
  const void *x, *y;
} kr_dot_arguments;

typedef struct kr_multiply_arguments {
  const kr_matrix *a;
  const void *x;
  void *y;
} kr_multiply_arguments;

typedef struct kr_multiply_rows_arguments {
  const kr_matrix *a;
  const kr_array *x, *y;
} kr_multiply_rows_arguments;

typedef struct kr_lanczos_arguments {
  const kr_lanczos_scalars *scalars;
  const kr_lanczos_vectors *vectors;
} kr_lanczos_arguments;

typedef struct kr_minres_arguments {
  const kr_minres *state;
  const kr_minres_vectors *vectors;
} kr_minres_arguments;

/* backend.h says what each does. `combine` takes a kr_combination. */
typedef struct kr_loops {
  kr_task combine, dot, multiply, lanczos_product, minres_product, lanczos_orthogonalize;
  kr_share_fn multiply_rows; /* over the rows */
} kr_loops;

extern const kr_loops kr_loops_portable_float, kr_loops_portable_double;
extern const kr_loops kr_loops_avx2_float, kr_loops_avx2_double;
extern const kr_loops kr_loops_avx512_float, kr_loops_avx512_double;

#endif
