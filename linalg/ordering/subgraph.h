/* Parts of a graph, as dissection makes them. */
#ifndef KRAIT_LINALG_ORDERING_SUBGRAPH_H
#define KRAIT_LINALG_ORDERING_SUBGRAPH_H

#include "linalg/ordering/adjacency.h"

typedef struct kr_graph_part {
  const kr_adjacency *graph;
  int32_t *vertices;
  int32_t count;
  int32_t *marks; /* work space: a zero for each vertex of the graph, which every call restores */
} kr_graph_part;

/* The graph of the part, without loops. Its *halo*, the neighbours outside it, follows if asked.
   `*vertices` lists them all. */
kr_status kr_extract_subgraph(kr_arena *arena, const kr_graph_part *part, bool with_halo,
                              int32_t **vertices, kr_adjacency *out);

#endif
