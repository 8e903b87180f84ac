#include "solvers/precond/multigrid/coarsening.h"

/* With A scaled to a unit diagonal, a link is strong if it is at least this part of the strongest
   at either end, and more than negligible. */
static const double relative_strength = 0.1;
static const double negligible = 1e-4;

/* |a_ij| / sqrt(a_ii a_jj), with A's pattern. A row that only fixes its unknown has none. */
static kr_status weigh_links(kr_arena *arena, const kr_stratum *s, kr_rows *out) {
  KR_SCRATCH(scratch, arena->budget);
  double *units = NULL;
  KR_TRY(KR_TAKE(&scratch, units, s->a.rows));
  for (int32_t row = 0; row < s->a.rows; row++) {
    const bool is_fixed = kr_off_diagonal_sum(&s->a, row) <= KR_FIXED_ROW_RATIO * s->diagonal[row];
    units[row] = is_fixed ? 0 : 1 / sqrt(s->diagonal[row]);
  }
  *out = s->a;
  out->parts = 1;
  KR_TRY(KR_TAKE(arena, out->values, kr_rows_count(out)));
  for (int32_t row = 0; row < out->rows; row++) {
    KR_FOR_ROW(k, out, row) {
      out->values[k] = units[row] * kr_size_at(&s->a, k) * units[out->columns[k]];
    }
  }
  return KR_OK;
}

/* Replaces the links between unknowns with their sums between nodes. */
static kr_status condense(kr_arena *arena, const kr_stratum *s, kr_rows *links) {
  KR_SCRATCH(scratch, arena->budget);
  kr_rows nodes;
  kr_rows members;
  kr_rows to_nodes;
  KR_TRY(kr_rows_picker(&scratch, s->a.rows, s->nodes, 1, s->node_of, NULL, &nodes));
  KR_TRY(kr_rows_adjoint(&scratch, &nodes, &members));
  KR_TRY(kr_rows_multiply(&scratch, links, &nodes, &to_nodes));
  return kr_rows_multiply(arena, &members, &to_nodes, links);
}

static kr_status find_strong(kr_budget *budget, const kr_rows *links, bool *is_strong) {
  KR_SCRATCH(scratch, budget);
  double *bars = NULL;
  KR_TRY(KR_TAKE(&scratch, bars, links->rows));
  for (int32_t node = 0; node < links->rows; node++) {
    double strongest = 0;
    KR_FOR_ROW(k, links, node) {
      strongest = kr_larger(strongest, links->columns[k] == node ? 0 : links->values[k]);
    }
    bars[node] = kr_larger(negligible, relative_strength * strongest);
  }
  for (int32_t node = 0; node < links->rows; node++) {
    KR_FOR_ROW(k, links, node) {
      const int32_t other = links->columns[k];
      is_strong[k] =
          other != node && (links->values[k] >= bars[node] || links->values[k] >= bars[other]);
    }
  }
  return KR_OK;
}

/* A node whose strong neighbours are all free founds an aggregate of them. */
static int32_t found_aggregates(const kr_rows *links, const bool *is_strong, int32_t *founded) {
  int32_t count = 0;
  for (int32_t node = 0; node < links->rows; node++) {
    bool is_free = founded[node] < 0;
    bool has_links = false;
    for (int32_t k = links->starts[node]; is_free && k < links->starts[node + 1]; k++) {
      has_links |= is_strong[k];
      is_free = !is_strong[k] || founded[links->columns[k]] < 0;
    }
    if (is_free && has_links) {
      KR_FOR_ROW(k, links, node) {
        founded[is_strong[k] ? links->columns[k] : node] = count;
      }
      founded[node] = count++;
    }
  }
  return count;
}

/* Its own, or that to which it has the strongest link. */
static int32_t aggregate_for(const kr_rows *links, const bool *is_strong, const int32_t *founded,
                             int32_t node) {
  int32_t best = founded[node];
  double strongest = 0;
  for (int32_t k = links->starts[node]; founded[node] < 0 && k < links->starts[node + 1]; k++) {
    if (is_strong[k] && founded[links->columns[k]] >= 0 && links->values[k] > strongest) {
      strongest = links->values[k];
      best = founded[links->columns[k]];
    }
  }
  return best;
}

kr_status kr_aggregate(kr_arena *arena, const kr_stratum *fine, kr_aggregates *out) {
  KR_SCRATCH(scratch, arena->budget);
  kr_rows links;
  bool *is_strong = NULL;
  int32_t *founded = NULL;
  KR_TRY(weigh_links(&scratch, fine, &links));
  KR_TRY(fine->node_of ? condense(&scratch, fine, &links) : KR_OK);
  KR_TRY(KR_TAKE(arena, is_strong, kr_rows_count(&links)));
  KR_TRY(find_strong(arena->budget, &links, is_strong));
  KR_TRY(kr_arena_indices(&scratch, links.rows, &founded));

  *out = (kr_aggregates){found_aggregates(&links, is_strong, founded),
                         .is_strong = fine->node_of ? NULL : is_strong};
  KR_TRY(KR_TAKE(arena, out->of_row, fine->a.rows));
  for (int32_t row = 0; row < fine->a.rows; row++) {
    out->of_row[row] =
        aggregate_for(&links, is_strong, founded, fine->node_of ? fine->node_of[row] : row);
  }
  return KR_OK;
}
