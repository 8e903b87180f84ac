/* amd_2 and camd_2 allocate nothing, and spare the copy that amd_order would make to symmetrise. */
#include "linalg/ordering/minimum_degree.h"

#include <suitesparse/amd.h>
#include <suitesparse/camd.h>

#include "linalg/array/shape.h"

enum { STARTS, LENGTHS, SIZES, NEXT, HEAD, ELEMENTS, DEGREES, FLAGS, CLASSES, BUCKETS, ARRAYS };

/* The graph as both routines take it, and their work space. */
typedef struct workspace {
  int32_t *of[ARRAYS];
  int32_t *edges, used, capacity;
} workspace;

static kr_status load(kr_arena *arena, const kr_adjacency *g, int arrays, workspace *out) {
  const int64_t n = g->count;
  const int64_t edges = g->starts[n];
  const int64_t capacity = kr_min(edges + edges / 5 + 2 * n, KR_MAX_INDEX); /* as AMD advises */
  if (capacity < edges + n) {
    return KR_FAIL(KR_UNSUPPORTED, "the matrix has too many entries to be ordered");
  }
  *out = (workspace){.capacity = (int32_t)capacity};
  KR_TRY(KR_ARENA_ALLOC(arena, out->edges, capacity + arrays * (n + 1)));
  for (int k = 0; k < arrays; k++) {
    out->of[k] = out->edges + capacity + k * (n + 1);
  }
  for (int32_t vertex = 0; vertex < n; vertex++) {
    out->of[STARTS][vertex] = out->used;
    KR_FOR_EDGES(k, g, vertex) {
      out->edges[out->used] = g->neighbours[k];
      out->used += g->neighbours[k] != vertex;
    }
    out->of[LENGTHS][vertex] = out->used - out->of[STARTS][vertex];
  }
  return KR_OK;
}

kr_status kr_order_by_amd(kr_budget *budget, const kr_adjacency *g, int32_t *order,
                          kr_amd_counts *counts) {
  KR_SCOPED_ARENA(scratch, budget);
  workspace w;
  double control[AMD_CONTROL] = {
      [AMD_DENSE] = (kr_dense_degree(g) + 0.5) / sqrt(g->count), [AMD_AGGRESSIVE] = 1};
  double info[AMD_INFO] = {0};
  KR_TRY(load(&scratch, g, CLASSES, &w));
  if (g->count > 0) {
    amd_2(g->count, w.of[STARTS], w.edges, w.of[LENGTHS], w.capacity, w.used, w.of[SIZES],
          w.of[NEXT], order, w.of[HEAD], w.of[ELEMENTS], w.of[DEGREES], w.of[FLAGS], control, info);
  }
  *counts = (kr_amd_counts){info[AMD_LNZ], info[AMD_NMULTSUBS_LDL], (int32_t)info[AMD_NDENSE]};
  return KR_OK;
}

kr_status kr_order_within_halo(kr_budget *budget, const kr_adjacency *g, int32_t inner,
                               int32_t *order) {
  KR_SCOPED_ARENA(scratch, budget);
  workspace w;
  double control[CAMD_CONTROL] = {[CAMD_DENSE] = CAMD_DEFAULT_DENSE, [CAMD_AGGRESSIVE] = 1};
  KR_TRY(load(&scratch, g, ARRAYS, &w));
  for (int32_t vertex = inner; vertex < g->count; vertex++) {
    w.of[CLASSES][vertex] = 1;
  }
  camd_2(g->count, w.of[STARTS], w.edges, w.of[LENGTHS], w.capacity, w.used, w.of[SIZES],
         w.of[NEXT], order, w.of[HEAD], w.of[ELEMENTS], w.of[DEGREES], w.of[FLAGS], control, NULL,
         w.of[CLASSES], w.of[BUCKETS]);
  return KR_OK;
}
