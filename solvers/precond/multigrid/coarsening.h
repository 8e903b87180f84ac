/* One level of smoothed aggregation: Vanek, Mandel and Brezina, Computing 56 (1996). Without
   symmetry the restrictor is smoothed with A^H: Sala and Tuminaro, SIAM J. Sci. Comput. 31 (2008).
 */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSENING_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSENING_H

#include "linalg/csr/device_csr.h"

/* From and to the next coarser level. */
typedef struct kr_transfers {
  kr_device_csr prolongator, restrictor;
} kr_transfers;

/* Builds `transfers` in `arena`, and the matrix, the nodes and the near-null vectors of `coarse` in
   `coarse_arena`. `coarse` has no rows if coarsening gains nothing. */
kr_status kr_coarsen(kr_arena *arena, const kr_setup_level *fine, kr_transfers *transfers,
                     kr_arena *coarse_arena, kr_setup_level *coarse);

static inline kr_csr_product kr_galerkin_product(const kr_transfers *t, const kr_device_csr *a) {
  return (kr_csr_product){3, {t->restrictor, *a, t->prolongator}};
}

#endif
