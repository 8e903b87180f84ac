/* Complete factors A = L D U as a tree of supernodes, and a solve with them.

   The solve is multifrontal too. Each node has a slice of the work vector, with an element for each
   row of its front. On the way up it adds its children's slices into that; on the way down it reads
   its parent's. So no two nodes write one element, and the sums have a fixed order. */
#ifndef KRAIT_KERNELS_OPS_SUPERNODAL_H
#define KRAIT_KERNELS_OPS_SUPERNODAL_H

#include "kernels/base/dtype.h"
#include "kernels/base/tasks.h"

typedef enum kr_factor_form {
  KR_LDLH, /* U = L^H */
  KR_LDLT, /* U = L^T */
  KR_LDU
} kr_factor_form;

/* The triangles that are stored. Side 0 is L, and side 1 is U^T. */
KR_INLINE int kr_sides_of(kr_factor_form form) {
  return form == KR_LDU ? 2 : 1;
}

typedef struct kr_supernode {
  /* First D^-1, which is tridiagonal, with three entries for each pivot's row. Then each side's
     columns, packed from below their unit diagonals. */
  void *values;

  /* For each side, an index for each row. A pivot's is its row in A, or on side 1 its column. Any
     other row's is its row in the parent's front. */
  int32_t *indices;

  int64_t slice; /* where it starts in the work vector */
  int32_t rows, pivots;
  kr_tree_node tree;
} kr_supernode;

/* Entries of one side, in the columns before this one. */
KR_INLINE int64_t kr_packed_before(int64_t rows, int64_t column) {
  return column * rows - column * (column + 1) / 2;
}

/* The index in `values` at which row 0 of the column would be. */
KR_INLINE int64_t kr_supernode_column(const kr_supernode *node, int side, int64_t column) {
  return 3 * (int64_t)node->pivots + side * kr_packed_before(node->rows, node->pivots) +
         kr_packed_before(node->rows, column) - (column + 1);
}

KR_INLINE int64_t kr_supernode_values(const kr_supernode *node, int sides) {
  return 3 * (int64_t)node->pivots + sides * kr_packed_before(node->rows, node->pivots);
}

/* A GPU takes a node's rows in tiles. */
enum { KR_SOLVE_TILE = 32 };

KR_INLINE int32_t kr_tiles_for(int32_t rows) {
  return (rows + KR_SOLVE_TILE - 1) / KR_SOLVE_TILE;
}

typedef struct kr_supernode_tile {
  int32_t node, index;
} kr_supernode_tile;

/* They factor D_r A D_c. Pointers are into the device's memory, unless they are the host's. */
typedef struct kr_supernodal {
  kr_dtype dtype;
  kr_factor_form form;
  int64_t entries, slices; /* in all the nodes */
  kr_supernode *nodes;
  double *scales[2]; /* D_r and D_c */

  kr_tree_schedule schedule; /* the host's */

  /* The tiles in order of their nodes' heights; none if the back end has `host_memory`. */
  int32_t node_count;
  int64_t tile_count;
  kr_supernode_tile *tiles;
} kr_supernodal;

/* The host has one for each run of the schedule. A GPU has one for each node and one more, for each
   column and direction. */
KR_INLINE int64_t kr_supernodal_counters(const kr_supernodal *factors, int64_t columns) {
  return factors->tiles ? 2 * columns * (factors->node_count + 1L) : factors->schedule.count;
}

/* y = A^-1 x, for `columns` of each. */
typedef struct kr_supernodal_solve {
  const kr_supernodal *factors;
  int32_t columns;
  const void *x;
  void *y;
  int64_t strides[2][2]; /* of x and of y, between rows and between columns, in elements */
  void *work;            /* `slices` elements for each column */
  int32_t *counters;     /* kr_supernodal_counters of them */
} kr_supernodal_solve;

#endif
