/* Mixed precision: iterative refinement, as in Carson and Higham, SIAM J. Sci. Comput. 40 (2018).

   The driver's cycles are refinement already, since each solves for the last one's true residual.
   So it is enough to give the methods and the preconditioner a rounded matrix, while x and the
   check stay with the caller's. */
#ifndef KRAIT_SOLVERS_MIXED_PRECISION_H
#define KRAIT_SOLVERS_MIXED_PRECISION_H

#include "solvers/solver.h"

/* The operator that a solve starts with: the solver's working one, or its rounded copy. It refuses
   a request for mixed precision that cannot be met. */
kr_status kr_working_operator(kr_solver *solver, const kr_method_query *query, kr_operator **out);

#endif
