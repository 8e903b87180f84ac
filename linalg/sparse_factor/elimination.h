/* Gaussian elimination of a matrix that has been scaled and ordered, complete or not. */
#ifndef KRAIT_LINALG_SPARSE_FACTOR_ELIMINATION_H
#define KRAIT_LINALG_SPARSE_FACTOR_ELIMINATION_H
#include "krait/precond.h"
#include "linalg/csr/host_csr.h"

typedef struct kr_elimination {
  const kr_host_csr *a; /* its columns need not be sorted */
  int32_t dense;        /* as in kr_ordering */
  int64_t expected;     /* entries of a triangle, for which to make room at once */

  bool keeps_pattern;    /* no fill, and no pivoting */
  double drop_tolerance; /* for entries of L |D|^1/2 and |D|^1/2 U */
  double fill;           /* the factors have at most so many times A's entries; 0 for no limit */
  double most_work, null_tolerance; /* as in kr_matrix_analysis */

  /* For L D L^H or L D L^T: */
  bool is_hermitian;
  bool is_absolute; /* give |D| in place of D */
  double sign;      /* 0, or that which every pivot must have; there is then no pivoting */
  double shift;     /* added to the diagonal */
} kr_elimination;

/* A = L D U in the order of the steps, with ones on the diagonals of L and U, which are not stored.
   Their columns are not sorted. */
typedef struct kr_factors {
  kr_host_csr lower; /* with no rows if it is U's adjoint or transpose */
  kr_host_csr inverse_pivots, upper;
  int32_t *rows, *cols; /* A's, at each step */
  int32_t *perturbed;   /* rows of A */
  bool has_broken_down; /* a pivot had the wrong sign, and nothing else is valid */
  bool has_dropped;
  double work; /* in multiply-adds */
  int64_t positive, negative, zero, perturbed_count;
} kr_factors;

/* The factors lie in `arena`. Too much work gives KR_NOT_FACTORED. */
typedef kr_status kr_eliminate_fn(kr_arena *arena, const kr_elimination *job, kr_factors *out);
kr_eliminate_fn kr_ldl_real, kr_ldl_complex, kr_lu_real, kr_lu_complex;

/* What both have in common. */

/* A row of zeros has this for its largest entry, if terms of size `diagonal_magnitude` cancelled in
 * it. */
static inline double kr_rounding_bound(const kr_elimination *job, double diagonal_magnitude) {
  const double roundings = 16;
  return kr_larger(
      job->null_tolerance,
      DBL_EPSILON * kr_larger(roundings, (roundings + job->a->rows) * diagonal_magnitude));
}

/* Makes all but `lower`, empty. */
kr_status kr_factors_start(kr_arena *arena, const kr_elimination *job, kr_factors *out);

/* Decides which entries of a triangle stay. Each row may keep as many as it has in A, and its share
   of the fill that the earlier ones have left. */
typedef struct kr_drop_rule {
  const kr_elimination *job;
  double spare;
  double *sizes, *room; /* n of each; the user fills in the first */
} kr_drop_rule;

kr_status kr_drop_rule_start(kr_arena *arena, const kr_elimination *job, kr_drop_rule *out);

/* Sets to zero those of the `count` sizes that are to be dropped, and returns whether any was not
   zero before. The row is that of `step`, and has `own` entries in A. */
bool kr_drop_entries(kr_drop_rule *drop_rule, int32_t step, int32_t own, int32_t count);

/* Refuses to go on after too much work, or once the numbers have overflowed. */
kr_status kr_check_progress(const kr_elimination *job, double work, double largest);

/* Replaces each column of `a` with its step. */
void kr_number_by_steps(kr_host_csr *a, const int32_t *step_of);

#endif
