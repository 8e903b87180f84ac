#include "linalg/ordering/ordering.h"

#include "linalg/ordering/dissection.h"
#include "linalg/ordering/minimum_degree.h"

/* The other row of the row's 2 x 2 pivot, or itself. */
static int32_t partner_of(const kr_ordering *o, int32_t row) {
  return o->is_symmetric ? o->pivots.matching[row] : row;
}

/* Appends the pivot whose lower-numbered row this is, with its stronger diagonal entry first. */
static int32_t *append_pivot(const kr_equilibrated *matrix, const kr_ordering *o, int32_t row,
                             int32_t *end) {
  const int32_t partner = partner_of(o, row);
  if (partner > row) {
    const bool is_weak = kr_has_weak_diagonal(matrix, row);
    *end++ = is_weak ? partner : row;
    *end++ = is_weak ? row : partner;
  } else if (partner == row) {
    *end++ = row;
  }
  return end;
}

/* Sets `*is_built` unless a dense column would make A A^H full. */
static kr_status graph_of_square(kr_arena *arena, const kr_host_csr *a, kr_adjacency *out,
                                 bool *is_built) {
  const double max_growth = 50; /* in work over nnz(A) */
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_host_csr adjoint;
  kr_host_csr square;
  KR_TRY(kr_csr_adjoint(&scratch, a, &adjoint));
  *is_built = kr_spgemm_work(a, &adjoint) <= max_growth * kr_csr_nnz(&adjoint);
  KR_TRY(*is_built ? kr_spgemm(arena, a, &adjoint, &square) : KR_OK);
  return *is_built ? kr_adjacency_of(arena, &square, NULL, out) : KR_OK;
}

static kr_status graph_of_rows(kr_arena *arena, const kr_host_csr *a, const kr_ordering *o,
                               kr_adjacency *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  bool is_built = false;
  KR_TRY(o->allows_pivoting ? graph_of_square(arena, a, out, &is_built) : KR_OK);
  if (is_built) {
    return KR_OK;
  }
  int32_t *row_of_column = NULL;
  bool is_diagonal = true;
  KR_TRY(KR_ARENA_ALLOC(&scratch, row_of_column, a->rows));
  for (int32_t row = 0; row < a->rows; row++) {
    row_of_column[kr_pivot_column(o, row)] = row;
    is_diagonal &= kr_pivot_column(o, row) == row;
  }
  return kr_adjacency_of(arena, a, is_diagonal ? NULL : row_of_column, out);
}

/* Merging pays for its copy of the graph if it leaves at most this share of the vertices. */
static kr_status merge_indistinguishable(kr_arena *arena, int32_t rows, kr_pivot_graph *g) {
  const double max_left = 0.9;
  KR_SCOPED_ARENA(scratch, arena->budget);
  const kr_adjacency whole = g->graph;
  kr_groups alike;
  KR_TRY(kr_find_indistinguishable(&scratch, &whole, &alike));
  if (alike.count > max_left * whole.count) {
    return KR_OK;
  }
  for (int32_t row = 0; row < rows; row++) {
    g->vertex_of[row] = alike.group_of[g->vertex_of[row]];
  }
  return kr_merge_vertices(arena, &whole, alike, true, &g->graph);
}

kr_status kr_build_pivot_graph(kr_arena *arena, const kr_equilibrated *matrix, const kr_ordering *o,
                               kr_pivot_graph *out) {
  const int32_t n = matrix->a->rows;
  kr_adjacency of_rows;
  KR_TRY(graph_of_rows(arena, matrix->a, o, &of_rows));
  KR_TRY(KR_ARENA_ALLOC(arena, out->vertex_of, n));
  kr_groups pivots = {0, out->vertex_of};
  for (int32_t row = 0; row < n; row++) {
    const int32_t partner = partner_of(o, row);
    pivots.group_of[row] = partner < row ? pivots.group_of[partner] : pivots.count++;
  }
  out->graph = of_rows;
  out->edges_per_entry = fmax(1, of_rows.starts[n] / fmax(1, kr_csr_nnz(matrix->a)));
  KR_TRY(pivots.count < n ? kr_merge_vertices(arena, &of_rows, pivots, false, &out->graph) : KR_OK);
  KR_TRY(merge_indistinguishable(arena, n, out));

  int32_t *members = NULL;
  KR_TRY(kr_list_members(arena, n, (kr_groups){out->graph.count, out->vertex_of}, &out->starts,
                         &members));
  KR_TRY(KR_ARENA_ALLOC(arena, out->rows, n));
  int32_t *end = out->rows;
  for (int32_t k = 0; k < n; k++) {
    end = append_pivot(matrix, o, members[k], end);
  }
  kr_arena_drop(arena, members);
  return KR_OK;
}

