/* What has been found out about the matrix A - shift I. Each finding is made when it is first
   wanted, and serves both the choice of a preconditioner and its set-up. */
#ifndef KRAIT_SOLVERS_PRECOND_ANALYSIS_H
#define KRAIT_SOLVERS_PRECOND_ANALYSIS_H
#include "linalg/operator/operator.h"
#include "linalg/ordering/ordering.h"
#include "solvers/options/hints.h"

/* What one pass over the entries shows. */
typedef struct kr_matrix_stats {
  /* Diagonal entries, by their real parts. Zeros count only in rows that are not all zero. */
  int64_t positive, negative, zero;
  int32_t first_zero;
  double sign; /* of most */

  /* The rest is only for a Hermitian matrix whose diagonal has one sign. */

  /* v^H A v / v^H D v for a smooth v: near 0 for a Laplacian, and 1 for a diagonal. v is constant
     or, if that gives a much lower quotient, D^-1/2 times a constant. */
  double smoothness;
  bool is_rescaled;
  double opposed; /* the part of what is off the diagonal that has the sign opposite to it */
} kr_matrix_stats;

typedef struct kr_matrix_analysis {
  kr_operator *a; /* null if it is of the entries alone */
  double complex shift;
  kr_context *context;
  kr_dtype dtype;
  int64_t n;
  kr_symmetry symmetry;
  kr_host_hints hints;

  kr_budget *budget;
  double most_work;      /* the multiply-adds that a factorisation may take, or 0 */
  double null_tolerance; /* a pivot this small after scaling is zero; 0 for rounding alone */

  kr_arena of_values, of_pattern;
  kr_host_csr entries;
  kr_matrix_stats stats;
  double *scales[2]; /* of the rows and of the columns, for the ordering */
  kr_ordering ordering;
} kr_matrix_analysis;

/* It borrows `a`. */
kr_matrix_analysis kr_analysis_of(kr_operator *a, kr_budget *budget);

/* Begins with A's present values. */
kr_status kr_analysis_start(kr_matrix_analysis *analysis, double complex shift);

/* Finds the entries and the survey. It refuses entries that are not finite. */
kr_status kr_analysis_entries(kr_matrix_analysis *analysis);

/* Equilibrates the entries. The scales last as long as those do. */
kr_status kr_analysis_equilibrate(kr_matrix_analysis *analysis, double *scales[2]);

/* Finds the scales and the ordering, unless it has them. With `is_symmetric`, rows and columns are
   treated alike, and those that should share a 2 x 2 pivot are neighbours. */
kr_status kr_analysis_order(kr_matrix_analysis *analysis, bool is_symmetric, bool is_natural);

/* Replaces an ordering without symmetry by one that allows any pivoting within the rows. */
kr_status kr_analysis_order_for_pivoting(kr_matrix_analysis *analysis);

/* One of a Hermitian matrix that was derived from the study's. It borrows the entries. */
kr_matrix_analysis kr_analysis_part(const kr_matrix_analysis *whole, const kr_host_csr *entries);

/* Lets go of all but the ordering. */
void kr_analysis_forget_values(kr_matrix_analysis *analysis);
void kr_analysis_end(kr_matrix_analysis *analysis);

/* Declares a study that ends with the enclosing block. */
#define KR_SCOPED_ANALYSIS(name) __attribute__((cleanup(kr_analysis_end))) kr_matrix_analysis name

static inline bool kr_has_one_sign(const kr_matrix_stats *stats) {
  return stats->zero == 0 && (stats->positive == 0 || stats->negative == 0);
}

/* Whether neither the diagonal nor the smooth vector shows it to be indefinite. */
static inline bool kr_looks_definite(const kr_matrix_stats *stats) {
  const double slack = 1e-4; /* for a singular matrix whose entries were rounded */
  return kr_has_one_sign(stats) && stats->smoothness > -slack;
}

static inline bool kr_may_be_definite(const kr_matrix_analysis *analysis) {
  return analysis->symmetry == KR_HERMITIAN && kr_looks_definite(&analysis->stats);
}

/* Whether it is like a discrete Laplacian, for which multigrid is made. */
static inline bool kr_is_elliptic(const kr_matrix_stats *stats) {
  const double roughest = 0.15;
  return kr_looks_definite(stats) && stats->smoothness < roughest;
}

/* Refuses a diagonal that no definite matrix has. */
kr_status kr_require_one_sign(const kr_matrix_analysis *analysis);

#endif
