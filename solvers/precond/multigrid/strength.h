/* The strength of the connections between a level's nodes.

   On a scalar level it is that of Ruge and Stueben (Multigrid Methods, SIAM, 1987): only a negative
   entry connects, since positive ones come of directions in which smooth errors can vary. In a
   system it is the sum of |a_ij| / sqrt(a_ii a_jj) over a block. */
#ifndef KRAIT_SOLVERS_PRECOND_MULTIGRID_STRENGTH_H
#define KRAIT_SOLVERS_PRECOND_MULTIGRID_STRENGTH_H

#include "solvers/precond/multigrid/level.h"

/* On a scalar level, a connection is strong for a node if it has this share of its strongest. */
static const double kr_strong_share = 0.25;

typedef struct kr_connections {
  kr_host_csr graph;  /* symmetric, with the strengths as values */
  double *thresholds; /* by node: the least that is strong for it; infinite if nothing is */
} kr_connections;

/* The node of a row that only fixes its unknown has no connections. */
kr_status kr_find_connections(kr_arena *arena, const kr_host_level *level, kr_connections *out);

#endif
