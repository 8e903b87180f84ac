/* Each part is a range of the order, and is dissected as a task of its own. A small part is ordered
   by minimum degree with its halo in view: Pellegrini, Roman and Amestoy, Concurrency 12 (2000). */
#include "linalg/ordering/dissection.h"

#include <stdatomic.h>

#include "kernels/base/tasks.h"
#include "linalg/ordering/minimum_degree.h"
#include "linalg/ordering/separator.h"

/* In a part with fewer rows, a separator would take longer to find than it saves. */
enum { LEAF_ROWS = 2000 };

typedef struct dissection {
  const kr_adjacency *graph;
  int32_t *order;
  int32_t sparse;   /* the vertices before the dense ones */
  int32_t *numbers; /* for each thread, every vertex's number in the subgraph in hand, or -1 */
  _Atomic kr_status status;
} dissection;

/* A range of the order, as the index of a task. */
static int64_t range_of(int32_t first, int32_t count) {
  return (int64_t)first << 32 | count;
}

/* Numbers the neighbours of `vertices` that are not among them, and appends them there. */
static int32_t add_halo(const dissection *d, int32_t inner, int32_t *vertices, int32_t *numbers) {
  int32_t count = inner;
  for (int32_t at = 0; at < inner; at++) {
    KR_FOR_EDGES(k, d->graph, vertices[at]) {
      const int32_t other = d->graph->neighbours[k];
      if (numbers[other] < 0) {
        numbers[other] = count;
        vertices[count++] = other;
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

/* The graph of the `inner` vertices of a part and, if asked, of its halo. `*vertices` lists them.
 */
static kr_status extract(const dissection *d, kr_arena *arena, int32_t *numbers,
                         const int32_t *part, int32_t inner, bool with_halo, int32_t **vertices,
                         kr_adjacency *out) {
  const kr_adjacency *whole = d->graph;
  int64_t edges = 0;
  for (int32_t at = 0; at < inner; at++) {
    edges += kr_degree(whole, part[at]);
  }
  const int64_t most = kr_min(inner + (with_halo ? edges : 0), whole->count);
  *out = (kr_adjacency){0};
  KR_TRY(KR_ARENA_ALLOC(arena, *vertices, most));
  KR_TRY(KR_ARENA_ALLOC(arena, out->starts, most + 2));
  KR_TRY(KR_ARENA_ALLOC(arena, out->neighbours, (1 + with_halo) * edges));
  KR_TRY(whole->weights && !with_halo ? KR_ARENA_ALLOC(arena, out->weights, inner) : KR_OK);

  for (int32_t at = 0; at < inner; at++) {
    (*vertices)[at] = part[at];
    numbers[part[at]] = at;
  }
  out->count = with_halo ? add_halo(d, inner, *vertices, numbers) : inner;
  for (int32_t at = 0, kept = 0; at < inner; at++) {
    KR_FOR_EDGES(k, whole, part[at]) {
      const int32_t other = numbers[whole->neighbours[k]];
      out->neighbours[kept] = other;
      kept += other >= 0 && other != at;
    }
    out->starts[at + 1] = kept;
    if (out->weights) {
      out->weights[at] = whole->weights[part[at]];
    }
  }
  if (out->count > inner) {
    mirror_halo_edges(inner, out);
  }
  for (int32_t at = 0; at < out->count; at++) {
    numbers[(*vertices)[at]] = -1;
  }
  return KR_OK;
}

/* Reorders the part by a separator, or by minimum degree for null `sizes`. */
static kr_status reorder(const dissection *d, int32_t *numbers, int32_t *part, int32_t count,
                         int32_t *sizes) {
  kr_budget own = {0};
  KR_SCOPED_ARENA(scratch, &own);
  kr_adjacency g;
  int32_t *vertices = NULL;
  int32_t *order = NULL;
  KR_TRY(extract(d, &scratch, numbers, part, count, !sizes, &vertices, &g));
  KR_TRY(KR_ARENA_ALLOC(&scratch, order, g.count));
  KR_TRY(sizes ? kr_find_separator(&g, order, sizes)
               : kr_order_within_halo(&own, &g, count, order));
  for (int32_t at = 0, placed = 0; at < g.count; at++) {
    if (order[at] < count) {
      part[placed++] = vertices[order[at]];
    }
  }
  return KR_OK;
}

static int64_t count_rows(const dissection *d, int32_t first, int32_t count) {
  int64_t rows = 0;
  for (int32_t at = first; at < first + count; at++) {
    rows += kr_weight(d->graph, d->order[at]);
  }
  return rows;
}

/* A split that leaves more than this share on one side gains too little to go on with. */
static const double max_share = 0.95;

// NOLINTNEXTLINE(misc-no-recursion): each part is smaller by `max_share`.
static void dissect(const kr_tasks *tasks, void *arguments, int64_t range) {
  dissection *d = arguments;
  const int32_t first = (int32_t)(range >> 32);
  const int32_t count = (int32_t)range;
  int32_t *numbers = d->numbers + (int64_t)kr_task_thread(tasks) * d->graph->count;
  int32_t sizes[3] = {count, 0, 0};
  kr_status status = kr_is_interrupted(tasks) ? KR_NOT_SOLVED : d->status;
  if (status == KR_OK && count_rows(d, first, count) > LEAF_ROWS) {
    status = reorder(d, numbers, d->order + first, count, sizes);
  }
  if (status == KR_OK && (double)kr_max(sizes[0], sizes[1]) < max_share * count) {
    kr_task_spawn(tasks, dissect, d, range_of(first, sizes[0]));
    dissect(tasks, d, range_of(first + sizes[0], sizes[1]));
  } else if (status == KR_OK && count > 1) {
    status = reorder(d, numbers, d->order + first, count, NULL);
  }
  if (status != KR_OK) {
    d->status = status;
  }
}

static void dissect_all(const kr_tasks *tasks, void *arguments, int64_t index) {
  dissection *d = arguments;
  const int32_t dense_degree = kr_dense_degree(d->graph);
  (void)index;
  for (int32_t vertex = 0, dense = d->graph->count; vertex < d->graph->count; vertex++) {
    d->order[kr_degree(d->graph, vertex) > dense_degree ? --dense : d->sparse++] = vertex;
  }
  dissect(tasks, d, range_of(0, d->sparse));
}

static void reorder_stretch(const kr_tasks *tasks, void *arguments, int64_t index) {
  dissection *d = arguments;
  const int64_t first = index * LEAF_ROWS;
  int32_t *numbers = d->numbers + (int64_t)kr_task_thread(tasks) * d->graph->count;
  const int32_t count = (int32_t)kr_min(LEAF_ROWS, d->sparse - first);
  if (d->status == KR_OK && reorder(d, numbers, d->order + first, count, NULL) != KR_OK) {
    d->status = KR_OUT_OF_MEMORY;
  }
}

static void reorder_stretches(const kr_tasks *tasks, void *arguments, int64_t index) {
  (void)index;
  kr_task_for(tasks, kr_divide_up(((dissection *)arguments)->sparse, LEAF_ROWS), reorder_stretch,
              arguments);
}

static kr_status run(kr_budget *budget, dissection *d, kr_task_fn root) {
  KR_SCOPED_ARENA(scratch, budget);
  const kr_adjacency *g = d->graph;
  const kr_tasks tasks = kr_setup_tasks(budget, g->starts[g->count]);
  KR_TRY(kr_arena_indices(&scratch, (int64_t)tasks.threads * g->count, &d->numbers));
  kr_run_tasks(&tasks, root, d);
  KR_TRY(kr_check_interrupt(budget));
  return d->status == KR_OK ? KR_OK
                            : KR_FAIL(d->status, "out of memory on the host, for the ordering");
}

kr_status kr_order_by_dissection(kr_budget *budget, const kr_adjacency *g, int32_t *order) {
  return run(budget, &(dissection){g, .order = order}, dissect_all);
}

kr_status kr_reorder_around_hubs(kr_budget *budget, const kr_adjacency *g, int32_t sparse,
                                 int32_t *order) {
  return run(budget, &(dissection){g, .order = order, .sparse = sparse}, reorder_stretches);
}

/* Each level of separators costs about so much for each edge and each vertex. */
double kr_dissection_work(const kr_adjacency *g, int32_t rows) {
  const double per_edge = 80;
  const double per_vertex = 800;
  return fmax(1, log2((double)rows / LEAF_ROWS)) *
         (per_edge * g->starts[g->count] + per_vertex * g->count);
}
