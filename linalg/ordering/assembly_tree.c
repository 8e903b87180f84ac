#include "linalg/ordering/assembly_tree.h"

#include <string.h>

#include "linalg/ordering/dissection.h"
#include "linalg/ordering/supernodes.h"

double kr_multifrontal_work(double entries, double multiply_adds, int sides, int reals) {
  const double per_entry = 40;         /* to assemble it, touch its memory and store it */
  const double per_multiply_add = 0.1; /* in dense products */
  return sides * reals * (per_entry * entries + per_multiply_add * reals * multiply_adds);
}

static double work_of(const kr_tree_request *request, const kr_elimination_tree *tree) {
  return kr_multifrontal_work(tree->entries, tree->multiply_adds, request->sides, request->reals);
}

/* Each vertex comes where the ordering has its first row. */
static void order_vertices(const kr_pivot_graph *g, const kr_ordering *o, int32_t *order) {
  for (int32_t k = 0; k < g->starts[g->graph.count]; k++) {
    const int32_t vertex = g->vertex_of[o->rows[k]];
    if (g->rows[g->starts[vertex]] == o->rows[k]) {
      *order++ = vertex;
    }
  }
}

/* Where dissection is tried, the order with less counted work is kept. */
static kr_status choose_order(kr_arena *arena, const kr_tree_request *request,
                              kr_elimination_tree *out) {
  const kr_adjacency *g = &request->graph->graph;
  const kr_ordering *o = request->ordering;
  const double forecast = kr_multifrontal_work(o->entries, o->work, request->sides, request->reals);
  const bool is_forced = request->dissection == KR_DISSECT_ALWAYS;
  const bool dissects =
      is_forced ||
      (request->dissection == KR_DISSECT_IF_CHEAPER &&
       kr_dissection_may_pay(forecast, kr_dissection_work(g, request->graph->starts[g->count])));
  int32_t *order = NULL;
  kr_elimination_tree dissected;
  KR_TRY(KR_ARENA_ALLOC(arena, order, g->count));
  if (dissects) {
    KR_TRY(kr_order_by_dissection(arena->budget, g, order));
    KR_TRY(kr_find_elimination_tree(arena, g, order, &dissected));
    *out = dissected;
    if (is_forced ||
        work_of(request, &dissected) < forecast / 2) { /* AMD's bound is never so loose */
      return KR_OK;
    }
  }
  order_vertices(request->graph, o, order);
  KR_TRY(kr_find_elimination_tree(arena, g, order, out));
  *out = dissects && work_of(request, &dissected) < work_of(request, out) ? dissected : *out;
  return KR_OK;
}

/* The vertices in their final order. */
typedef struct layout {
  const kr_pivot_graph *pivots;
  int32_t *order;
  int32_t *node_of, *position_of; /* by vertex */
} layout;

static kr_status allocate(kr_arena *arena, int32_t n, bool is_symmetric, kr_assembly_tree *out) {
  KR_TRY(KR_ARENA_ALLOC(arena, out->nodes, out->count));
  KR_TRY(KR_ARENA_ALLOC(arena, out->first_pivot, (int64_t)out->count + 1));
  KR_TRY(KR_ARENA_ALLOC(arena, out->border_starts, (int64_t)out->count + 1));
  for (int side = 0; side < 2; side++) {
    out->originals[side] = out->originals[0];
    out->positions[side] = out->positions[0];
    if (side == 0 || !is_symmetric) {
      KR_TRY(KR_ARENA_ALLOC(arena, out->originals[side], n));
      KR_TRY(KR_ARENA_ALLOC(arena, out->positions[side], n));
    }
  }
  return KR_OK;
}

/* Gives the vertex's rows their positions, from `first` on, and returns the next. */
static int32_t number_rows(const kr_tree_request *request, int32_t vertex, int32_t first,
                           kr_assembly_tree *out) {
  const kr_pivot_graph *g = request->graph;
  for (int32_t k = g->starts[vertex]; k < g->starts[vertex + 1]; k++, first++) {
    const int32_t originals[] = {g->rows[k], kr_pivot_column(request->ordering, g->rows[k])};
    for (int side = 0; side < 2; side++) {
      out->originals[side][first] = originals[side];
      out->positions[side][originals[side]] = first;
    }
  }
  return first;
}

