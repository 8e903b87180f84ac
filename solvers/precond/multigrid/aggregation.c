/* An aggregate forms around a root, from connections that are strong for both their ends. The other
   nodes then join the aggregate to which they are most strongly connected. So a node that conducts
   poorly follows one of its better neighbours, and never ties two of those together. */
#include "linalg/csr/row_blocks.h"
#include "solvers/precond/multigrid/coarsening.h"
#include "solvers/precond/multigrid/strength.h"

/* Of entry k in the node's row. */
static bool is_mutual(const kr_connections *c, int32_t node, int32_t k) {
  const int32_t other = c->graph.col_idx[k];
  return c->graph.values[k] >= kr_larger(c->thresholds[node], c->thresholds[other]) &&
         other != node;
}

/* A node is a root if it has such neighbours, and they are all unassigned. Returns the count. */
static int32_t root_aggregates(const kr_connections *c, int32_t *aggregate_of) {
  const kr_host_csr *graph = &c->graph;
  int32_t count = 0;
  for (int32_t node = 0; node < graph->rows; node++) {
    bool is_free = aggregate_of[node] < 0;
    bool is_connected = false;
    for (int32_t k = graph->row_ptr[node]; is_free && k < graph->row_ptr[node + 1]; k++) {
      const bool is_neighbour = is_mutual(c, node, k);
      is_connected |= is_neighbour;
      is_free = !is_neighbour || aggregate_of[graph->col_idx[k]] < 0;
    }
    if (is_free && is_connected) {
      KR_FOR_ROW(k, graph, node) {
        aggregate_of[is_mutual(c, node, k) ? graph->col_idx[k] : node] = count;
      }
      aggregate_of[node] = count++;
    }
  }
  return count;
}

typedef struct joining {
  const kr_connections *connections;
  int32_t *before, *after; /* each node's aggregate, or -1 */
} joining;

static void join_neighbours(void *arguments, int32_t first, int32_t end) {
  const joining *j = arguments;
  const kr_host_csr *graph = &j->connections->graph;
  for (int32_t node = first; node < end; node++) {
    double least = j->connections->thresholds[node];
    j->after[node] = j->before[node];
    for (int32_t k = graph->row_ptr[node]; j->before[node] < 0 && k < graph->row_ptr[node + 1];
         k++) {
      if (graph->values[k] >= least && j->before[graph->col_idx[k]] >= 0) {
        least = graph->values[k];
        j->after[node] = j->before[graph->col_idx[k]];
      }
    }
  }
}

/* Where the coefficient grows steadily, the nodes that are left would join in a long chain. Those
   that remain after a few rounds become aggregates by themselves. */
kr_status kr_aggregate(kr_arena *arena, const kr_host_level *fine, kr_aggregates *out) {
  const int rounds = 3;
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_connections c;
  joining j = {.connections = &c};
  KR_TRY(kr_find_connections(&scratch, fine, &c));
  const int32_t nodes = c.graph.rows;
  KR_TRY(kr_arena_indices(&scratch, nodes, &j.before));
  KR_TRY(KR_ARENA_ALLOC(&scratch, j.after, nodes));
  out->count = root_aggregates(&c, j.before);
  for (int round = 0; round < rounds; round++) {
    kr_for_row_blocks(arena->budget, nodes, nodes, join_neighbours, &j);
    j = (joining){&c, j.after, j.before};
  }
  for (int32_t node = 0; node < nodes; node++) {
    if (j.before[node] < 0 && isfinite(c.thresholds[node])) {
      j.before[node] = out->count++;
    }
  }

  KR_TRY(KR_ARENA_ALLOC(arena, out->of_row, fine->a.rows));
  for (int32_t row = 0; row < fine->a.rows; row++) {
    out->of_row[row] = j.before[fine->node_of ? fine->node_of[row] : row];
  }
  return KR_OK;
}
