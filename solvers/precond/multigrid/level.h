/* One level of multigrid on the host, while the hierarchy is being built. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_LEVEL_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_LEVEL_H

#include "linalg/csr/host_csr.h"
#include "solvers/options/hints.h"

typedef struct kr_host_level {
  kr_host_csr a;
  kr_host_csr adjoint; /* of `a`; it has no rows if that is Hermitian */
  double *diagonal;    /* D, which is positive whatever A's is */
  double largest;      /* eigenvalue of D^-1 A, or a bound */
  kr_near_null near_null;
  kr_host_csr prolongator, restrictor; /* from and to the next coarser level */

  /* Consecutive unknowns that belong together, such as the components of a displacement. */
  int32_t nodes;
  int32_t *node_of; /* null if each is a node */
} kr_host_level;

static inline bool kr_is_hermitian_level(const kr_host_level *level) {
  return !level->adjoint.row_ptr;
}

/* With one unknown at a node and one near-null vector v, as for a diffusion equation. */
static inline bool kr_is_scalar_level(const kr_host_level *level) {
  return !level->node_of && level->near_null.count == 1;
}

/* conj(v_i) a_ij v_j on a scalar level, for entry k of `a`, which has its size. In this form the
   level is like a graph's Laplacian, whatever the units of its unknowns. */
static inline double complex kr_weighted_entry(const kr_host_level *level, const kr_host_csr *a,
                                               int32_t row, int32_t k) {
  const double complex *v = level->near_null.values;
  return a->reals_per_entry == 1 ? creal(v[row]) * a->values[k] * creal(v[a->col_idx[k]])
                                 : conj(v[row]) * kr_value_at(a, k) * v[a->col_idx[k]];
}

#endif
