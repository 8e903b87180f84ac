/* The symbolic phase of a multifrontal factorisation. It depends on the pattern and the matching
   alone, so it serves for new values too. */
#ifndef KRAIT_LINALG_ORDERING_ASSEMBLY_TREE_H
#define KRAIT_LINALG_ORDERING_ASSEMBLY_TREE_H

#include "linalg/ordering/ordering.h"

/* Of one triangle, if no pivot is delayed. */
typedef struct kr_factor_counts {
  double entries, multiply_adds;
  double assembled_entries; /* in all contribution blocks */
  double stack_entries;     /* what those and the fronts add to one thread's peak of memory */
} kr_factor_counts;

/* A *position* is the place of a row, and of its pivot's column, in the order of elimination. Each
   node is a supernode: consecutive positions that are eliminated in one dense front. The other rows
   of that front are its *border*. */
typedef struct kr_assembly_tree {
  int32_t count; /* of nodes, in postorder */
  kr_tree_node *nodes;
  int32_t *first_pivot; /* by node, and then the end */
  int64_t *border_starts;
  int32_t *border;       /* positions, rising in each node */
  int32_t *originals[2]; /* A's row, and its column, at each position */
  int32_t *positions[2]; /* their inverses */
  kr_tree_schedule schedule;
  kr_factor_counts counts;
} kr_assembly_tree;

static inline int32_t kr_planned_pivots(const kr_assembly_tree *tree, int32_t node) {
  return tree->first_pivot[node + 1] - tree->first_pivot[node];
}

static inline int32_t kr_border_length(const kr_assembly_tree *tree, int32_t node) {
  return (int32_t)(tree->border_starts[node + 1] - tree->border_starts[node]);
}

typedef enum kr_dissection_use {
  KR_DISSECT_NEVER,
  KR_DISSECT_IF_CHEAPER,
  KR_DISSECT_ALWAYS
} kr_dissection_use;

/* From the ordering, or from nested dissection. The factors have `sides` triangles, with `reals` in
   each entry. */
typedef struct kr_tree_request {
  const kr_pivot_graph *graph;
  const kr_ordering *ordering;
  kr_dissection_use dissection;
  int sides, reals;
} kr_tree_request;

kr_status kr_build_assembly_tree(kr_arena *arena, const kr_tree_request *request,
                                 kr_assembly_tree *out);

/* Whether dissection, at that cost, may pay on a graph that minimum degree left with these counts.
 */
bool kr_dissection_may_pay(double dissection_work, double entries, double multiply_adds, int sides,
                           int reals);

/* The time of a multifrontal factorisation with those counts, in the unit of kr_unit_costs. */
double kr_multifrontal_work(double entries, double multiply_adds, int sides, int reals);

#endif
