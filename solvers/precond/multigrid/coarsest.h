/* The last level of multigrid, which is inverted, and may be singular. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSEST_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_COARSEST_H

#include "solvers/precond/multigrid/level.h"

/* Makes the dense inverse, which suits a GPU better than triangular solves, on the arena's device.
   `first_weight` is as in kr_hierarchy, or 0 if this is the first level. */
kr_status kr_invert_coarsest(kr_arena *arena, const kr_analysis *analysis,
                             const kr_setup_level *level, double first_weight, kr_device_csr *out);

#endif
