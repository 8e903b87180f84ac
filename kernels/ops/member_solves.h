/* A batch of small systems, each solved from start to finish by one team of threads. The team works
   on a scaled copy of its member, in sliced ELL form. kernels/batch/ has the algorithm. */
#ifndef KRAIT_KERNELS_OPS_MEMBER_SOLVES_H
#define KRAIT_KERNELS_OPS_MEMBER_SOLVES_H

#include "kernels/ops/sliced_matrix.h"
#include "krait/batch.h"

/* Entry k of a row is in the *slot* starts[row / 32] + 32 k + row % 32. Slots that pad a row are
   zero, and have a column within the matrix. */
typedef struct kr_member_pattern {
  int32_t rows, slots;
  bool is_dense; /* so entry k is in column k */
  int32_t *starts;
  int32_t *columns;
  int32_t *mirrors;   /* of each slot: that of the transposed entry, or -1 */
  int32_t *diagonals; /* of each row: its slot, or -1 */
  int32_t *entries;   /* of each slot: its number in CSR order, or -1 */
  kr_assembly assembly;
} kr_member_pattern;

/* Strides are in elements, and the first is between members. */
typedef struct kr_member_array {
  void *data;
  int64_t strides[3];
} kr_member_array;

typedef struct kr_member_solves {
  kr_dtype dtype;
  int64_t count;
  kr_member_pattern pattern;
  kr_member_array a, b, x;
  kr_member_report *reports;

  kr_member_method method; /* 0 to choose for each */
  bool has_jacobi, has_guess, is_checked, may_relax_rtol;
  double rtol, atol, error_tolerance; /* the last is negative for the default */
  int64_t max_iterations;

  /* A first call, with null `work`, only sets its size. */
  int64_t work_bytes;
  char *work;
} kr_member_solves;

/* A team's memory. The hot part is read in every iteration. */
enum { KR_HOT_VECTORS = 6, KR_COLD_VECTORS = 3, KR_ROW_FACTORS = 3 };

KR_INLINE int64_t kr_member_length(const kr_member_solves *job) {
  return KR_SLICE_ROWS * kr_divide_up(job->pattern.rows, KR_SLICE_ROWS);
}

KR_INLINE int64_t kr_hot_bytes(const kr_member_solves *job) {
  return (job->pattern.slots + KR_HOT_VECTORS * kr_member_length(job)) * kr_scalar_size(job->dtype);
}

KR_INLINE int64_t kr_cold_bytes(const kr_member_solves *job) {
  return kr_member_length(job) *
         (KR_COLD_VECTORS * kr_scalar_size(job->dtype) + KR_ROW_FACTORS * (int64_t)sizeof(double));
}

#endif
