/* Elimination orders that keep the fill low. */
#ifndef KRAIT_LINALG_ORDERING_ORDERING_H
#define KRAIT_LINALG_ORDERING_ORDERING_H

#include "linalg/ordering/adjacency.h"
#include "linalg/ordering/pivots.h"

/* An elimination order. It can be reused for new values that give the same matching. */
typedef struct kr_ordering {
  int32_t *matching;    /* by row: the pivot's column or, if symmetric, its 2 x 2 partner */
  int32_t *rows, *cols; /* the original indices, in elimination order */
  bool is_symmetric, is_natural, allows_pivoting;
  bool is_saddle;       /* as in kr_is_saddle_on_mesh */
  bool is_unmatched;    /* so weak pivots are planned, and will have to be delayed */
  int32_t dense;        /* the number of nearly full rows, which come last */
  double entries, work; /* AMD's forecast for one triangle of a complete factorisation */
} kr_ordering;

/* The graph that is ordered. The two rows of a 2 x 2 pivot share a vertex, as do indistinguishable
   rows, so that they are eliminated together. */
typedef struct kr_pivot_graph {
  kr_adjacency graph;
  int32_t *vertex_of;     /* by row */
  int32_t *starts, *rows; /* each vertex's rows, in the order of their elimination */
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
  return o->is_symmetric ? row : o->matching[row];
}

#endif
