/* Preparing a matrix for elimination: a scaling, pivots from a matching, and an order. */
#ifndef KRAIT_LINALG_ORDERING_ORDERING_H
#define KRAIT_LINALG_ORDERING_ORDERING_H

#include "linalg/ordering/scaling.h"

/* An order of elimination. It outlasts the values, as long as they lead to the same mates. */
typedef struct kr_ordering {
  int32_t *matching; /* of each row: its pivot's column or, with symmetry, the row it pairs with */
  int32_t *rows, *cols; /* the old numbers, in the new order */
  bool is_symmetric, is_natural, allows_pivoting;
  int32_t dense;        /* so many at the end are nearly full */
  double entries, work; /* AMD's forecast for one triangle of a complete factorisation */
} kr_ordering;

/* Chooses a pivot for each row, from a matching if the diagonal has weak entries, and then improves
   the scales. With `is_symmetric`, rows that should share a 2 x 2 pivot are each other's mates. */
kr_status kr_choose_pivots(kr_budget *budget, const kr_equilibrated *matrix, bool is_symmetric,
                           int32_t *matching);

/* Completes an ordering that has its mates and its three flags. With `allows_pivoting` it is that
   of A A^H, whose fill bounds that of any choice of pivots within the rows. */
kr_status kr_order_pivots(kr_arena *arena, const kr_equilibrated *matrix, kr_ordering *o);

#endif
