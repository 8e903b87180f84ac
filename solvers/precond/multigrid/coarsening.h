/* One level of smoothed aggregation: Vanek, Mandel and Brezina, Computing 56 (1996). */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSENING_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSENING_H
#include "linalg/csr/host_csr.h"
#include "solvers/options/hints.h"

typedef struct kr_host_level {
  kr_host_csr a;
  double *diagonal; /* positive, whatever A's is */
  double largest;   /* eigenvalue of D^-1 A */
  kr_near_null near_null;
  kr_host_csr prolongator, restrictor; /* from and to the next coarser level */

  /* Unknowns that belong together, such as the components of a displacement. */
  int32_t nodes;
  int32_t *node_of; /* null if each is a node */
} kr_host_level;

typedef struct kr_aggregates {
  int32_t count;
  int32_t *of_row; /* -1 for a row that the smoother can deal with alone */
  bool *is_strong; /* for each entry of A; null if there are nodes */
} kr_aggregates;

/* Groups the nodes along their strong connections. */
kr_status kr_aggregate(kr_arena *arena, const kr_host_level *fine, kr_aggregates *out);

/* The prolongator that is an orthonormal basis, in the diagonal's inner product, for the near-null
   vectors on each aggregate. It overwrites the near-null vectors of `fine`. `coarse` gets their
   coefficients and its nodes, in `coarse_arena`. */
kr_status kr_tentative_prolongator(kr_arena *arena, kr_host_level *fine,
                                   const kr_aggregates *aggregates, kr_arena *coarse_arena,
                                   kr_host_level *coarse, kr_host_csr *out);

/* Builds the prolongator and the restrictor of `fine` in `arena`, and `coarse`, except its diagonal
   and eigenvalue, in `coarse_arena`. `coarse` has no rows if coarsening gains nothing. */
kr_status kr_coarsen(kr_arena *arena, kr_host_level *fine, kr_arena *coarse_arena,
                     kr_host_level *coarse);

#endif
