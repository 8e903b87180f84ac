#include "linalg/ordering/subgraph.h"

/* Numbers the neighbours of `vertices` that are not among them, and appends them there. */
static int32_t add_halo(const kr_adjacency *g, int32_t inner, int32_t *vertices, int32_t *numbers) {
  int32_t count = inner;
  for (int32_t at = 0; at < inner; at++) {
    KR_FOR_EDGES(k, g, vertices[at]) {
      const int32_t other = g->neighbours[k];
      if (numbers[other] == 0) {
        vertices[count++] = other;
        numbers[other] = count;
      }
    }
  }
  return count;
}

/* Gives each vertex of the halo its edges to the inner ones, which have theirs already. */
static void mirror_halo_edges(int32_t inner, kr_adjacency *g) {
  const int32_t edges = g->starts[inner];
  int32_t *ends = g->starts + 1;
  for (int32_t k = 0; k < edges; k++) {
    if (g->neighbours[k] >= inner) {
      ends[g->neighbours[k] + 1]++;
    }
  }
  ends[inner] = edges;
  for (int32_t vertex = inner; vertex < g->count; vertex++) {
    ends[vertex + 1] += ends[vertex];
  }
  for (int32_t vertex = 0; vertex < inner; vertex++) {
    KR_FOR_EDGES(k, g, vertex) {
      if (g->neighbours[k] >= inner) {
        g->neighbours[ends[g->neighbours[k]]++] = vertex;
      }
    }
  }
}

kr_status kr_extract_subgraph(kr_arena *arena, const kr_graph_part *part, bool with_halo,
                              int32_t **vertices, kr_adjacency *out) {
  const kr_adjacency *whole = part->graph;
  const int32_t inner = part->count;
  int32_t *numbers = part->marks; /* 1 + each vertex's number in the subgraph */
  int64_t edges = 0;
  for (int32_t at = 0; at < inner; at++) {
    edges += kr_degree(whole, part->vertices[at]);
  }
  const int64_t most = kr_min(inner + (with_halo ? edges : 0), whole->count);
  *out = (kr_adjacency){0};
  KR_TRY(KR_ARENA_ALLOC(arena, *vertices, most));
  KR_TRY(KR_ARENA_ALLOC(arena, out->starts, most + 2));
  KR_TRY(KR_ARENA_ALLOC(arena, out->neighbours, (1 + with_halo) * edges));
  KR_TRY(whole->weights && !with_halo ? KR_ARENA_ALLOC(arena, out->weights, inner) : KR_OK);

  for (int32_t at = 0; at < inner; at++) {
    (*vertices)[at] = part->vertices[at];
    numbers[part->vertices[at]] = at + 1;
  }
  out->count = with_halo ? add_halo(whole, inner, *vertices, numbers) : inner;
  for (int32_t at = 0, kept = 0; at < inner; at++) {
    KR_FOR_EDGES(k, whole, part->vertices[at]) {
      const int32_t other = numbers[whole->neighbours[k]] - 1;
      out->neighbours[kept] = other;
      kept += other >= 0 && other != at;
    }
    out->starts[at + 1] = kept;
    if (out->weights) {
      out->weights[at] = whole->weights[part->vertices[at]];
    }
  }
  if (out->count > inner) {
    mirror_halo_edges(inner, out);
  }
  for (int32_t at = 0; at < out->count; at++) {
    numbers[(*vertices)[at]] = 0;
  }
  return KR_OK;
}
