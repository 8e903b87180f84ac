#include "solvers/precond/multigrid/strength.h"

#include "kernels/ops/row_sizes.h"
#include "linalg/csr/row_blocks.h"

typedef struct weighing {
  const kr_host_level *level;
  const kr_host_csr *a; /* the level's matrix, or twice its Hermitian part */
  double *units;        /* 1 / sqrt(a_ii), or 0 in a fixed row */
  kr_connections *out;
} weighing;

static void find_units(void *arguments, int32_t first, int32_t end) {
  const weighing *w = arguments;
  const double *diagonal = w->level->diagonal;
  for (int32_t row = first; row < end; row++) {
    const bool is_fixed =
        kr_is_fixed(diagonal[row], kr_off_diagonal_sum(&w->level->a, row), KR_FIXED_ROW_RATIO);
    w->units[row] = is_fixed ? 0 : 1 / sqrt(diagonal[row]);
  }
}

static void weigh_entries(void *arguments, int32_t first, int32_t end) {
  const weighing *w = arguments;
  const kr_host_csr a = *w->a;
  const bool is_scalar = kr_is_scalar_level(w->level);
  double *strengths = w->out->graph.values;
  for (int32_t row = first; row < end; row++) {
    KR_FOR_ROW(k, &a, row) {
      const double unit = a.col_idx[k] != row ? w->units[row] * w->units[a.col_idx[k]] : 0;
      strengths[k] = !is_scalar ? unit * kr_magnitude_at(&a, k)
                     : unit > 0 ? kr_larger(0, -creal(kr_weighted_entry(w->level, &a, row, k)))
                                : 0;
    }
  }
}

/* Replaces the connections between unknowns with their sums between nodes. */
static kr_status condense(kr_arena *arena, const kr_host_level *level, kr_host_csr *graph) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const kr_host_csr of_rows = *graph;
  kr_host_csr nodes;
  kr_host_csr members;
  kr_host_csr from_nodes;
  KR_TRY(kr_csr_selection_matrix(&scratch, of_rows.rows, level->nodes, 1, level->node_of, NULL,
                                 &nodes));
  KR_TRY(kr_csr_adjoint(&scratch, &nodes, &members));
  KR_TRY(kr_spgemm(&scratch, &members, &of_rows, &from_nodes));
  kr_arena_drop(arena, of_rows.values);
  return kr_spgemm(arena, &from_nodes, &nodes, graph);
}

/* The smoother alone deals with a node whose connections are all negligible beside its diagonal. */
static void find_thresholds(void *arguments, int32_t first, int32_t end) {
  const double negligible = 1e-4;
  const double share_in_system = 0.1;
  const weighing *w = arguments;
  const kr_host_level *level = w->level;
  const kr_host_csr graph = w->out->graph;
  const bool is_scalar = kr_is_scalar_level(level);
  for (int32_t node = first; node < end; node++) {
    const double size = is_scalar ? kr_magnitude(level->near_null.values[node]) : 0;
    const double diagonal = is_scalar ? size * level->diagonal[node] * size : 1;
    double strongest = 0;
    KR_FOR_ROW(k, &graph, node) {
      strongest = kr_larger(strongest, graph.col_idx[k] == node ? 0 : graph.values[k]);
    }
    w->out->thresholds[node] = strongest > negligible * diagonal
                                   ? (is_scalar ? kr_strong_share : share_in_system) * strongest
                                   : INFINITY;
  }
}

kr_status kr_find_connections(kr_arena *arena, const kr_host_level *level, kr_connections *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr a = level->a;
  weighing w = {level, &a, .out = out};
  KR_TRY(kr_is_hermitian_level(level)
             ? KR_OK
             : kr_csr_add(arena, &level->a, 1, &level->adjoint, (int64_t[]){0, 0}, &a));
  out->graph = a;
  out->graph.reals_per_entry = 1;
  KR_TRY(KR_ARENA_ALLOC(&scratch, w.units, a.rows));
  KR_TRY(KR_ARENA_ALLOC(arena, out->graph.values, kr_csr_nnz(&a)));
  kr_for_row_blocks(arena->budget, a.rows, kr_csr_nnz(&a), find_units, &w);
  kr_for_row_blocks(arena->budget, a.rows, kr_csr_nnz(&a), weigh_entries, &w);

  KR_TRY(level->node_of ? condense(arena, level, &out->graph) : KR_OK);
  KR_TRY(KR_ARENA_ALLOC(arena, out->thresholds, out->graph.rows));
  kr_for_row_blocks(arena->budget, out->graph.rows, kr_csr_nnz(&out->graph), find_thresholds, &w);
  return KR_OK;
}
