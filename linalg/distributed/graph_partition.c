/* No rank holds the whole graph. Cells grow around random seeds, a layer at a time; the first rank
   divides the much smaller graph of the cells, and the rows follow their cells. */
#include "linalg/distributed/graph_partition.h"

#include "linalg/distributed/row_exchange.h"
#include "linalg/ordering/scotch.h"

enum { NO_CELL = -1 };

typedef struct growth {
  const kr_par_csr *a;
  int32_t block;
  int64_t *cells; /* for each column: the global row of its cell's seed */
  int64_t *next;  /* for each block */
} growth;

/* The commonest among its neighbours, if one has a majority: Boyer and Moore's vote. */
static int64_t cell_to_join(const growth *g, int32_t first, bool *is_coupled) {
  const kr_device_csr *a = &g->a->local;
  int64_t cell = NO_CELL;
  int64_t lead = 0;
  for (int32_t k = a->row_ptr[first]; k < a->row_ptr[first + g->block]; k++) {
    const int64_t other = g->cells[a->col_idx[k]];
    *is_coupled |= a->col_idx[k] < first || a->col_idx[k] >= first + g->block;
    cell = lead == 0 && other != NO_CELL ? other : cell;
    lead += other == NO_CELL ? 0 : other == cell ? 1 : -1;
  }
  return cell;
}

/* A block that has no cell yet joins one, or by this chance starts its own. */
static bool grow_once(const growth *g, int round, double chance) {
  const int32_t rows = g->a->local.rows;
  bool has_free_blocks = false;
  for (int32_t first = 0; first < rows; first += g->block) {
    const int64_t global = kr_global_column(&g->a->map, first);
    bool is_coupled = false;
    int64_t cell =
        g->cells[first] != NO_CELL ? g->cells[first] : cell_to_join(g, first, &is_coupled);
    if (cell == NO_CELL && is_coupled && (1 + kr_random_at((uint64_t)round, global)) / 2 < chance) {
      cell = global;
    }
    has_free_blocks |= cell == NO_CELL && is_coupled;
    g->next[first / g->block] = cell;
  }
  for (int32_t row = 0; row < rows; row++) {
    g->cells[row] = g->next[row / g->block];
  }
  return has_free_blocks;
}

/* Gaps and small components get seeds of their own later. Rows with no neighbour get no cell. */
static kr_status grow_cells(kr_arena *arena, growth *g) {
  const int most_rounds = 64;
  const int between_seedings = 8;
  const kr_columns_map *map = &g->a->map;
  const double cells = fmax(20000, 100.0 * map->ranks);
  const double chance = fmin(0.25, cells * g->block / (double)map->starts[map->ranks]);
  KR_TRY(KR_ARENA_ALLOC(arena, g->cells, g->a->local.cols));
  KR_TRY(KR_ARENA_ALLOC(arena, g->next, g->a->local.rows / g->block));
  for (int32_t k = 0; k < g->a->local.cols; k++) {
    g->cells[k] = NO_CELL;
  }
  bool goes_on = true;
  for (int round = 0; goes_on && round < most_rounds; round++) {
    goes_on = grow_once(g, round, round % between_seedings == 0 ? chance : 0);
    KR_TRY(kr_fetch_ghost_items(arena->budget, map, sizeof *g->cells, g->cells));
    KR_TRY(kr_allreduce_or(arena->budget->context, &goes_on));
  }
  return KR_OK;
}

/* The matrix with a one for each row, in the column of its cell. */
static kr_status make_membership(kr_arena *arena, const growth *g, kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  const int32_t rows = g->a->local.rows;
  kr_triples ones = {0};
  kr_selection seeds = {0};
  int32_t *picks = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, ones.items, rows));
  KR_TRY(KR_ARENA_ALLOC(&scratch, picks, rows));
  for (int32_t row = 0; row < rows; row++) {
    ones.items[ones.count] = (kr_triple){row, g->cells[row], {1, 0}};
    ones.count += g->cells[row] != NO_CELL;
    picks[seeds.count] = row;
    seeds.count += g->cells[row] == kr_global_column(&g->a->map, row);
  }
  seeds.picks = picks;

  kr_host_csr empty;
  KR_TRY(kr_csr_create(&scratch, rows, rows, 1, 0, &empty));
  KR_TRY(kr_par_csr_of_block(&scratch, (kr_device_csr[]){kr_csr_view(&empty)}, out));
  KR_TRY(kr_add_triples(&scratch, (kr_par_csr[]){*out}, ones, out));
  return kr_par_select(arena, (kr_par_csr[]){*out}, (kr_selection){.count = rows}, seeds, out);
}

