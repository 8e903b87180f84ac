/* A cached analysis of the matrix A - shift I. Each result is computed when it is first wanted, and
   serves both the choice of a preconditioner and its set-up. */
#ifndef KRAIT_SOLVERS_PRECOND_ANALYSIS_H
#define KRAIT_SOLVERS_PRECOND_ANALYSIS_H
#include "linalg/operator/operator.h"
#include "linalg/ordering/assembly_tree.h"
#include "solvers/options/hints.h"

/* Statistics from one pass over the entries. */
typedef struct kr_matrix_stats {
  /* Diagonal entries, by their real parts. Zeros count only in rows that are not all zero. */
  int64_t positive, negative, zero;
  int32_t first_zero;
  double sign; /* the commoner sign on the diagonal; 0 until computed */

  /* The rest is only for a Hermitian matrix whose diagonal has one sign. */

  /* v^H A v / v^H D v for a smooth v: near 0 for a Laplacian, and 1 for a diagonal. v is constant
     or, if that gives a much lower quotient, D^-1/2 times a constant. */
  double smoothness;
  bool is_rescaled;
  double opposed; /* the fraction of the off-diagonal weight whose sign is opposite to `sign` */
} kr_matrix_stats;

typedef struct kr_analysis {
  kr_operator *a; /* null if only `entries` is given */
  double complex shift;
  kr_context *context;
  kr_dtype dtype;
  int64_t n;
  kr_symmetry symmetry;
  kr_host_hints hints;

  kr_budget *budget;
  double max_work;       /* the multiply-adds that a factorisation may take, or 0 */
  double null_tolerance; /* a pivot this small after scaling is zero; 0 for rounding alone */

  bool is_mixed; /* A was rounded for mixed precision, so its factors need only be in single */

  kr_arena of_values, of_pattern, of_tree;
  kr_host_csr entries;
  kr_matrix_stats stats;
  double *scales[2];    /* of the rows and of the columns, for the ordering */
  kr_pivot_graph graph; /* it lasts as long as the entries; `rows` is null until it is built */
  kr_ordering ordering;
  uint64_t pattern_hash; /* of the entries that were ordered */
  bool needs_matching;   /* fronts without one delayed too many pivots */
  kr_assembly_tree tree; /* `nodes` is null until it is built */
  kr_dissection_use tree_dissection;
} kr_analysis;

/* It borrows `a`. */
kr_analysis kr_analysis_of(kr_operator *a, kr_budget *budget);

/* Starts on A's present values, and finds the symmetry of A - shift I. */
kr_status kr_analysis_start(kr_analysis *analysis, double complex shift);

/* Computes `entries` and `stats`, unless they are cached. It refuses NaNs and infinities. */
kr_status kr_analysis_entries(kr_analysis *analysis);

/* Equilibrates the entries. The scales live until kr_analysis_forget_values. */
kr_status kr_analysis_equilibrate(kr_analysis *analysis, double *scales[2]);

/* Fronts can delay pivots, and so may do without a matching. */
typedef enum kr_order_use {
  KR_ORDER_NATURALLY,
  KR_ORDER_FOR_ROWS,
  KR_ORDER_FOR_FRONTS
} kr_order_use;

/* Computes `scales` and `ordering`, unless they are cached. With `is_symmetric`, rows and columns
   are treated alike, and the two rows of a 2 x 2 pivot become neighbours. */
kr_status kr_analysis_order(kr_analysis *analysis, bool is_symmetric, kr_order_use use);

/* Replaces a nonsymmetric ordering by one that allows any pivoting within the rows. */
kr_status kr_analysis_order_for_pivoting(kr_analysis *analysis);

/* Computes `tree` for the ordering, unless it is cached. */
kr_status kr_analysis_tree(kr_analysis *analysis, kr_dissection_use dissection);

/* An analysis of a Hermitian matrix that is derived from `whole`'s. It borrows `entries`. */
kr_analysis kr_analysis_part(const kr_analysis *whole, const kr_host_csr *entries);

/* Frees all but the ordering and the tree. */
void kr_analysis_forget_values(kr_analysis *analysis);
void kr_analysis_end(kr_analysis *analysis);

/* Declares an analysis that ends with the enclosing block. */
#define KR_SCOPED_ANALYSIS(name) __attribute__((cleanup(kr_analysis_end))) kr_analysis name

static inline bool kr_has_one_sign(const kr_matrix_stats *stats) {
  return stats->zero == 0 && (stats->positive == 0 || stats->negative == 0);
}

/* Whether neither the diagonal nor the smooth vector shows it to be indefinite. */
static inline bool kr_looks_definite(const kr_matrix_stats *stats) {
  const double slack = 1e-4; /* for a singular matrix whose entries were rounded */
  return kr_has_one_sign(stats) && stats->smoothness > -slack;
}

static inline bool kr_may_be_definite(const kr_analysis *analysis) {
  return analysis->symmetry == KR_HERMITIAN && kr_looks_definite(&analysis->stats);
}

/* Whether it is like a discrete Laplacian, for which multigrid is made. */
static inline bool kr_is_elliptic(const kr_matrix_stats *stats) {
  const double roughest = 0.15;
  return kr_looks_definite(stats) && stats->smoothness < roughest;
}

/* Refuses a diagonal with zeros or with both signs, which no definite matrix has. */
kr_status kr_require_one_sign(const kr_analysis *analysis);

#endif