static kr_status lay_out_nodes(kr_arena *scratch, const kr_tree_request *request,
                               const kr_elimination_tree *tree, kr_groups supernodes, layout *l,
                               kr_assembly_tree *out) {
  const kr_adjacency *g = &request->graph->graph;
  int32_t *starts = NULL;
  KR_TRY(kr_list_members(scratch, g->count, supernodes, &starts, &l->order));
  KR_TRY(KR_ARENA_ALLOC(scratch, l->node_of, g->count));
  KR_TRY(KR_ARENA_ALLOC(scratch, l->position_of, g->count));
  for (int32_t node = 0, position = 0; node < out->count; node++) {
    const int32_t top = l->order[starts[node + 1] - 1];
    out->nodes[node].parent =
        tree->parents[top] >= 0 ? supernodes.group_of[tree->parents[top]] : -1;
    out->border_starts[node + 1] =
        out->border_starts[node] + tree->heights[top] - kr_weight(g, tree->order[top]);
    for (int32_t at = starts[node]; at < starts[node + 1]; at++) {
      const int32_t vertex = l->order[at] = tree->order[l->order[at]];
      l->node_of[vertex] = node;
      l->position_of[vertex] = position;
      position = number_rows(request, vertex, position, out);
    }
    out->first_pivot[node + 1] = position;
  }
  kr_link_children(out->count, out->nodes, sizeof *out->nodes);
  return KR_OK;
}

/* A row is in the border of every node on the paths from its earlier neighbours up to its own node.
   Taking the rows in order leaves each border sorted. */
static kr_status fill_borders(kr_arena *arena, const layout *l, kr_assembly_tree *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const kr_adjacency *g = &l->pivots->graph;
  int64_t *ends = NULL;
  int32_t *marks = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, out->border, out->border_starts[out->count]));
  KR_TRY(KR_ARENA_ALLOC(&scratch, ends, out->count));
  KR_TRY(kr_arena_indices(&scratch, out->count, &marks));
  memcpy(ends, out->border_starts, (size_t)out->count * sizeof *ends);
  for (int32_t at = 0; at < g->count; at++) {
    const int32_t vertex = l->order[at];
    KR_FOR_EDGES(k, g, vertex) {
      for (int32_t node = l->node_of[g->neighbours[k]];
           node < l->node_of[vertex] && marks[node] != vertex; node = out->nodes[node].parent) {
        marks[node] = vertex;
        for (int32_t row = 0; row < kr_weight(g, vertex); row++) {
          out->border[ends[node]++] = l->position_of[vertex] + row;
        }
      }
    }
  }
  return KR_OK;
}

static double border_of(const kr_assembly_tree *tree, int32_t node) {
  return (double)(tree->border_starts[node + 1] - tree->border_starts[node]);
}

static kr_status count_and_schedule(kr_arena *arena, kr_assembly_tree *tree) {
  const double front_overhead = 2000;
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_factor_counts *counts = &tree->counts;
  double *work = NULL;
  double stack = 0;
  KR_TRY(KR_ARENA_ALLOC(&scratch, work, tree->count));
  for (int32_t node = 0; node < tree->count; node++) {
    const double pivots = tree->first_pivot[node + 1] - tree->first_pivot[node];
    const double rows = pivots + border_of(tree, node);
    counts->entries += kr_front_entries(rows, pivots);
    counts->multiply_adds += kr_front_work(rows, pivots);
    work[node] = front_overhead + kr_multifrontal_work(kr_front_entries(rows, pivots),
                                                       kr_front_work(rows, pivots), 1, 1);

    counts->assembled_entries += border_of(tree, node) * border_of(tree, node) / 2;
    stack += (double)kr_contribution_entries((int32_t)border_of(tree, node));
    counts->stack_entries = fmax(counts->stack_entries, stack + rows * pivots);
    for (int32_t child = tree->nodes[node].first_child; child >= 0;
         child = tree->nodes[child].next_sibling) {
      stack -= (double)kr_contribution_entries((int32_t)border_of(tree, child));
    }
  }
  return kr_schedule_tree(arena, tree->count, tree->nodes, work, &tree->schedule);
}

kr_status kr_build_assembly_tree(kr_arena *arena, const kr_tree_request *request,
                                 kr_assembly_tree *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const kr_pivot_graph *pivots = request->graph;
  kr_elimination_tree tree;
  kr_groups supernodes;
  layout l = {.pivots = pivots};
  KR_TRY(choose_order(&scratch, request, &tree));
  KR_TRY(kr_amalgamate(&scratch, &pivots->graph, &tree, &supernodes));
  *out = (kr_assembly_tree){.count = supernodes.count};
  KR_TRY(
      allocate(arena, pivots->starts[pivots->graph.count], request->ordering->is_symmetric, out));
  KR_TRY(lay_out_nodes(&scratch, request, &tree, supernodes, &l, out));
  KR_TRY(fill_borders(arena, &l, out));
  return count_and_schedule(arena, out);
}