/* Entry (i, j) counts those of A between two cells, in either direction. */
static kr_status count_links(kr_arena *arena, const kr_par_csr *a, const kr_par_csr *membership,
                             kr_par_csr *out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  kr_par_csr pattern = *a;
  kr_par_csr members;
  kr_par_csr links;
  kr_par_csr turned;
  pattern.local.reals_per_entry = 1;
  KR_TRY(KR_ARENA_ALLOC(&scratch, pattern.local.values, a->local.nonzeros));
  for (int32_t k = 0; k < a->local.nonzeros; k++) {
    pattern.local.values[k] = 1;
  }
  KR_TRY(kr_par_spgemm(&scratch, &pattern, membership, &links));
  KR_TRY(kr_par_adjoint(&scratch, membership, &members));
  KR_TRY(kr_par_spgemm(&scratch, &members, &links, &links));
  KR_TRY(kr_par_adjoint(&scratch, &links, &turned));
  return kr_par_add(arena, &links, (kr_complex){1, 0}, &turned, out);
}

/* A cell weighs as much as its entries. The weights are scaled so that their sums fit. */
static kr_status divide_cells(kr_arena *arena, const kr_par_csr *links, int32_t *parts) {
  const kr_device_csr *q = &links->local;
  double total = 0;
  for (int32_t k = 0; k < q->nonzeros; k++) {
    total += q->values[k];
  }
  const double unit = fmin(1, 0x1p28 / total);
  kr_adjacency g = {.count = q->rows};
  int32_t *strengths = NULL;
  KR_TRY(KR_ARENA_ALLOC(arena, g.starts, q->rows + 1L));
  KR_TRY(KR_ARENA_ALLOC(arena, g.weights, q->rows));
  KR_TRY(KR_ARENA_ALLOC(arena, g.neighbours, q->nonzeros));
  KR_TRY(KR_ARENA_ALLOC(arena, strengths, q->nonzeros));
  for (int32_t cell = 0, edges = 0; cell < q->rows; g.starts[++cell] = edges) {
    double weight = 0;
    KR_FOR_ROW(k, q, cell) {
      weight += q->values[k];
      strengths[edges] = (int32_t)ceil(unit * q->values[k]);
      g.neighbours[edges] = (int32_t)kr_global_column(&links->map, q->col_idx[k]);
      edges += g.neighbours[edges] != cell;
    }
    g.weights[cell] = (int32_t)fmax(1, unit * weight);
  }
  return kr_partition_graph(arena, &g, strengths, links->map.ranks, parts);
}

kr_status kr_partition_rows(kr_arena *arena, const kr_par_csr *a, int32_t block, int32_t **out) {
  KR_SCOPED_ARENA_LIKE(scratch, arena);
  growth g = {a, .block = block};
  kr_par_csr membership;
  kr_par_csr links;
  KR_TRY(grow_cells(&scratch, &g));
  KR_TRY(make_membership(&scratch, &g, &membership));
  KR_TRY(count_links(&scratch, a, &membership, &links));

  kr_columns_map all = links.map;
  const int64_t cells = all.starts[all.ranks];
  int32_t *parts = NULL;
  KR_TRY(kr_gather_on_first_rank(&scratch, &all));
  KR_TRY(kr_par_fetch_rows(&scratch, (kr_par_csr[]){links}, &all, &links));
  KR_TRY(KR_ARENA_ALLOC(&scratch, parts, cells));
  KR_TRY(all.rank == 0 && cells > 0 ? divide_cells(&scratch, &links, parts) : KR_OK);
  KR_TRY(kr_bcast(arena->budget->context, 0, parts, (size_t)cells * sizeof *parts));

  const kr_device_csr *t = &membership.local;
  KR_TRY(KR_ARENA_ALLOC(arena, *out, a->local.cols));
  for (int32_t row = 0; row < t->rows; row++) {
    const bool has_cell = t->row_ptr[row + 1] > t->row_ptr[row];
    (*out)[row] =
        has_cell ? parts[kr_global_column(&membership.map, t->col_idx[t->row_ptr[row]])] : all.rank;
  }
  return kr_fetch_ghost_items(arena->budget, &a->map, sizeof **out, *out);
}
