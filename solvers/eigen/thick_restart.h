/* Thick-restart Lanczos on a spectral transformation, in the complement of the pairs found so far.

   One Krylov space holds only one vector of each eigenspace. So a search is a series of *rounds*,
   each from a new random vector, until one shows that no copy of an eigenvalue is missing. */
#ifndef KRAIT_SOLVERS_EIGEN_THICK_RESTART_H
#define KRAIT_SOLVERS_EIGEN_THICK_RESTART_H

#include "solvers/eigen/transformation.h"

/* What a round has learned. Its Ritz values lie within the spectrum. */
typedef struct kr_ritz_summary {
  int64_t steps;
  int64_t count, wanted, converged; /* of the values; the last two count from the best on */
  const double *values;             /* of the problem itself, best first; NaN where there is none */
  double far_end;                   /* a bound on the other end of the transformed spectrum */
  double gained,
      needed; /* the best pair's residual has fallen by so many digits; and must in all */
  bool is_at_restart;
  bool is_dominated; /* the best pair's theta is so large that its rounding spoils others */
} kr_ritz_summary;

typedef enum kr_round_verdict {
  KR_CONTINUE_ROUND,
  KR_END_ROUND, /* An inverse's pairs that have converged are kept, or else a seed for the next. */
  KR_DISCARD_ROUND
} kr_round_verdict;

typedef struct kr_search {
  kr_eigenproblem *e;
  kr_transformation t;

  /* Optional. While pairs are lacking, it may end a round for another transformation or method. */
  kr_status (*review)(void *reviewer, const kr_ritz_summary *now, kr_round_verdict *verdict);
  void *reviewer;

  /* After a round: */
  kr_round_verdict verdict;
  bool has_seed;    /* the next round starts from the sum of its Ritz vectors */
  bool is_complete; /* it found nothing that is missing */
} kr_search;

kr_status kr_search_round(kr_search *search);

/* The ratio of two thetas from which the larger dominates. */
static inline double kr_dominant_ratio(const kr_eigenproblem *e) {
  return fmax(100, 1e-4 * e->settings.rtol / kr_epsilon(e->space.dtype));
}

/* The basis that `count` pairs need, with so many Lanczos vectors or 0 for the default. */
int64_t kr_search_vectors(int64_t count, int64_t basis_size, int64_t rows);

#endif
