/* Building the levels of multigrid on the solve's device and over its ranks, and giving them new
 * values. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_HIERARCHY_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_HIERARCHY_H

#include "solvers/precond/precond.h"

/* Whether A is of a scalar problem in the plane whose strong direction crosses the mesh. It is then
   coarsened more slowly, with wider prolongators; in 3-D that costs more than it spares. It needs
   the statistics. */
bool kr_is_anisotropic(const kr_analysis *analysis);

/* The `build` and the `renew` of a kr_precond_kind. */
kr_status kr_build_hierarchy(kr_analysis *analysis, kr_precond *out);
kr_status kr_renew_hierarchy(kr_analysis *analysis, kr_precond *precond, bool *is_renewed);

#endif
