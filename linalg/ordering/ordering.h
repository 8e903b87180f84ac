/* Elimination orders that keep the fill low. */
#ifndef KRAIT_LINALG_ORDERING_ORDERING_H
#define KRAIT_LINALG_ORDERING_ORDERING_H

#include "linalg/ordering/elimination_tree.h"
#include "linalg/ordering/pivots.h"

typedef enum kr_order_kind {
  KR_ORDER_NATURALLY,
  KR_ORDER_BY_AMD,
  KR_ORDER_IN_PARTS /* the same, but a large mesh is first cut at level sets, for the threads */
} kr_order_kind;

/* An elimination order. It can be reused for new values that give the same matching. */
typedef struct kr_ordering {
  kr_pivot_plan pivots;
  int32_t *rows, *cols; /* the original indices, in elimination order */
  bool is_symmetric, allows_pivoting;
  kr_order_kind kind;
  int32_t dense;          /* the number of nearly full rows, which come last */
  double entries, work;   /* of one triangle of a complete factorisation; 0 in the natural order */
  double edges_per_entry; /* as in kr_pivot_graph */

  kr_elimination_tree tree; /* of the pivot graph, if the counts took one; or `order` is null */
  int64_t top_separator;    /* its rows, if the graph was cut at level sets; or 0 */
} kr_ordering;

/* The graph that is ordered. The two rows of a 2 x 2 pivot share a vertex, as do indistinguishable
   rows, so that they are eliminated together. */
typedef struct kr_pivot_graph {
  kr_adjacency graph;
  int32_t *vertex_of;     /* by row */
  int32_t *starts, *rows; /* each vertex's rows, in the order of their elimination */
  double edges_per_entry; /* before merging: from 1 for a symmetric pattern to 2 */
} kr_pivot_graph;

/* For an ordering that has its matching and its flags. With `allows_pivoting` it is the graph of
   A A^H, whose fill bounds that of LU with any column pivoting. It may be a view of the matrix. */
kr_status kr_build_pivot_graph(kr_arena *arena, const kr_equilibrated *matrix, const kr_ordering *o,
                               kr_pivot_graph *out);

/* Each completes such an ordering. The natural one only moves dense rows and 2 x 2 partners. */
kr_status kr_order_naturally(kr_arena *arena, const kr_equilibrated *matrix, kr_ordering *o);
kr_status kr_order_by_degree(kr_arena *arena, const kr_pivot_graph *g, kr_ordering *o);

/* The column of the row's planned pivot. */
static inline int32_t kr_pivot_column(const kr_ordering *o, int32_t row) {
  return o->is_symmetric ? row : o->pivots.matching[row];
}

#endif
