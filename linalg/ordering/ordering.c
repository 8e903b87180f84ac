/* 2 x 2 pivots come from the cycles of the matching, and each is one vertex in the ordering: Duff
   and Pralet, SIAM J. Matrix Anal. Appl. 27 (2005). */
#include "linalg/ordering/ordering.h"

#include <suitesparse/amd.h>

/* After equilibration, a diagonal entry under this is a poor pivot. */
static const double weak = 1e-2;

static bool is_weak(const kr_equilibrated *matrix, int32_t row) {
  return matrix->scales[0][row] * cabs(kr_diagonal_at(matrix->a, row)) * matrix->scales[1][row] <
         weak;
}

/* Splits each cycle of the permutation `next` into pairs, and keeps the coupled pairs that have a
   weak diagonal entry. An odd cycle leaves one row single, if possible one that is not weak. */
static void pair_up(const kr_equilibrated *matrix, int32_t *next, int32_t *matching) {
  for (int32_t first = 0; first < matrix->a->rows; first++) {
    int32_t row = first;
    bool is_odd = true;
    for (int32_t k = next[first]; k >= 0 && k != first; k = next[k]) {
      is_odd = !is_odd;
      row = is_weak(matrix, k) ? row : k;
    }
    for (bool is_alone = is_odd; next[row] >= 0; is_alone = false) {
      const int32_t other = is_alone ? row : next[row];
      const int32_t after = next[other];
      if (other != row && (is_weak(matrix, row) || is_weak(matrix, other)) &&
          kr_entry_at(matrix->a, row, other) != 0) {
        matching[row] = other;
        matching[other] = row;
      }
      next[row] = next[other] = -1;
      row = after;
    }
  }
}

kr_status kr_choose_pivots(kr_budget *budget, const kr_equilibrated *matrix, bool is_symmetric,
                           int32_t *matching) {
  KR_SCOPED_ARENA(scratch, budget);
  bool needs_matching = false;
  for (int32_t row = 0; row < matrix->a->rows; row++) {
    matching[row] = row;
    needs_matching = needs_matching || is_weak(matrix, row);
  }
  if (!needs_matching) {
    return KR_OK;
  }
  int32_t *matched = matching;
  KR_TRY(is_symmetric ? KR_ARENA_ALLOC(&scratch, matched, matrix->a->rows) : KR_OK);
  KR_TRY(kr_max_product_matching(budget, matrix->a, matrix->scales, matched));
  if (is_symmetric) {
    pair_up(matrix, matched, matching);
  }
  return KR_OK;
}

/* The compressed graph, with one vertex for each 1 x 1 or 2 x 2 pivot. */
typedef struct graph {
  int32_t count;
  int32_t *first_rows; /* by vertex: its row, or the first of its two rows */
  int32_t *of_column;  /* by column: its vertex */
  int32_t *order;
  int32_t dense;
} graph;

static void find_vertices(const kr_equilibrated *matrix, const kr_ordering *o, graph *g) {
  for (int32_t row = 0; row < matrix->a->rows; row++) {
    const int32_t partner = o->matching[row];
    if (!o->is_symmetric || partner >= row) {
      g->of_column[partner] = g->count;
      if (o->is_symmetric) {
        g->of_column[row] = g->count;
      }
      g->first_rows[g->count++] =
          o->is_symmetric && partner != row && is_weak(matrix, row) ? partner : row;
    }
  }
}

static int32_t second_row_of(const kr_ordering *o, int32_t first_row) {
  return o->is_symmetric && o->matching[first_row] != first_row ? o->matching[first_row] : -1;
}

/* The rows that AMD would call dense go last. */
static void order_naturally(const kr_host_csr *a, const kr_ordering *o, graph *g) {
  const double longest = fmax(16, AMD_DEFAULT_DENSE * sqrt(a->rows));
  for (int32_t pass = 0, placed = 0; pass < 2; pass++) {
    for (int32_t vertex = 0; vertex < g->count; vertex++) {
      const int32_t row = g->first_rows[vertex];
      const int32_t other = second_row_of(o, row);
      const bool is_dense =
          kr_row_length(a, row) > longest || (other >= 0 && kr_row_length(a, other) > longest);
      if (is_dense == pass) {
        g->order[placed++] = vertex;
        g->dense += is_dense;
      }
    }
  }
}

