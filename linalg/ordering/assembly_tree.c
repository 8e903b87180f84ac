#include "linalg/ordering/assembly_tree.h"

#include <string.h>

#include "linalg/ordering/dissection.h"
#include "linalg/ordering/supernodes.h"
#include "linalg/ordering/tree_schedule.h"

double kr_multifrontal_work(double entries, double multiply_adds, int sides, int reals) {
  const double per_entry = 40;         /* to assemble it, touch its memory and store it */
  const double per_multiply_add = 0.1; /* in dense products */
  return sides * reals * (per_entry * entries + per_multiply_add * reals * multiply_adds);
}

/* Dissection can halve the work, as on a large 3-D mesh, but only if the columns of the factor are
   long. The multiply-adds over the entries are about half their mean length. */
bool kr_dissection_may_pay(double dissection_work, double entries, double multiply_adds, int sides,
                           int reals) {
  const double least_work_per_entry = 175;
  return multiply_adds > least_work_per_entry * entries &&
         kr_multifrontal_work(entries, multiply_adds, sides, reals) / 2 > dissection_work;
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

static kr_status tree_of_ordering(kr_arena *arena, const kr_tree_request *request, int32_t *order,
                                  kr_elimination_tree *out) {
  *out = request->ordering->tree;
  if (out->order) {
    return KR_OK;
  }
  order_vertices(request->graph, request->ordering, order);
  return kr_find_elimination_tree(arena, &request->graph->graph, order, out);
}

/* Dissection is given up at once if its first separator is no better than the ordering's level set,
   as on a regular grid. A narrow neck, which has little of the work, would say nothing of the rest.
 */
static double separator_to_beat(const kr_ordering *o) {
  const double better = 0.9;
  const double least_share = 0.02;
  const double rows = (double)o->top_separator;
  return rows > 0 && kr_front_work(rows, rows) > least_share * o->work ? better * rows : INFINITY;
}

/* Where dissection is tried, the order with less counted work is kept. */
static kr_status choose_order(kr_arena *arena, const kr_tree_request *request,
                              kr_elimination_tree *out) {
  const double loosest = 0.8; /* the true work of AMD's order, over its bound */
  const kr_adjacency *g = &request->graph->graph;
  const kr_ordering *o = request->ordering;
  const double forecast = kr_multifrontal_work(o->entries, o->work, request->sides, request->reals);
  const bool is_forced = request->dissection == KR_DISSECT_ALWAYS;
  const double max_separator = is_forced ? INFINITY : separator_to_beat(o);
  const double dissecting = kr_dissection_work(g, request->graph->starts[g->count]);
  bool is_dissected = is_forced || (request->dissection == KR_DISSECT_IF_CHEAPER &&
                                    kr_dissection_may_pay(dissecting, o->entries, o->work,
                                                          request->sides, request->reals));
  int32_t *order = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, order, g->count));
  KR_TRY(is_dissected
             ? kr_order_by_dissection(arena->budget, g, max_separator, order, &is_dissected)
             : KR_OK);
  if (!is_dissected) {
    return tree_of_ordering(arena, request, order, out);
  }

  kr_elimination_tree other;
  KR_TRY(kr_find_elimination_tree(arena, g, order, out));
  if (is_forced || work_of(request, out) < loosest * forecast) {
    return KR_OK;
  }
  KR_TRY(tree_of_ordering(arena, request, order, &other));
  *out = work_of(request, &other) <= work_of(request, out) ? other : *out;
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
        out->border_starts[node] + tree->column_counts[top] - kr_weight(g, tree->order[top]);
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

/* Follows the entries that are held through a front's three steps: assembling its panel, forming
   its contribution block, and storing its factors. */
static double peak_entries(const kr_assembly_tree *tree) {
  double held = 0;
  double peak = 0;
  for (int32_t node = 0; node < tree->count; node++) {
    const double pivots = kr_planned_pivots(tree, node);
    const double rows = pivots + kr_border_length(tree, node);
    const double block = (double)kr_contribution_entries(kr_border_length(tree, node));
    double of_children = 0;
    double for_panel = 0;
    for (int32_t child = tree->nodes[node].first_child; child >= 0;
         child = tree->nodes[child].next_sibling) {
      of_children += (double)kr_contribution_entries(kr_border_length(tree, child));
      for_panel += (double)kr_entries_in_tiles_under(kr_border_length(tree, child),
                                                     tree->border + tree->border_starts[child],
                                                     tree->first_pivot[node + 1]);
    }
    const double change = block + kr_front_entries(rows, pivots) - of_children;
    peak =
        kr_larger(peak, held + rows * pivots + kr_larger(0, kr_larger(block - for_panel, change)));
    held += change;
  }
  return peak;
}

static kr_status count_and_schedule(kr_arena *arena, kr_assembly_tree *tree) {
  const double front_overhead = 2000;
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_factor_counts *counts = &tree->counts;
  double *work = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, work, tree->count));
  for (int32_t node = 0; node < tree->count; node++) {
    const double pivots = kr_planned_pivots(tree, node);
    const double border = kr_border_length(tree, node);
    const double entries = kr_front_entries(pivots + border, pivots);
    const double multiply_adds = kr_front_work(pivots + border, pivots);
    counts->entries += entries;
    counts->multiply_adds += multiply_adds;
    counts->assembled_entries += border * border / 2;
    work[node] = front_overhead + kr_multifrontal_work(entries, multiply_adds, 1, 1);
  }
  counts->stack_entries = peak_entries(tree) - counts->entries;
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
