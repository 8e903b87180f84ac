/* Approximate minimum degree orderings, from SuiteSparse: Amestoy, Davis and Duff, SIAM J. Matrix
   Anal. Appl. 17 (1996). They ignore the weights. */
#ifndef KRAIT_LINALG_ORDERING_MINIMUM_DEGREE_H
#define KRAIT_LINALG_ORDERING_MINIMUM_DEGREE_H

#include "linalg/ordering/adjacency.h"

/* AMD's upper bounds for one triangle of the factors. */
typedef struct kr_amd_counts {
  double entries, multiply_adds;
  int32_t dense; /* vertices at the end of the order */
} kr_amd_counts;

/* `order` gets the vertices, in the order of their elimination. */
kr_status kr_order_by_amd(kr_budget *budget, const kr_adjacency *g, int32_t *order,
                          kr_amd_counts *counts);

/* The same for the first `inner` vertices, given that the others, its halo, are eliminated later.
   `order` has room for all. The graph has no loops. */
kr_status kr_order_within_halo(kr_budget *budget, const kr_adjacency *g, int32_t inner,
                               int32_t *order);

#endif
