/* Nested dissection: George, SIAM J. Numer. Anal. 10 (1973). */
#ifndef KRAIT_LINALG_ORDERING_DISSECTION_H
#define KRAIT_LINALG_ORDERING_DISSECTION_H

#include "linalg/ordering/adjacency.h"

/* `order` gets the vertices in the order of their elimination, with the dense ones last. It uses
   the threads of the budget's context, and does not depend on how many there are. It gives up if
   the first separator has more than `max_separator` rows. */
kr_status kr_order_by_dissection(kr_budget *budget, const kr_adjacency *g, double max_separator,
                                 int32_t *order, bool *is_ordered);

/* The same with level sets as separators, as far as they are as narrow as a mesh's. That fills in
   about as AMD does, and takes less time. `*top_separator` gets the rows of the first, or 0 if the
   graph is small or is no mesh, and so was not ordered. */
kr_status kr_order_large_mesh(kr_budget *budget, const kr_adjacency *g, int32_t *order,
                              int64_t *top_separator);

/* Improves an order that ignored the hubs, which follow its first `sparse` vertices. Each stretch
   of it is ordered again, as a leaf is, with the hubs in view. */
kr_status kr_reorder_around_hubs(kr_budget *budget, const kr_adjacency *g, int32_t sparse,
                                 int32_t *order);

/* What dissection takes on one thread, in the unit of kr_unit_costs. The vertices stand for `rows`.
 */
double kr_dissection_work(const kr_adjacency *g, int32_t rows);

#endif
