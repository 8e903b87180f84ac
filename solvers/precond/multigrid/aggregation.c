#include "solvers/precond/multigrid/coarsening.h"

/* With A scaled to a unit diagonal, a connection is strong if it is at least this fraction of the
   strongest at either end, and is not negligible. */
static const double relative_strength = 0.1;
static const double negligible = 1e-4;

/* |a_ij| / sqrt(a_ii a_jj), with A's pattern. A row that only fixes its unknown gets zeros. */
static kr_status weigh_connections(kr_arena *arena, const kr_host_level *fine, kr_host_csr *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  double *units = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, units, fine->a.rows));
  for (int32_t row = 0; row < fine->a.rows; row++) {
    const bool is_fixed =
        kr_is_fixed(fine->diagonal[row], kr_off_diagonal_sum(&fine->a, row), KR_FIXED_ROW_RATIO);
    units[row] = is_fixed ? 0 : 1 / sqrt(fine->diagonal[row]);
  }
  *out = fine->a;
  out->reals_per_entry = 1;
  KR_TRY(KR_ARENA_ALLOC(arena, out->values, kr_csr_nnz(out)));
  for (int32_t row = 0; row < out->rows; row++) {
    KR_FOR_ROW(k, out, row) {
      out->values[k] = units[row] * kr_magnitude_at(&fine->a, k) * units[out->col_idx[k]];
    }
  }
  return KR_OK;
}

/* Replaces the connections between unknowns with their sums between nodes. */
static kr_status condense(kr_arena *arena, const kr_host_level *fine, kr_host_csr *graph) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr nodes;
  kr_host_csr members;
  kr_host_csr to_nodes;
  KR_TRY(
      kr_csr_selection_matrix(&scratch, fine->a.rows, fine->nodes, 1, fine->node_of, NULL, &nodes));
  KR_TRY(kr_csr_adjoint(&scratch, &nodes, &members));
  KR_TRY(kr_spgemm(&scratch, graph, &nodes, &to_nodes));
  return kr_spgemm(arena, &members, &to_nodes, graph);
}

static kr_status find_strong(kr_budget *budget, const kr_host_csr *graph, bool *is_strong) {
  KR_SCOPED_ARENA(scratch, budget);
  double *thresholds = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, thresholds, graph->rows));
  for (int32_t node = 0; node < graph->rows; node++) {
    double strongest = 0;
    KR_FOR_ROW(k, graph, node) {
      strongest = kr_larger(strongest, graph->col_idx[k] == node ? 0 : graph->values[k]);
    }
    thresholds[node] = kr_larger(negligible, relative_strength * strongest);
  }
  for (int32_t node = 0; node < graph->rows; node++) {
    KR_FOR_ROW(k, graph, node) {
      const int32_t other = graph->col_idx[k];
      is_strong[k] = other != node && (graph->values[k] >= thresholds[node] ||
                                       graph->values[k] >= thresholds[other]);
    }
  }
  return KR_OK;
}

/* A node whose strong neighbours are all unassigned is the root of a new aggregate of them. */
static int32_t root_aggregates(const kr_host_csr *graph, const bool *is_strong, int32_t *rooted) {
  int32_t count = 0;
  for (int32_t node = 0; node < graph->rows; node++) {
    bool is_free = rooted[node] < 0;
    bool is_connected = false;
    for (int32_t k = graph->row_ptr[node]; is_free && k < graph->row_ptr[node + 1]; k++) {
      is_connected |= is_strong[k];
      is_free = !is_strong[k] || rooted[graph->col_idx[k]] < 0;
    }
    if (is_free && is_connected) {
      KR_FOR_ROW(k, graph, node) {
        rooted[is_strong[k] ? graph->col_idx[k] : node] = count;
      }
      rooted[node] = count++;
    }
  }
  return count;
}

/* The node's own aggregate, or else the one to which it has the strongest connection. */
static int32_t aggregate_for(const kr_host_csr *graph, const bool *is_strong, const int32_t *rooted,
                             int32_t node) {
  int32_t best = rooted[node];
  double strongest = 0;
  for (int32_t k = graph->row_ptr[node]; rooted[node] < 0 && k < graph->row_ptr[node + 1]; k++) {
    if (is_strong[k] && rooted[graph->col_idx[k]] >= 0 && graph->values[k] > strongest) {
      strongest = graph->values[k];
      best = rooted[graph->col_idx[k]];
    }
  }
  return best;
}

kr_status kr_aggregate(kr_arena *arena, const kr_host_level *fine, kr_aggregates *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr graph;
  bool *is_strong = NULL;
  int32_t *rooted = NULL;
  KR_TRY(weigh_connections(&scratch, fine, &graph));
  KR_TRY(fine->node_of ? condense(&scratch, fine, &graph) : KR_OK);
  KR_TRY(KR_ARENA_ALLOC(arena, is_strong, kr_csr_nnz(&graph)));
  KR_TRY(find_strong(arena->budget, &graph, is_strong));
  KR_TRY(kr_arena_indices(&scratch, graph.rows, &rooted));

  *out = (kr_aggregates){root_aggregates(&graph, is_strong, rooted),
                         .is_strong = fine->node_of ? NULL : is_strong};
  KR_TRY(KR_ARENA_ALLOC(arena, out->of_row, fine->a.rows));
  for (int32_t row = 0; row < fine->a.rows; row++) {
    out->of_row[row] =
        aggregate_for(&graph, is_strong, rooted, fine->node_of ? fine->node_of[row] : row);
  }
  return KR_OK;
}
