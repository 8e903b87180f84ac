/* As the levels shrink, groups of consecutive ranks hand their coarse unknowns to the first of each
   group. The global numbering stays, so for the other ranks they merely become ghosts. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_AGGLOMERATION_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_AGGLOMERATION_H

#include "solvers/precond/multigrid/level.h"

/* Collective. Chooses the owners of the tentative prolongator's columns, which is in `arena`, and
   moves the nodes and the near-null vectors of `coarse` to them. Aggregates do not cross ranks, so
   where coarsening `has_stalled` the groups grow sooner. */
kr_status kr_agglomerate(kr_arena *arena, bool has_stalled, kr_par_csr *tentative,
                         kr_arena *coarse_arena, kr_par_level *coarse);

#endif
