/* The pivots that an elimination plans to take, before any numerical pivoting. */
#ifndef KRAIT_LINALG_ORDERING_PIVOTS_H
#define KRAIT_LINALG_ORDERING_PIVOTS_H

#include "linalg/ordering/scaling.h"

bool kr_has_weak_diagonal(const kr_equilibrated *matrix, int32_t row);

/* Whether the rows with a weak diagonal are like the constraints of a mixed finite-element problem.
   Eliminating a neighbour fills such a diagonal in, so a short delay does as well as a matching,
   whose pairs would double the fill. */
kr_status kr_is_saddle_on_mesh(kr_budget *budget, const kr_equilibrated *matrix, bool *out);

/* Chooses each row's pivot: the diagonal or, if that has weak entries, an MC64 matching, which
   refines the scales. With `is_symmetric`, a 2 x 2 pivot's rows are matched to each other. */
kr_status kr_choose_pivots(kr_budget *budget, const kr_equilibrated *matrix, bool is_symmetric,
                           int32_t *matching);

#endif
