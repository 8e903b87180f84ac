/* Preparing a matrix for elimination: a scaling, pivots from a matching, and an order. */
#ifndef KRAIT_LINALG_ORDERING_ORDERING_H
#define KRAIT_LINALG_ORDERING_ORDERING_H

#include "linalg/ordering/scaling.h"

/* An elimination order. It can be reused for new values that give the same matching. */
typedef struct kr_ordering {
  int32_t *matching;    /* by row: the pivot's column or, if symmetric, its 2 x 2 partner */
  int32_t *rows, *cols; /* the original indices, in elimination order */
  bool is_symmetric, is_natural, allows_pivoting;
  int32_t dense;        /* the number of nearly full rows, which come last */
  double entries, work; /* AMD's forecast for one triangle of a complete factorisation */
} kr_ordering;

/* Chooses each row's pivot: the diagonal or, if that has weak entries, an MC64 matching, which
   refines the scales. With `is_symmetric`, a 2 x 2 pivot's rows are matched to each other. */
kr_status kr_choose_pivots(kr_budget *budget, const kr_equilibrated *matrix, bool is_symmetric,
                           int32_t *matching);

/* Completes `o`, given its matching and three flags. With `allows_pivoting` it orders A A^H, whose
   fill bounds that of LU with any column pivoting. */
kr_status kr_order_pivots(kr_arena *arena, const kr_equilibrated *matrix, kr_ordering *o);

#endif
