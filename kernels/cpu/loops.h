/* The CPU's inner loops, as tasks over ranges of the real view. */
#ifndef KRAIT_KERNELS_CPU_LOOPS_H
#define KRAIT_KERNELS_CPU_LOOPS_H

#include "kernels/cpu/threads/parallel.h"

/* mdot and maxpy read too many streams for the hardware prefetcher, unless blocks are longer. */
enum { KR_BASIS_BLOCK = 4 * KR_BLOCK };

typedef struct kr_mdot_arguments {
  const kr_basis *basis;
  const void *x, *y;
} kr_mdot_arguments;

typedef struct kr_spmv_arguments {
  const kr_matrix *a;
  const void *x;
  void *y;
} kr_spmv_arguments;

typedef struct kr_spmm_columns_arguments {
  const kr_matrix *a;
  const kr_columns *columns;
} kr_spmm_columns_arguments;

typedef struct kr_spmm_row_major_arguments {
  const kr_matrix *a;
  const kr_array *x, *y;
} kr_spmm_row_major_arguments;

typedef struct kr_lanczos_arguments {
  const kr_lanczos_scalars *scalars;
  const kr_lanczos_vectors *vectors;
} kr_lanczos_arguments;

typedef struct kr_fused_arguments {
  const kr_fused *state;
  const kr_fused_vectors *vectors;
} kr_fused_arguments;

/* backend.h says what each does. A task with no struct above takes its table entry's argument. */
typedef struct kr_loops {
  kr_task combine, convert, sweep, sweep_batch, mdot, maxpy, gather, scatter, relax;
  kr_task interleave, spmm_columns; /* the two phases of spmm_columns */
  kr_task spmv, minres_product, cg_product, lanczos_orthogonalize;
  kr_range_fn spmm_row_major; /* over the rows */
  void (*sptrsv)(const kr_triangular *t, const void *x, void *y);
  bool (*write_rows)(const kr_matrix *a, int64_t begin, int64_t end,
                     const kr_csr *out); /* false if memory ran out */
} kr_loops;

extern const kr_loops kr_loops_portable_float, kr_loops_portable_double;
extern const kr_loops kr_loops_avx2_float, kr_loops_avx2_double;
extern const kr_loops kr_loops_avx512_float, kr_loops_avx512_double;

const kr_loops *kr_loops_for(const kr_device *device, kr_dtype dtype);

/* A job over the real view of `vectors` vectors. The entries of `a`, if any, count as work. */
static inline kr_job kr_job_over(kr_space space, int64_t vectors, const kr_matrix *a, kr_task task,
                                 const void *arguments) {
  const int64_t length = kr_real_view(space).length;
  const int64_t entries = a ? a->nonzeros * kr_reals_per_entry(a->dtype) : 0;
  const bool is_by_rows = a && a->csr.row_ptr && length == a->rows * kr_reals_per_entry(a->dtype);
  return (kr_job){.task = task,
                  .arguments = arguments,
                  .count = length,
                  .grain = KR_BLOCK,
                  .sums = sizeof(kr_sums) / sizeof(double),
                  .work = (length + entries) * vectors,
                  .balances = is_by_rows ? a : NULL};
}

#endif
