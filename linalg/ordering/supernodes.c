#include "linalg/ordering/supernodes.h"

void kr_link_children(int32_t count, kr_tree_node *nodes, size_t stride) {
#define AT(index) ((kr_tree_node *)((char *)nodes + (size_t)(index)*stride))
  for (int32_t at = 0; at < count; at++) {
    AT(at)->first_child = AT(at)->next_sibling = -1;
  }
  for (int32_t at = count - 1; at >= 0; at--) {
    if (AT(at)->parent >= 0) {
      AT(at)->next_sibling = AT(AT(at)->parent)->first_child;
      AT(AT(at)->parent)->first_child = at;
    }
  }
#undef AT
}

/* A supernode so far, kept at its last vertex. */
typedef struct front {
  kr_tree_node links;
  int32_t pivots, border;
  double waste;   /* the price of its zeros */
  bool is_merged; /* into its parent */
} front;

/* Relaxed amalgamation (Ashcraft and Grimes, ACM Trans. Math. Softw. 15, 1989), by cost. Merging
   stores and multiplies zeros. It spares the child's contribution block, and a front's overhead.
   The child's earlier zeros count too, or a band would be merged without end, a few zeros at a
   time. The prices are in multiply-adds of a dense product. */
static void try_merging(front *child, front *parent) {
  const double stored_entry = 150;
  const double assembled_entry = 30;
  const double overhead = 10000;
  const double own_rows = child->pivots + child->border;
  const double merged_rows = (double)child->pivots + parent->pivots + parent->border;
  const double zeros = child->pivots * (merged_rows - own_rows);
  const double waste = child->waste + stored_entry * zeros +
                       kr_front_work(merged_rows, child->pivots) -
                       kr_front_work(own_rows, child->pivots);
  const double spared = assembled_entry * child->border * (child->border / 2.0) + overhead;
  if (!child->is_merged && (zeros == 0 || waste <= spared)) {
    child->is_merged = true;
    parent->pivots += child->pivots;
    parent->waste += waste;
  }
}

kr_status kr_amalgamate(kr_arena *arena, const kr_adjacency *g, const kr_elimination_tree *tree,
                        kr_groups *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  front *fronts = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, fronts, g->count));
  KR_TRY(KR_ARENA_ALLOC(arena, out->group_of, g->count));
  for (int32_t at = 0; at < g->count; at++) {
    const int32_t weight = kr_weight(g, tree->order[at]);
    fronts[at] =
        (front){{.parent = tree->parents[at]}, weight, .border = tree->column_counts[at] - weight};
  }
  kr_link_children(g->count, &fronts->links, sizeof *fronts);

  /* The child with the longest border adds the fewest zeros, so it has the first try. */
  out->count = g->count;
  for (front *parent = fronts; parent < fronts + g->count; parent++) {
    int32_t longest = parent->links.first_child;
    for (int32_t child = longest; child >= 0; child = fronts[child].links.next_sibling) {
      longest = fronts[child].border > fronts[longest].border ? child : longest;
    }
    for (int32_t child = parent->links.first_child; child >= 0;
         child = fronts[child].links.next_sibling) {
      try_merging(&fronts[longest], parent);
      try_merging(&fronts[child], parent);
      out->count -= fronts[child].is_merged;
    }
  }
  for (int32_t at = g->count - 1, next = out->count; at >= 0; at--) {
    out->group_of[at] = fronts[at].is_merged ? out->group_of[tree->parents[at]] : --next;
  }
  return KR_OK;
}
