/* Separators from breadth-first search: George and Liu, SIAM J. Numer. Anal. 15 (1978). They cost
   two passes over the edges, and on a mesh are within a factor of about 2 of the best. */
#ifndef KRAIT_LINALG_ORDERING_LEVEL_SETS_H
#define KRAIT_LINALG_ORDERING_LEVEL_SETS_H

#include "linalg/ordering/subgraph.h"

/* As kr_find_separator, but it reorders the part in place. */
kr_status kr_split_at_level(const kr_graph_part *part, int32_t sizes[3]);

/* 2 or 3 if AMD fills in a sample of the graph as it would a mesh in so many dimensions. It is 0 if
   some degrees stand out, or for a network, which has wide levels too but far less fill. */
kr_status kr_mesh_dimensions(kr_budget *budget, const kr_adjacency *g, int *out);

/* The last whole level of a breadth-first search, and the vertices up to there. */
typedef struct kr_ball {
  double surface, volume;
} kr_ball;

/* Of a search that ends at an eighth of the graph. On a mesh in any dimension that surface is
   within a factor of about 2 of the first separator. The graph need not be symmetric. */
kr_status kr_sample_ball(kr_budget *budget, const kr_adjacency *g, kr_ball *out);

#endif
