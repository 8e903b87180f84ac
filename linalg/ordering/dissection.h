/* Nested dissection: George, SIAM J. Numer. Anal. 10 (1973). */
#ifndef KRAIT_LINALG_ORDERING_DISSECTION_H
#define KRAIT_LINALG_ORDERING_DISSECTION_H

#include "linalg/ordering/adjacency.h"

/* `order` gets the vertices in the order of their elimination, with the dense ones last. It uses
   the threads of the budget's context, and does not depend on how many there are. */
kr_status kr_order_by_dissection(kr_budget *budget, const kr_adjacency *g, int32_t *order);

/* Improves an order that ignored the hubs, which follow its first `sparse` vertices. Each stretch
   of it is ordered again, as a leaf is, with the hubs in view. */
kr_status kr_reorder_around_hubs(kr_budget *budget, const kr_adjacency *g, int32_t sparse,
                                 int32_t *order);

/* What dissection takes on one thread, in the unit of kr_unit_costs. The vertices stand for `rows`.
 */
double kr_dissection_work(const kr_adjacency *g, int32_t rows);

/* It is tried if saving half of the factorisation's work would pay for it, as on a large 3-D mesh.
 */
static inline bool kr_dissection_may_pay(double factoring_work, double dissection_work) {
  return factoring_work / 2 > dissection_work;
}

#endif
