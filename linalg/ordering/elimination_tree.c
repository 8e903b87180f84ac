#include "linalg/ordering/elimination_tree.h"

#include <string.h>

static void invert(int32_t count, const int32_t *order, int32_t *positions) {
  for (int32_t at = 0; at < count; at++) {
    positions[order[at]] = at;
  }
}

/* Liu, ACM Trans. Math. Softw. 12 (1986), with path compression in `ancestors`. */
static void find_parents(const kr_adjacency *g, const int32_t *order, const int32_t *positions,
                         int32_t *ancestors, int32_t *parents) {
  for (int32_t at = 0; at < g->count; at++) {
    parents[at] = ancestors[at] = -1;
    KR_FOR_EDGES(k, g, order[at]) {
      for (int32_t below = positions[g->neighbours[k]]; below >= 0 && below < at;) {
        const int32_t next = ancestors[below];
        ancestors[below] = at;
        parents[below] = next < 0 ? at : parents[below];
        below = next;
      }
    }
  }
}

/* A parent comes after its children, so the subtrees' sizes give each its place without a stack.
   `ends` is work space. */
static void find_postorder(int32_t count, const int32_t *parents, int32_t *ends, int32_t *places) {
  int32_t *sizes = places;
  memset(sizes, 0, (size_t)count * sizeof *sizes);
  for (int32_t at = 0; at < count; at++) {
    sizes[at]++;
    if (parents[at] >= 0) {
      sizes[parents[at]] += sizes[at];
    }
  }
  for (int32_t at = count - 1, end_of_roots = count; at >= 0; at--) {
    int32_t *end = parents[at] >= 0 ? &ends[parents[at]] : &end_of_roots;
    ends[at] = *end - 1;
    *end -= sizes[at];
    places[at] = ends[at];
  }
}

static int32_t find_root(int32_t *sets, int32_t at) {
  for (; sets[at] != at; at = sets[at]) {
    sets[at] = sets[sets[at]];
  }
  return at;
}

/* A row of the factor is a union of paths in the tree. So it adds its weight where each path
   starts, and takes that off where the path meets the one before, and above the row itself. Sums
   over the subtrees are then the column counts: Gilbert, Ng and Peyton, SIAM J. Matrix Anal. Appl.
   15 (1994). */
static void count_columns(const kr_adjacency *g, const int32_t *positions, int32_t *sets,
                          int32_t *last_start, kr_elimination_tree *tree) {
  int32_t *counts = tree->column_counts;
  for (int32_t at = 0; at < g->count; at++) {
    sets[at] = at;
    last_start[at] = -1;
  }
  for (int32_t at = 0; at < g->count; at++) {
    const int32_t vertex = tree->order[at];
    KR_FOR_EDGES(k, g, vertex) {
      const int32_t row = positions[g->neighbours[k]];
      if (row > at) {
        const int32_t weight = kr_weight(g, g->neighbours[k]);
        counts[at] += weight;
        if (last_start[row] >= 0) {
          counts[find_root(sets, last_start[row])] -= weight;
        }
        last_start[row] = at;
      }
    }

    const int32_t weight = kr_weight(g, vertex);
    counts[at] += last_start[at] < 0 ? weight : 0;
    tree->entries += kr_front_entries(counts[at], weight);
    tree->multiply_adds += kr_front_work(counts[at], weight);
    if (tree->parents[at] >= 0) {
      counts[tree->parents[at]] += counts[at] - weight;
      sets[at] = tree->parents[at];
    }
  }
}

kr_status kr_find_elimination_tree(kr_arena *arena, const kr_adjacency *g, const int32_t *given,
                                   kr_elimination_tree *out) {
  KR_SCOPED_ARENA(scratch, arena->budget);
  int32_t *positions = NULL;
  int32_t *parents = NULL;
  int32_t *work = NULL;
  *out = (kr_elimination_tree){0};
  KR_TRY(KR_ARENA_ALLOC(arena, out->order, g->count));
  KR_TRY(KR_ARENA_ALLOC(arena, out->parents, g->count));
  KR_TRY(KR_ARENA_ALLOC(arena, out->column_counts, g->count));
  KR_TRY(KR_ARENA_ALLOC(&scratch, positions, g->count));
  KR_TRY(KR_ARENA_ALLOC(&scratch, parents, g->count));
  KR_TRY(KR_ARENA_ALLOC(&scratch, work, g->count));
  invert(g->count, given, positions);
  find_parents(g, given, positions, work, parents);

  int32_t *places = positions;
  find_postorder(g->count, parents, work, places);
  for (int32_t at = 0; at < g->count; at++) {
    out->order[places[at]] = given[at];
    out->parents[places[at]] = parents[at] >= 0 ? places[parents[at]] : -1;
  }
  invert(g->count, out->order, positions);
  count_columns(g, positions, work, parents, out);
  return KR_OK;
}
