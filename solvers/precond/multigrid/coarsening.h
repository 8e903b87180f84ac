/* One level of smoothed aggregation: Vanek, Mandel and Brezina, Computing 56 (1996). Without
   symmetry the restrictor is smoothed with A^H: Sala and Tuminaro, SIAM J. Sci. Comput. 31 (2008).
 */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSENING_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSENING_H

#include "solvers/precond/multigrid/level.h"

typedef struct kr_aggregates {
  int32_t count;
  int32_t *of_row; /* -1 for a row that the smoother can deal with alone */
} kr_aggregates;

/* Groups the nodes along their strong connections. */
kr_status kr_aggregate(kr_arena *arena, const kr_host_level *fine, kr_aggregates *out);

/* The prolongator that is an orthonormal basis, in the diagonal's inner product, for the near-null
   vectors on each aggregate. It overwrites the near-null vectors of `fine`. `coarse` gets their
   coefficients and its nodes, in `coarse_arena`. */
kr_status kr_tentative_prolongator(kr_arena *arena, kr_host_level *fine,
                                   const kr_aggregates *aggregates, kr_arena *coarse_arena,
                                   kr_host_level *coarse, kr_host_csr *out);

/* Builds the prolongator and the restrictor of `fine` in `arena`, and `coarse`, except its adjoint,
   diagonal and eigenvalue, in `coarse_arena`. `coarse` has no rows if coarsening gains nothing. */
kr_status kr_coarsen(kr_arena *arena, kr_host_level *fine, kr_arena *coarse_arena,
                     kr_host_level *coarse);

#endif
