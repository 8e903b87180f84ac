/* Merging the vertices of an elimination tree into supernodes. */
#ifndef KRAIT_LINALG_ORDERING_SUPERNODES_H
#define KRAIT_LINALG_ORDERING_SUPERNODES_H

#include "kernels/base/tasks.h"
#include "linalg/ordering/elimination_tree.h"

/* Groups the tree's positions, so that the groups are numbered in postorder. */
kr_status kr_amalgamate(kr_arena *arena, const kr_adjacency *g, const kr_elimination_tree *tree,
                        kr_groups *out);

/* Sets each node's first child and next sibling, from the parents. */
void kr_link_children(int32_t count, kr_tree_node *nodes, size_t stride);

#endif
