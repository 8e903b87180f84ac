/* Statistics of a matrix's entries, which show what kinds of preconditioner could suit it. */
#ifndef KRAIT_SOLVERS_PRECOND_MATRIX_STATS_H
#define KRAIT_SOLVERS_PRECOND_MATRIX_STATS_H

#include "linalg/distributed/par_csr.h"

/* They are of the whole matrix, over all the ranks. */
typedef struct kr_matrix_stats {
  double rows, entries;

  /* Diagonal entries, by their real parts. Zeros count only in rows that are not all zero. */
  int64_t positive, negative, zero;
  int64_t first_zero;
  int64_t nonreal; /* their imaginary parts are over a twentieth of their real ones */
  double sign;     /* the commoner sign on the diagonal; 0 until computed */
  double pattern_hash;

  /* The rest is of the Hermitian part, and only for a diagonal of one sign. */

  /* v^H A v / v^H D v for a smooth v: near 0 for a Laplacian, and 1 for a diagonal. v is constant
     or, if that gives a much lower quotient, D^-1/2 times a constant. */
  double smoothness;
  bool is_rescaled;
  double opposed; /* the fraction of the off-diagonal weight whose sign is opposite to `sign` */
  double
      balanced; /* the fraction of the rows that sum to zero, as diffusion's do off the boundary */

  int node_size; /* as kr_find_node_size gives it */
} kr_matrix_stats;

/* Collective. `a` is where the arena's memory is. It refuses NaNs and infinities. */
kr_status kr_compute_matrix_stats(const kr_arena *arena, const kr_par_csr *whole,
                                  kr_matrix_stats *out);

static inline bool kr_has_one_sign(const kr_matrix_stats *stats) {
  return stats->zero == 0 && (stats->positive == 0 || stats->negative == 0);
}

/* Whether neither the diagonal nor the smooth vector shows it to be indefinite. */
static inline bool kr_looks_definite(const kr_matrix_stats *stats) {
  const double slack = 1e-4; /* for a singular matrix whose entries were rounded */
  return kr_has_one_sign(stats) && stats->smoothness > -slack;
}

/* Whether it is like a discrete Laplacian, for which multigrid is made. */
static inline bool kr_is_elliptic(const kr_matrix_stats *stats) {
  const double roughest = 0.15;
  return kr_looks_definite(stats) && stats->smoothness < roughest;
}

/* Whether couplings of both signs largely cancel, as in the stiffness matrix of a structure. */
static inline bool kr_is_stiff(const kr_matrix_stats *stats) {
  const double least_net = 0.2;
  return stats->smoothness < 1 && fabs(stats->opposed - 0.5) < least_net;
}

#endif