static kr_status order_by_amd(kr_budget *budget, const kr_host_csr *a, kr_ordering *o, graph *g) {
  KR_SCOPED_ARENA(scratch, budget);
  int32_t *starts = NULL;
  int32_t *edges = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, starts, g->count + 1));
  KR_TRY(KR_ARENA_ALLOC(&scratch, edges, kr_csr_nnz(a)));
  const double amd_integers = 3.4 * kr_csr_nnz(a) + 12.0 * g->count; /* AMD's own workspace */
  KR_TRY(kr_arena_charge(&scratch, sizeof(int) * amd_integers));
  for (int32_t vertex = 0, count = 0; vertex < g->count; vertex++) {
    const int32_t rows[] = {g->first_rows[vertex], second_row_of(o, g->first_rows[vertex])};
    for (int i = 0; i < 2 && rows[i] >= 0; i++) {
      KR_FOR_ROW(k, a, rows[i]) {
        edges[count++] = g->of_column[a->col_idx[k]];
      }
    }
    starts[vertex + 1] = count;
  }

  double info[AMD_INFO];
  if (amd_order(g->count, starts, edges, g->order, NULL, info) < AMD_OK) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "out of memory on the host, for the ordering");
  }
  const double width = g->count > 0 ? (double)a->rows / g->count : 1;
  g->dense = (int32_t)fmax(0, info[AMD_NDENSE]);
  o->entries = fmax(0, info[AMD_LNZ]) * width * width;
  o->work = fmax(0, info[AMD_NMULTSUBS_LDL]) * width * width * width;
  return KR_OK;
}

/* Orders the graph of A A^H, in which rows are adjacent if they share a column. */
static kr_status order_by_square(kr_budget *budget, const kr_host_csr *a, kr_ordering *o,
                                 graph *g) {
  const double most_growth = 50; /* in work over nnz(A); a dense column would make A A^H full */
  KR_SCOPED_ARENA(scratch, budget);
  kr_host_csr adjoint;
  kr_host_csr square;
  KR_TRY(kr_csr_adjoint(&scratch, a, &adjoint));
  if (kr_spgemm_work(a, &adjoint) > most_growth * kr_csr_nnz(&adjoint)) {
    return order_by_amd(budget, a, o, g);
  }
  KR_TRY(kr_spgemm(&scratch, a, &adjoint, &square));
  for (int32_t row = 0; row < a->rows; row++) {
    g->of_column[row] = row;
  }
  return order_by_amd(budget, &square, o, g);
}

kr_status kr_order_pivots(kr_arena *arena, const kr_equilibrated *matrix, kr_ordering *o) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  graph g = {0};
  KR_TRY(KR_ARENA_ALLOC(&scratch, g.first_rows, matrix->a->rows));
  KR_TRY(KR_ARENA_ALLOC(&scratch, g.of_column, matrix->a->rows));
  KR_TRY(KR_ARENA_ALLOC(&scratch, g.order, matrix->a->rows));
  find_vertices(matrix, o, &g);
  if (o->is_natural) {
    order_naturally(matrix->a, o, &g);
  } else {
    KR_TRY(o->allows_pivoting ? order_by_square(arena->budget, matrix->a, o, &g)
                              : order_by_amd(arena->budget, matrix->a, o, &g));
  }

  KR_TRY(KR_ARENA_ALLOC(arena, o->rows, matrix->a->rows));
  KR_TRY(KR_ARENA_ALLOC(arena, o->cols, matrix->a->rows));
  for (int32_t k = 0, placed = 0; k < g.count; k++) {
    const int32_t rows[] = {g.first_rows[g.order[k]], second_row_of(o, g.first_rows[g.order[k]])};
    for (int i = 0; i < 2 && rows[i] >= 0; i++) {
      o->rows[placed] = rows[i];
      o->cols[placed++] = o->is_symmetric ? rows[i] : o->matching[rows[i]];
      o->dense += k >= g.count - g.dense;
    }
  }
  return KR_OK;
}
