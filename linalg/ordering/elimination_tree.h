/* The elimination tree of an ordered graph, and the exact size of its Cholesky factor. */
#ifndef KRAIT_LINALG_ORDERING_ELIMINATION_TREE_H
#define KRAIT_LINALG_ORDERING_ELIMINATION_TREE_H

#include "linalg/ordering/adjacency.h"

/* Vertices are known by their positions in `order`, which is a postorder of the tree. */
typedef struct kr_elimination_tree {
  int32_t *order;         /* the vertex at each position */
  int32_t *parents;       /* -1 for a root */
  int32_t *column_counts; /* the rows in the first column of each vertex, with its diagonal */
  double entries, multiply_adds; /* of one triangle */
} kr_elimination_tree;

/* For an order that gives the same factor as `given`. */
kr_status kr_find_elimination_tree(kr_arena *arena, const kr_adjacency *g, const int32_t *given,
                                   kr_elimination_tree *out);

/* Of one triangle, for eliminating `pivots` of the `rows` of a dense front. */
static inline double kr_front_entries(double rows, double pivots) {
  return pivots * (rows - (pivots + 1) / 2);
}

static inline double kr_front_work(double rows, double pivots) {
  const double left = rows - pivots;
  return (rows * rows * rows - left * left * left) / 6;
}

#endif
