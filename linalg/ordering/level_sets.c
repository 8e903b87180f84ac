#include "linalg/ordering/level_sets.h"

#include <string.h>

#include "linalg/ordering/minimum_degree.h"

enum { OUTSIDE = 0, UNSEEN = -1 }; /* any other mark is a level */

enum { BALLS_IN_GRAPH = 8, SAMPLE_VERTICES = 4000 };

enum { AHEAD = 8 }; /* a level is scattered in memory, so its edges are fetched so much earlier */

/* Lists at least `wanted` of the part's vertices in `queue` by levels, starting from its last, and
   marks each with its level. Each further component starts a new level. */
static void search(const kr_graph_part *whole, int32_t wanted, int32_t *queue) {
  const kr_adjacency *g = whole->graph;
  const int32_t *part = whole->vertices;
  const int32_t count = whole->count;
  int32_t *marks = whole->marks;
  for (int32_t at = 0; at < count; at++) {
    marks[part[at]] = UNSEEN;
  }
  for (int32_t head = 0, tail = 0, root = count - 1; tail < wanted; head++) {
    for (; head == tail; root--) {
      if (marks[part[root]] == UNSEEN) {
        marks[part[root]] = 1 + (head > 0 ? marks[queue[head - 1]] : 0);
        queue[tail++] = part[root];
      }
    }
    if (head + 2 * AHEAD < tail) {
      __builtin_prefetch(&g->starts[queue[head + 2 * AHEAD]]);
      __builtin_prefetch(&g->neighbours[g->starts[queue[head + AHEAD]]]);
    }
    const int32_t next_level = marks[queue[head]] + 1;
    KR_FOR_EDGES(k, g, queue[head]) {
      if (marks[g->neighbours[k]] == UNSEEN) {
        marks[g->neighbours[k]] = next_level;
        queue[tail++] = g->neighbours[k];
      }
    }
  }
}

/* A range of the queue. */
typedef struct level {
  int32_t first, end;
} level;

/* The narrowest of the levels that reach into the middle fifth of the queue. */
static level choose_level(const int32_t *marks, const int32_t *queue, int32_t count) {
  const int32_t margin = count / 5 * 2;
  level best = {0, count};
  for (level l = {0, 0}; l.first < count - margin; l.first = l.end) {
    while (l.end < count && marks[queue[l.end]] == marks[queue[l.first]]) {
      l.end++;
    }
    best = l.end > margin && l.end - l.first < best.end - best.first ? l : best;
  }
  return best;
}

static bool touches_next_level(const kr_adjacency *g, const int32_t *marks, int32_t vertex) {
  KR_FOR_EDGES(k, g, vertex) {
    if (marks[g->neighbours[k]] > marks[vertex]) {
      return true;
    }
  }
  return false;
}

static void clear_marks(const kr_graph_part *part) {
  for (int32_t at = 0; at < part->count; at++) {
    part->marks[part->vertices[at]] = OUTSIDE;
  }
}

/* The first search finds a vertex that is far from the others, where the second starts. */
kr_status kr_split_at_level(const kr_graph_part *part, int32_t sizes[3]) {
  kr_budget own = {0};
  KR_SCOPED_ARENA(scratch, &own);
  const int32_t count = part->count;
  int32_t *queue = NULL;
  KR_TRY(KR_ARENA_ALLOC(&scratch, queue, count));
  search(part, count, queue);
  memcpy(part->vertices, queue, (size_t)count * sizeof *queue);
  search(part, count, queue);

  const level cut = choose_level(part->marks, queue, count);
  int32_t below = 0;
  int32_t separator = count;
  for (int32_t at = 0; at < cut.end; at++) {
    const bool separates =
        at >= cut.first && touches_next_level(part->graph, part->marks, queue[at]);
    part->vertices[separates ? --separator : below++] = queue[at];
  }
  memcpy(part->vertices + below, queue + cut.end, (size_t)(count - cut.end) * sizeof *queue);
  clear_marks(part);
  sizes[0] = below;
  sizes[1] = count - cut.end;
  sizes[2] = count - separator;
  return KR_OK;
}

/* Searches `ball->count` vertices of the whole graph, from one of at least the mean degree near the
   middle. It leaves their levels in the ball's marks, and UNSEEN in the others. */
static kr_status grow_ball(kr_arena *arena, kr_graph_part *ball) {
  const kr_adjacency *g = ball->graph;
  const int64_t mean = g->starts[g->count] / g->count;
  int32_t centre = g->count / 2;
  while (kr_degree(g, centre) < mean) {
    centre = (centre + 1) % g->count;
  }
  kr_graph_part all = {g, .count = g->count};
  KR_TRY(KR_ARENA_ALLOC(arena, all.vertices, g->count));
  KR_TRY(KR_ARENA_ALLOC(arena, all.marks, g->count));
  KR_TRY(KR_ARENA_ALLOC(arena, ball->vertices, g->count));
  for (int32_t at = 0, vertex = centre; at < g->count; at++) {
    vertex = vertex + 1 < g->count ? vertex + 1 : 0;
    all.vertices[at] = vertex;
  }
  search(&all, ball->count, ball->vertices);
  ball->marks = all.marks;
  return KR_OK;
}

kr_status kr_sample_ball(kr_budget *budget, const kr_adjacency *g, kr_ball *out) {
  KR_SCOPED_ARENA(scratch, budget);
  kr_graph_part ball = {g, .count = g->count / BALLS_IN_GRAPH};
  *out = (kr_ball){0};
  if (ball.count == 0) {
    return KR_OK;
  }
  KR_TRY(grow_ball(&scratch, &ball));
  const int32_t last_level = ball.marks[ball.vertices[ball.count - 1]] - 1;
  for (int32_t at = 0; at < ball.count; at++) {
    out->surface += ball.marks[ball.vertices[at]] == last_level;
    out->volume += ball.marks[ball.vertices[at]] <= last_level;
  }
  return KR_OK;
}

kr_status kr_mesh_dimensions(kr_budget *budget, const kr_adjacency *g, int *out) {
  const int64_t max_spread = 20; /* of a degree over the mean */

  /* Multiply-adds for each entry. Networks have 1 to 5, a square grid 17 and a cubic one 70. */
  const double least_in_plane = 10;
  const double least_in_space = 55;
  const int64_t mean = g->starts[g->count] / g->count;
  *out = 0;
  for (int32_t vertex = 0; vertex < g->count; vertex++) {
    if (kr_degree(g, vertex) > max_spread * mean) {
      return KR_OK;
    }
  }

  KR_SCOPED_ARENA(scratch, budget);
  kr_graph_part ball = {g, .count = (int32_t)kr_min(SAMPLE_VERTICES, g->count)};
  KR_TRY(grow_ball(&scratch, &ball));
  memset(ball.marks, OUTSIDE, (size_t)g->count * sizeof *ball.marks);

  kr_adjacency sample;
  kr_amd_counts counts;
  int32_t *listed = NULL;
  KR_TRY(kr_extract_subgraph(&scratch, &ball, false, &listed, &sample));
  KR_TRY(kr_order_by_amd(budget, &sample, listed, &counts));
  *out = counts.multiply_adds > least_in_space * counts.entries   ? 3
         : counts.multiply_adds > least_in_plane * counts.entries ? 2
                                                                  : 0;
  return KR_OK;
}
