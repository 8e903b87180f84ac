/* A cached analysis of the matrix A - shift I. Each result is computed when it is first wanted, and
   serves both the choice of a preconditioner and its set-up.

   On several ranks the statistics are of the whole matrix, and finding them is collective. Scalings
   and orderings are of a rank's diagonal block. */
#ifndef KRAIT_SOLVERS_PRECOND_ANALYSIS_H
#define KRAIT_SOLVERS_PRECOND_ANALYSIS_H
#include "linalg/operator/operator.h"
#include "linalg/ordering/assembly_tree.h"
#include "linalg/ordering/level_sets.h"
#include "solvers/options/hints.h"
#include "solvers/options/precond_options.h"
#include "solvers/precond/matrix_stats.h"

typedef struct kr_analysis {
  kr_operator *a; /* null if only `entries` is given */
  double complex shift;
  kr_context *context;
  kr_dtype dtype;
  kr_symmetry symmetry;
  int64_t n;
  kr_host_hints hints;
  const double *row_sizes; /* by which the caller's equations were divided to give A; or null */
  double concentration;    /* as in kr_row_norms */

  kr_budget *budget;
  double max_work;       /* the multiply-adds that a factorisation may take, or 0 */
  double null_tolerance; /* a pivot this small after scaling is zero; 0 for rounding alone */

  bool is_mixed;    /* A was rounded for mixed precision, so its factors need only be in single */
  bool wants_stats; /* which a rank cannot find while it acts alone */

  kr_arena of_values, of_graph, of_pattern, of_tree;
  kr_host_csr entries; /* of the diagonal block */
  kr_par_csr coupling; /* the rest of the rank's rows; it has a map once that is known */
  kr_matrix_stats stats;
  kr_matrix_stats first_block; /* of a saddle point, if its `sign` is not 0 */
  kr_ball ball;                /* a sample of the graph of `entries`, or zeros */
  double *scales[2];           /* of the rows and of the columns, for the ordering */
  kr_pivot_graph graph;        /* from the ordering until the tree; otherwise `rows` is null */
  kr_ordering ordering;
  kr_factor_counts counted; /* by the last ordering that was not natural; or zeros */
  double dissection_work;   /* for the graph of that ordering */
  double pattern_hash;   /* of the entries that were ordered; a first shift changes it, as do fixed
                            rows */
  bool needs_matching;   /* fronts without one delayed too many pivots */
  kr_assembly_tree tree; /* `nodes` is null until it is built */
  kr_dissection_use tree_dissection;

  struct kr_analysis *subdomain; /* that of additive Schwarz, whose ordering lasts too; or null */
} kr_analysis;

/* It borrows `a`. */
kr_analysis kr_analysis_of(kr_operator *a, kr_budget *budget);

/* Starts on A's present values, and finds the symmetry of A - shift I. */
kr_status kr_analysis_start(kr_analysis *analysis, double complex shift);

/* The operator that gives kr_device_csr_of the entries of A - shift I, or null. */
kr_operator *kr_analysis_sparse(const kr_analysis *analysis);

/* Computes `stats`, unless they are cached: on the device, if the entries are there. It refuses
   NaNs and infinities. The second also brings `entries` to the host. */
kr_status kr_analysis_stats(kr_analysis *analysis);
kr_status kr_analysis_entries(kr_analysis *analysis);

/* The rank's whole rows, on the host. It finds the entries. */
kr_status kr_analysis_rows(kr_arena *arena, kr_analysis *analysis, kr_par_csr *out);

/* Computes `ball`. It finds the entries. */
kr_status kr_analysis_ball(kr_analysis *analysis);

/* Equilibrates the entries. The scales live until kr_analysis_forget_values. */
kr_status kr_analysis_equilibrate(kr_analysis *analysis, double *scales[2]);

/* Incomplete factors converge a little faster in AMD's own order than in one made in parts. */
kr_order_kind kr_order_kind_for(const kr_precond_options *options);

typedef struct kr_order_request {
  kr_order_kind kind;
  bool is_symmetric;  /* rows and columns are treated alike; a 2 x 2 pivot's become neighbours */
  bool is_for_fronts; /* which can delay pivots, and so may do without a matching */
} kr_order_request;

/* Computes `scales` and `ordering`, unless they are cached. */
kr_status kr_analysis_order(kr_analysis *analysis, kr_order_request request);

/* Replaces a nonsymmetric ordering by one that allows any pivoting within the rows. */
kr_status kr_analysis_order_for_pivoting(kr_analysis *analysis);

/* Computes `tree` for the ordering, unless it is cached. */
kr_status kr_analysis_tree(kr_analysis *analysis, kr_dissection_use dissection);

/* An analysis of a Hermitian matrix that is derived from `whole`'s. It borrows `entries`,
   which may be null. */
kr_analysis kr_analysis_part(const kr_analysis *whole, const kr_host_csr *entries);

/* Gives such an analysis a matrix that may span the ranks, and finds its statistics. */
kr_status kr_analysis_take(kr_analysis *part, const kr_par_csr *a);

/* Frees all but the ordering and the tree. */
void kr_analysis_forget_values(kr_analysis *analysis);
void kr_analysis_end(kr_analysis *analysis);

/* Declares an analysis that ends with the enclosing block. */
#define KR_SCOPED_ANALYSIS(name) __attribute__((cleanup(kr_analysis_end))) kr_analysis name

static inline bool kr_may_be_definite(const kr_analysis *analysis) {
  return analysis->symmetry == KR_HERMITIAN && kr_looks_definite(&analysis->stats);
}

/* Refuses a complex diagonal, whose phases a real Jacobi smoother would not undo. */
kr_status kr_require_real_diagonal(const kr_analysis *analysis);

/* Refuses a diagonal with zeros or with both signs, which no definite matrix has. */
kr_status kr_require_one_sign(const kr_analysis *analysis);

#endif
