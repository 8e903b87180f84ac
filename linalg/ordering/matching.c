/* Maximum-product matching (MC64) by shortest augmenting paths: Duff and Koster, SIAM J. Matrix
   Anal. Appl. 22 (2001). Entry (i, j) costs c_ij = -log2|a_ij|. The duals satisfy u_i + v_j <=
   c_ij, with equality for matched entries, so 2^u and 2^v are the scaling.

   The costs are rounded to integers. That makes many of them equal, so the searches end sooner, and
   a factor of 2 in a pivot matters little. */
#include "linalg/ordering/heap.h"
#include "linalg/ordering/scaling.h"

typedef struct column {
  double v, distance;
  int32_t row;    /* the matched row, or -1 */
  int32_t from;   /* the previous row on the shortest path to this column */
  int32_t search; /* 1 + the start row of the last search that reached this column */
  bool is_dead;   /* no path through this column ends at a free column */
} column;

typedef struct matcher {
  const kr_host_csr *a;
  double *costs, *u;
  int32_t *matching;
  column *columns;
  int64_t scanned;

  /* The state of one search: */
  kr_heap heap;
  int32_t *settled, settled_count;
  int32_t end; /* the nearest free column, or -1 */
  double shortest;
} matcher;

static double slack(const matcher *m, int32_t row, int32_t k) {
  return m->costs[k] - m->u[row] - m->columns[m->a->col_idx[k]].v;
}

static void join(matcher *m, int32_t row, int32_t col) {
  m->matching[row] = col;
  m->columns[col].row = row;
}

/* The initial matching: rows take a cheapest entry in a free column, the diagonal first. */
static void start_greedily(matcher *m, double *const scales[2]) {
  const kr_host_csr *a = m->a;
  for (int32_t row = 0; row < a->rows; row++) {
    m->u[row] = DBL_MAX;
    KR_FOR_ROW(k, a, row) {
      const double size = scales[0][row] * kr_magnitude_at(a, k) * scales[1][a->col_idx[k]];
      m->costs[k] = -logb(M_SQRT2 * size); /* -log2(size), rounded to the nearest */
      m->u[row] = m->costs[k] < m->u[row] ? m->costs[k] : m->u[row];
    }
    m->u[row] = m->u[row] < DBL_MAX ? m->u[row] : 0;
    m->matching[row] = m->columns[row].row = -1;
  }
  for (int pass = 0; pass < 2; pass++) {
    for (int32_t row = 0; row < a->rows; row++) {
      KR_FOR_ROW(k, a, row) {
        const int32_t col = a->col_idx[k];
        if (m->matching[row] < 0 && (pass == 1 || col == row) && m->columns[col].row < 0 &&
            slack(m, row, k) <= 0) {
          join(m, row, col);
        }
      }
    }
  }
}

static void scan_row(matcher *m, int32_t search, int32_t row, double distance) {
  m->scanned += kr_row_length(m->a, row);
  KR_FOR_ROW(k, m->a, row) {
    const int32_t col = m->a->col_idx[k];
    column *c = &m->columns[col];
    const double through = distance + kr_larger(0, slack(m, row, k));
    if (c->is_dead || through >= m->shortest || (c->search == search && through >= c->distance)) {
      continue;
    }
    c->search = search;
    c->distance = through;
    c->from = row;
    if (c->row < 0) {
      m->end = col;
      m->shortest = through;
    } else {
      kr_heap_push(&m->heap, through, col);
    }
  }
}

/* Dijkstra's search from a free row. */
static void find_path(matcher *m, int32_t start) {
  m->heap.count = m->settled_count = 0;
  m->end = -1;
  m->shortest = INFINITY;
  scan_row(m, start + 1, start, 0);
  while (m->heap.count > 0 && m->heap.items[0].key < m->shortest) {
    const kr_heap_item nearest = kr_heap_pop(&m->heap);
    if (nearest.key == m->columns[nearest.index].distance) {
      m->settled[m->settled_count++] = nearest.index;
      scan_row(m, start + 1, m->columns[nearest.index].row, nearest.key);
    }
  }
}

static bool augment(matcher *m, int32_t start) {
  find_path(m, start);
  for (int32_t k = 0; k < m->settled_count; k++) {
    column *c = &m->columns[m->settled[k]];
    const double gain = m->end < 0 ? 0 : m->shortest - c->distance;
    c->is_dead = m->end < 0;
    c->v -= gain;
    m->u[c->row] += gain;
  }
  m->u[start] += m->end < 0 ? 0 : m->shortest;
  for (int32_t col = m->end; col >= 0;) {
    const int32_t row = m->columns[col].from;
    const int32_t released = m->matching[row];
    join(m, row, col);
    col = released;
  }
  return m->end >= 0;
}

static void match_leftovers(matcher *m) {
  for (int32_t row = 0; row < m->a->rows; row++) {
    if (m->matching[row] < 0 && m->columns[row].row < 0) {
      join(m, row, row);
    }
  }
  for (int32_t row = 0, col = 0; row < m->a->rows; row++) {
    for (; m->matching[row] < 0; col++) {
      if (m->columns[col].row < 0) {
        join(m, row, col);
      }
    }
  }
}

/* Applies the duals to the scales, unless one exceeds `widest`: along a chain of entries the duals
   can grow without bound, and such a scaling only does harm. */
static void apply_duals(const matcher *m, double *const scales[2]) {
  const double widest = 26; /* 2^26 is about 1e8 */
  for (int32_t k = 0; k < m->a->rows; k++) {
    if (fabs(m->u[k]) > widest || fabs(m->columns[k].v) > widest) {
      return;
    }
  }
  const double exponent = scales[0] == scales[1] ? 0.5 : 1;
  for (int32_t k = 0; k < m->a->rows; k++) {
    scales[0][k] *= exp2(exponent * m->u[k]);
    scales[1][k] *= exp2(exponent * m->columns[k].v);
  }
}

kr_status kr_max_product_matching(kr_budget *budget, const kr_host_csr *a, double *const scales[2],
                                  int32_t *matching) {
  /* Searches through dense rows could take quadratic time. Pivoting handles unmatched rows. */
  const int64_t most_scanned = 50 * (int64_t)kr_csr_nnz(a) + 1000000;
  KR_SCOPED_ARENA(scratch, budget);
  matcher m = {a, .matching = matching};
  KR_TRY(KR_ARENA_ALLOC(&scratch, m.costs, kr_csr_nnz(a)));
  KR_TRY(KR_ARENA_ALLOC(&scratch, m.heap.items, kr_csr_nnz(a)));
  KR_TRY(KR_ARENA_ALLOC(&scratch, m.u, a->rows));
  KR_TRY(KR_ARENA_ALLOC(&scratch, m.columns, a->rows));
  KR_TRY(KR_ARENA_ALLOC(&scratch, m.settled, a->rows));

  start_greedily(&m, scales);
  bool is_perfect = true;
  for (int32_t row = 0; row < a->rows; row++) {
    KR_TRY(matching[row] < 0 ? kr_check_interrupt(budget) : KR_OK);
    is_perfect &= matching[row] >= 0 || (m.scanned < most_scanned && augment(&m, row));
  }
  if (is_perfect) {
    apply_duals(&m, scales);
  }
  match_leftovers(&m);
  return KR_OK;
}