static kr_status find_columns(kr_arena *arena, int32_t n, kr_ordering *o) {
  KR_TRY(KR_ARENA_ALLOC(arena, o->cols, n));
  for (int32_t k = 0; k < n; k++) {
    o->cols[k] = kr_pivot_column(o, o->rows[k]);
  }
  return KR_OK;
}

kr_status kr_order_naturally(kr_arena *arena, const kr_equilibrated *matrix, kr_ordering *o) {
  const kr_host_csr *a = matrix->a;
  const int32_t longest = kr_dense_degree(&(kr_adjacency){a->rows, a->row_ptr, a->col_idx, NULL});
  KR_TRY(KR_ARENA_ALLOC(arena, o->rows, a->rows));
  int32_t *end = o->rows;
  for (int takes_dense = 0; takes_dense < 2; takes_dense++) {
    o->dense = a->rows - (int32_t)(end - o->rows);
    for (int32_t row = 0; row < a->rows; row++) {
      const bool is_dense =
          kr_max(kr_row_length(a, row), kr_row_length(a, partner_of(o, row))) > longest;
      end = is_dense == takes_dense ? append_pivot(matrix, o, row, end) : end;
    }
  }
  return find_columns(arena, a->rows, o);
}

static kr_status count_exactly(kr_arena *arena, const kr_adjacency *g, const int32_t *order,
                               kr_ordering *o) {
  KR_TRY(kr_find_elimination_tree(arena, g, order, &o->tree));
  o->entries = o->tree.entries;
  o->work = o->tree.multiply_adds;
  return KR_OK;
}

/* The rest of the graph was ordered without its hubs. Ordering it again with them in view is slow,
   and pays only if their rows of the factor have filled in. */
static kr_status order_around_hubs(kr_arena *arena, const kr_adjacency *g, int32_t sparse,
                                   int32_t *order, kr_ordering *o) {
  const double least_fill = 2; /* entries for each edge */
  KR_SCOPED_ARENA(scratch, arena->budget);
  kr_elimination_tree first;
  KR_TRY(kr_find_elimination_tree(&scratch, g, order, &first));
  if (first.entries > least_fill * g->starts[g->count]) {
    KR_TRY(kr_reorder_around_hubs(arena->budget, g, sparse, order));
  }
  return count_exactly(arena, g, order, o);
}

/* `*dense` gets the number of vertices that were set aside, and come last. */
static kr_status order_by_amd(kr_arena *arena, const kr_pivot_graph *g, int32_t *order,
                              int32_t *dense, kr_ordering *o) {
  const int32_t count = g->graph.count;
  const int32_t n = g->starts[count];
  kr_amd_counts counts;
  KR_TRY(kr_order_by_amd(arena->budget, &g->graph, order, &counts));
  *dense = counts.dense;
  if (counts.dense > 0 && kr_dense_degree(&g->graph) < kr_usual_dense_degree(&g->graph)) {
    return order_around_hubs(arena, &g->graph, count - counts.dense, order, o);
  }
  const double width = count > 0 ? (double)n / count : 1;
  o->entries = counts.entries * width * width + n * (width - 1) / 2;
  const double within_vertices = count * (width * width - 1) * width / 6; /* all, if A is dense */
  o->work = counts.multiply_adds * width * width * width + within_vertices;
  return KR_OK;
}

kr_status kr_order_by_degree(kr_arena *arena, const kr_pivot_graph *g, kr_ordering *o) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  const int32_t count = g->graph.count;
  const int32_t n = g->starts[count];
  int32_t *order = NULL;
  int32_t dense = 0;
  o->edges_per_entry = g->edges_per_entry;
  KR_TRY(KR_ARENA_ALLOC(&scratch, order, count));
  KR_TRY(o->kind == KR_ORDER_IN_PARTS
             ? kr_order_large_mesh(arena->budget, &g->graph, order, &o->top_separator)
             : KR_OK);
  KR_TRY(o->top_separator > 0 ? count_exactly(arena, &g->graph, order, o)
                              : order_by_amd(arena, g, order, &dense, o));

  KR_TRY(KR_ARENA_ALLOC(arena, o->rows, n));
  for (int32_t at = 0, placed = 0; at < count; at++) {
    for (int32_t k = g->starts[order[at]]; k < g->starts[order[at] + 1]; k++) {
      o->rows[placed++] = g->rows[k];
      o->dense += at >= count - dense;
    }
  }
  return find_columns(arena, n, o);
}
