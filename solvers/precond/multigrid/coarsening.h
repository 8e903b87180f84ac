/* One level of smoothed aggregation: Vanek, Mandel and Brezina, Computing 56 (1996). Without
   symmetry the restrictor is smoothed with A^H: Sala and Tuminaro, SIAM J. Sci. Comput. 31 (2008).

   The prolongator is not truncated: dropping entries under a fifth of a row's largest saves a
   tenth of the memory, and costs up to half as many iterations again. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSENING_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSENING_H

#include "solvers/precond/multigrid/level.h"

/* From and to the next coarser level. A rank has the restrictor's columns for its own fine rows,
   so that one's map numbers its rows. */
typedef struct kr_transfers {
  kr_par_csr prolongator, restrictor;
} kr_transfers;

/* Builds `transfers` in `arena`, and the matrix, the nodes and the near-null vectors of `coarse` in
   `coarse_arena`. That matrix has no arrays if coarsening gains nothing. */
kr_status kr_coarsen(kr_arena *arena, const kr_par_level *fine, kr_transfers *transfers,
                     kr_arena *coarse_arena, kr_par_level *coarse);

/* R A P. `out` has no arrays if a rank's part would take over `max_work`. */
kr_status kr_galerkin_product(kr_arena *arena, const kr_transfers *t, const kr_par_csr *a,
                              double max_work, kr_par_csr *out);

#endif
