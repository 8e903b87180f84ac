/* Gaussian elimination of a matrix that has been scaled and ordered, complete or not. */
#ifndef KRAIT_LINALG_SPARSE_FACTOR_ELIMINATION_H
#define KRAIT_LINALG_SPARSE_FACTOR_ELIMINATION_H
#include "krait/precond.h"
#include "linalg/csr/host_csr.h"

typedef struct kr_elimination {
  const kr_budget *budget;
  const kr_host_csr *a; /* its columns need not be sorted */
  int32_t dense;        /* as in kr_ordering */
  int64_t expected;     /* entries in each triangle, for the initial allocation */

  bool keeps_pattern;              /* no fill, and no pivoting */
  double drop_tolerance;           /* for entries of L |D|^1/2 and |D|^1/2 U */
  double fill;                     /* the limit on nnz(factors) / nnz(A), or 0 for none */
  double max_work, null_tolerance; /* as in kr_analysis */

  /* For L D L^H or L D L^T: */
  bool is_hermitian;
  bool is_absolute; /* return |D| in place of D */
  double sign;      /* 0, or the sign that every pivot must have, which disables pivoting */
  double shift;     /* added to the diagonal */
} kr_elimination;

/* A = L D U in pivot order. The unit diagonals of L and U are not stored, and rows are unsorted. */
typedef struct kr_factors {
  kr_host_csr lower; /* has no rows if L is U's adjoint or transpose */
  kr_host_csr inverse_pivots, upper;
  int32_t *rows, *cols; /* the pivot's row and column in A, by step */
  int32_t *perturbed;   /* the rows of A whose pivots were replaced */
  bool has_broken_down; /* a pivot had the wrong sign, and nothing else is valid */
  bool has_dropped;
  double work; /* in multiply-adds */
  int64_t positive, negative, zero, perturbed_count;
} kr_factors;

/* The factors are allocated from `arena`. Exceeding `max_work` gives KR_NOT_FACTORED. */
typedef kr_status kr_eliminate_fn(kr_arena *arena, const kr_elimination *job, kr_factors *out);
kr_eliminate_fn kr_ldl_real, kr_ldl_complex, kr_lu_real, kr_lu_complex;

/* Shared by ildl.c and ilut.c. */

/* A row whose entries are below this bound counts as zero. `diagonal_magnitude` is the size of the
   terms that cancelled in the row. */
static inline double kr_rounding_bound(const kr_elimination *job, double diagonal_magnitude) {
  const double roundings = 16;
  return kr_larger(
      job->null_tolerance,
      DBL_EPSILON * kr_larger(roundings, (roundings + job->a->rows) * diagonal_magnitude));
}

/* Allocates empty factors, except for `lower`. */
kr_status kr_factors_start(kr_arena *arena, const kr_elimination *job, kr_factors *out);

/* Dual-threshold dropping for one triangle. Each row may keep as many entries as it has in A, plus
   an equal share of the fill allowance, `spare`, that earlier rows have left. */
typedef struct kr_drop_rule {
  const kr_elimination *job;
  double spare;
  double *sizes, *work_sizes; /* n elements each; the caller fills in `sizes` */
} kr_drop_rule;

kr_status kr_drop_rule_start(kr_arena *arena, const kr_elimination *job, kr_drop_rule *out);

/* Zeroes the `sizes` of the entries to drop, among the first `count`, and returns whether any
   nonzero was dropped. The row is eliminated at `step`, and has `own` entries in A. */
bool kr_drop_entries(kr_drop_rule *drop_rule, int32_t step, int32_t own, int32_t count);

/* Fails if `work` exceeds the job's limit, or if `largest` has reached 1e30 or is NaN, or on an
   interrupt. */
kr_status kr_check_progress(const kr_elimination *job, double work, double largest);

/* Renumbers the columns of `a` into pivot order. */
void kr_number_by_steps(kr_host_csr *a, const int32_t *step_of);

#endif
