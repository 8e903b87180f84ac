/* The graph of a sparse matrix, and the graphs that orderings derive from it. */
#ifndef KRAIT_LINALG_ORDERING_ADJACENCY_H
#define KRAIT_LINALG_ORDERING_ADJACENCY_H

#include "linalg/csr/host_csr.h"

/* Undirected: each edge is listed at both ends. A vertex may be among its own neighbours, which
   means nothing. */
typedef struct kr_adjacency {
  int32_t count;
  int32_t *starts, *neighbours;
  int32_t *weights; /* the rows that each vertex stands for; null if all are 1 */
} kr_adjacency;

/* Declares `k`, the index in `neighbours` of each edge of a vertex. */
#define KR_FOR_EDGES(k, g, vertex) \
  for (int32_t k = (g)->starts[vertex], k##_end = (g)->starts[(vertex) + 1]; (k) < k##_end; (k)++)

static inline int32_t kr_degree(const kr_adjacency *g, int32_t vertex) {
  return g->starts[vertex + 1] - g->starts[vertex];
}

static inline int32_t kr_weight(const kr_adjacency *g, int32_t vertex) {
  return g->weights ? g->weights[vertex] : 1;
}

/* The graph of B + B^T, where column j of A is column `renumbered[j]` of B; or A is B, for null. It
   may be a view of A's arrays. */
kr_status kr_adjacency_of(kr_arena *arena, const kr_host_csr *a, const int32_t *renumbered,
                          kr_adjacency *out);

/* A partition of the vertices. */
typedef struct kr_groups {
  int32_t count;
  int32_t *group_of;
} kr_groups;

/* Groups the vertices that are adjacent and have the same other neighbours, as the unknowns of one
   node of a mesh do. An ordering may treat these indistinguishable vertices as one. */
kr_status kr_find_indistinguishable(kr_arena *arena, const kr_adjacency *g, kr_groups *out);

/* Lists the members of each group, in rising order: those of group k are from `starts[k]` on. */
kr_status kr_list_members(kr_arena *arena, int32_t vertices, kr_groups groups, int32_t **starts,
                          int32_t **members);

/* The quotient graph, with a vertex for each group and no loops. With `are_alike`, the first member
   of a group has all its edges. */
kr_status kr_merge_vertices(kr_arena *arena, const kr_adjacency *g, kr_groups groups,
                            bool are_alike, kr_adjacency *out);

/* The degree above which a vertex is dense: it is left out of the ordering, and comes last. */
int32_t kr_dense_degree(const kr_adjacency *g);

/* AMD's own rule for that. Dense vertices of a lower degree are *hubs*. */
static inline int32_t kr_usual_dense_degree(const kr_adjacency *g) {
  return (int32_t)fmax(16, 10 * sqrt(g->count));
}

#endif
