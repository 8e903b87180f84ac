#include "solvers/precond/multigrid/coarsening.h"

/* With A scaled to a unit diagonal, a connection is strong if it is at least this fraction of the
   strongest at either end, and is not negligible. */
static const double relative_strength = 0.1;
static const double negligible = 1e-4;

/* |a_ij| / sqrt(a_ii a_jj), with A's pattern. A row that only fixes its unknown gets zeros. */
static kr_status weigh_connections(kr_arena *arena, const kr_host_level *s, kr_host_csr *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  double *units = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, units, s->a.rows));
  for (int32_t row = 0; row < s->a.rows; row++) {
    const bool is_fixed = kr_off_diagonal_sum(&s->a, row) <= KR_FIXED_ROW_RATIO * s->diagonal[row];
    units[row] = is_fixed ? 0 : 1 / sqrt(s->diagonal[row]);
  }
  *out = s->a;
  out->reals_per_entry = 1;
  KR_TRY(KR_ARENA_ALLOC(arena, out->values, kr_csr_nnz(out)));
  for (int32_t row = 0; row < out->rows; row++) {
    KR_FOR_ROW(k, out, row) {
      out->values[k] = units[row] * kr_size_at(&s->a, k) * units[out->col_idx[k]];
    }
  }
  return KR_OK;
}

/* Replaces the connections between unknowns with their sums between nodes. */
static kr_status condense(kr_arena *arena, const kr_host_level *s, kr_host_csr *connections) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr nodes;
  kr_host_csr members;
  kr_host_csr to_nodes;
  KR_TRY(kr_csr_selection_matrix(&scratch, s->a.rows, s->nodes, 1, s->node_of, NULL, &nodes));
  KR_TRY(kr_csr_adjoint(&scratch, &nodes, &members));
  KR_TRY(kr_spgemm(&scratch, connections, &nodes, &to_nodes));
  return kr_spgemm(arena, &members, &to_nodes, connections);
}

static kr_status find_strong(kr_budget *budget, const kr_host_csr *connections, bool *is_strong) {
  KR_SCOPED_ARENA(scratch, budget);
  double *bars = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, bars, connections->rows));
  for (int32_t node = 0; node < connections->rows; node++) {
    double strongest = 0;
    KR_FOR_ROW(k, connections, node) {
      strongest =
          kr_larger(strongest, connections->col_idx[k] == node ? 0 : connections->values[k]);
    }
    bars[node] = kr_larger(negligible, relative_strength * strongest);
  }
  for (int32_t node = 0; node < connections->rows; node++) {
    KR_FOR_ROW(k, connections, node) {
      const int32_t other = connections->col_idx[k];
      is_strong[k] = other != node && (connections->values[k] >= bars[node] ||
                                       connections->values[k] >= bars[other]);
    }
  }
  return KR_OK;
}

/* A node whose strong neighbours are all unassigned is the root of a new aggregate of them. */
static int32_t found_aggregates(const kr_host_csr *connections, const bool *is_strong,
                                int32_t *founded) {
  int32_t count = 0;
  for (int32_t node = 0; node < connections->rows; node++) {
    bool is_free = founded[node] < 0;
    bool has_links = false;
    for (int32_t k = connections->row_ptr[node]; is_free && k < connections->row_ptr[node + 1];
         k++) {
      has_links |= is_strong[k];
      is_free = !is_strong[k] || founded[connections->col_idx[k]] < 0;
    }
    if (is_free && has_links) {
      KR_FOR_ROW(k, connections, node) {
        founded[is_strong[k] ? connections->col_idx[k] : node] = count;
      }
      founded[node] = count++;
    }
  }
  return count;
}

/* The node's own aggregate, or else the one to which it has the strongest connection. */
static int32_t aggregate_for(const kr_host_csr *connections, const bool *is_strong,
                             const int32_t *founded, int32_t node) {
  int32_t best = founded[node];
  double strongest = 0;
  for (int32_t k = connections->row_ptr[node];
       founded[node] < 0 && k < connections->row_ptr[node + 1]; k++) {
    if (is_strong[k] && founded[connections->col_idx[k]] >= 0 &&
        connections->values[k] > strongest) {
      strongest = connections->values[k];
      best = founded[connections->col_idx[k]];
    }
  }
  return best;
}

kr_status kr_aggregate(kr_arena *arena, const kr_host_level *fine, kr_aggregates *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr connections;
  bool *is_strong = NULL;
  int32_t *founded = NULL;
  KR_TRY(weigh_connections(&scratch, fine, &connections));
  KR_TRY(fine->node_of ? condense(&scratch, fine, &connections) : KR_OK);
  KR_TRY(KR_ARENA_ALLOC(arena, is_strong, kr_csr_nnz(&connections)));
  KR_TRY(find_strong(arena->budget, &connections, is_strong));
  KR_TRY(kr_arena_indices(&scratch, connections.rows, &founded));

  *out = (kr_aggregates){found_aggregates(&connections, is_strong, founded),
                         .is_strong = fine->node_of ? NULL : is_strong};
  KR_TRY(KR_ARENA_ALLOC(arena, out->of_row, fine->a.rows));
  for (int32_t row = 0; row < fine->a.rows; row++) {
    out->of_row[row] =
        aggregate_for(&connections, is_strong, founded, fine->node_of ? fine->node_of[row] : row);
  }
  return KR_OK;
}
