/* Vertex separators and partitions, from Scotch: Pellegrini and Roman, HPCN (1996). */
#ifndef KRAIT_LINALG_ORDERING_SCOTCH_H
#define KRAIT_LINALG_ORDERING_SCOTCH_H

#include "linalg/ordering/adjacency.h"

/* Orders the vertices as one part, the other part and the separator between them, and gives the
   three sizes. Either part may be empty if there is no good separator. The graph has no loops.

   The result depends on the graph alone, and any task may call it. Its work space stays in `arena`.
 */
kr_status kr_find_separator(kr_arena *arena, const kr_tasks *tasks, const kr_adjacency *g,
                            int32_t *order, int32_t sizes[3]);

/* Divides the vertices into parts of nearly equal weight, cutting little of the edges' weight. */
kr_status kr_partition_graph(kr_arena *arena, const kr_adjacency *g, const int32_t *edge_weights,
                             int32_t count, int32_t *parts);

#endif
