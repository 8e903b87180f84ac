/* The pivots that an elimination plans to take, before any numerical pivoting. */
#ifndef KRAIT_LINALG_ORDERING_PIVOTS_H
#define KRAIT_LINALG_ORDERING_PIVOTS_H

#include "linalg/ordering/scaling.h"

bool kr_has_weak_diagonal(const kr_equilibrated *matrix, int32_t row);

typedef struct kr_pivot_plan {
  int32_t *matching; /* by row: the pivot's column or, if symmetric, its 2 x 2 partner */

  /* The rows with a weak diagonal are like the constraints of a mixed finite-element problem.
     Eliminating a neighbour fills such a diagonal in, so a short delay does as well as a matching,
     whose pairs would double the fill. */
  bool is_saddle;
  bool is_unmatched; /* so weak pivots are planned, and will have to be delayed */
} kr_pivot_plan;

/* Fills in a plan whose `matching` is allocated. The pivots are the diagonal or, if that has weak
   entries, an MC64 matching, which refines the scales. With `may_delay`, a saddle gets none. */
kr_status kr_plan_pivots(kr_budget *budget, const kr_equilibrated *matrix, bool is_symmetric,
                         bool may_delay, kr_pivot_plan *plan);

#endif
