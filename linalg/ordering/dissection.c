/* Each part is a range of the order, and is dissected as a task of its own. A small part is ordered
   by minimum degree with its halo in view: Pellegrini, Roman and Amestoy, Concurrency 12 (2000). */
#include "linalg/ordering/dissection.h"

#include <stdatomic.h>

#include "kernels/base/tasks.h"
#include "linalg/ordering/level_sets.h"
#include "linalg/ordering/minimum_degree.h"
#include "linalg/ordering/scotch.h"

/* In a part with fewer rows, a separator would take longer to find than it saves. */
enum { LEAF_ROWS = 2000 };

/* On a mesh in two dimensions, minimum degree does as well on larger parts as level sets would. */
enum { LEAF_ROWS_IN_PLANE = 16000 };

typedef struct dissection {
  const kr_adjacency *graph;
  int32_t *order;
  int dimensions;        /* of a mesh that is cut at level sets; 0 for Scotch's separators */
  double max_separator;  /* the rows that the first may have */
  int64_t top_separator; /* those that it has */
  bool has_given_up;     /* after the first separator */
  int32_t sparse;        /* the vertices before the dense ones */
  int32_t *marks;        /* for each thread, as in kr_graph_part */
  _Atomic kr_status status;
} dissection;

/* A range of the order, as the index of a task. */
static int64_t range_of(int32_t first, int32_t count) {
  return (int64_t)first << 32 | count;
}

static kr_graph_part part_of(const kr_tasks *tasks, const dissection *d, int64_t range) {
  return (kr_graph_part){d->graph, d->order + (range >> 32), (int32_t)range,
                         d->marks + (int64_t)kr_task_thread(tasks) * d->graph->count};
}

static int64_t count_rows(const kr_adjacency *g, const int32_t *vertices, int32_t count) {
  int64_t rows = 0;
  for (int32_t at = 0; at < count && g->weights; at++) {
    rows += g->weights[vertices[at]];
  }
  return g->weights ? rows : count;
}

/* Reorders the part by one of Scotch's separators, or by minimum degree for null `sizes`. */
static kr_status reorder(const kr_tasks *tasks, const kr_graph_part *part, int32_t *sizes) {
  kr_budget own = {0};
  KR_SCOPED_ARENA(scratch, &own);
  kr_adjacency g;
  int32_t *vertices = NULL;
  int32_t *order = NULL;
  KR_TRY(kr_extract_subgraph(&scratch, part, !sizes, &vertices, &g));
  KR_TRY(KR_ARENA_ALLOC(&scratch, order, g.count));
  KR_TRY(sizes ? kr_find_separator(&scratch, tasks, &g, order, sizes)
               : kr_order_within_halo(&own, &g, part->count, order));
  for (int32_t at = 0, placed = 0; at < g.count; at++) {
    if (order[at] < part->count) {
      part->vertices[placed++] = vertices[order[at]];
    }
  }
  return KR_OK;
}

/* A mesh has level sets of up to about 1.5 n^(1/2) vertices in a plane, and 2 n^(2/3) in space. A
   few long edges make them much wider, and then minimum degree does far better. */
static bool is_too_wide(const dissection *d, int32_t count, int32_t separator) {
  return d->dimensions > 0 && separator > d->dimensions * pow(count, 1 - 1.0 / d->dimensions);
}

/* A split that leaves more than this share on one side gains too little to go on with. */
static const double max_share = 0.95;

// NOLINTNEXTLINE(misc-no-recursion): each part is smaller by `max_share`.
static void dissect(const kr_tasks *tasks, void *arguments, int64_t range) {
  dissection *d = arguments;
  const kr_graph_part part = part_of(tasks, d, range);
  const int32_t first = (int32_t)(part.vertices - d->order);
  const int64_t leaf_rows = d->dimensions == 2 ? LEAF_ROWS_IN_PLANE : LEAF_ROWS;
  int32_t sizes[3] = {part.count, 0, 0};
  kr_status status = kr_is_interrupted(tasks) ? KR_NOT_SOLVED : d->status;
  if (status == KR_OK && count_rows(d->graph, part.vertices, part.count) > leaf_rows) {
    status = d->dimensions > 0 ? kr_split_at_level(&part, sizes) : reorder(tasks, &part, sizes);
  }

  const bool is_refused = is_too_wide(d, part.count, sizes[2]);
  if (status == KR_OK && part.count == d->sparse) {
    d->top_separator = count_rows(d->graph, part.vertices + sizes[0] + sizes[1], sizes[2]);
    d->has_given_up = is_refused || (double)d->top_separator > d->max_separator;
  }
  if (d->has_given_up) {
    return;
  }
  if (status == KR_OK && !is_refused &&
      (double)kr_max(sizes[0], sizes[1]) < max_share * part.count) {
    kr_task_spawn(tasks, dissect, d, range_of(first, sizes[0]));
    dissect(tasks, d, range_of(first + sizes[0], sizes[1]));
  } else if (status == KR_OK && part.count > 1) {
    status = reorder(tasks, &part, NULL);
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
  const int32_t first = (int32_t)index * LEAF_ROWS;
  const kr_graph_part part =
      part_of(tasks, d, range_of(first, (int32_t)kr_min(LEAF_ROWS, d->sparse - first)));
  if (d->status == KR_OK && reorder(tasks, &part, NULL) != KR_OK) {
    d->status = KR_OUT_OF_MEMORY;
  }
}

static void reorder_stretches(const kr_tasks *tasks, void *arguments, int64_t index) {
  (void)index;
  kr_task_for(tasks, kr_divide_up(((dissection *)arguments)->sparse, LEAF_ROWS), reorder_stretch,
              arguments);
}

/* The marks are not counted, since memory_limit must act alike for any number of threads. */
static kr_status run(kr_budget *budget, dissection *d, kr_task_fn root) {
  kr_budget uncounted = {0};
  KR_SCOPED_ARENA(scratch, &uncounted);
  const kr_adjacency *g = d->graph;
  const kr_tasks tasks = kr_setup_tasks(budget, g->starts[g->count]);
  KR_TRY(KR_ARENA_ALLOC(&scratch, d->marks, (int64_t)tasks.threads * g->count));
  kr_run_tasks(&tasks, root, d);
  KR_TRY(kr_check_interrupt(budget));
  return d->status == KR_OK ? KR_OK
                            : KR_FAIL(d->status, "out of memory on the host, for the ordering");
}

kr_status kr_order_by_dissection(kr_budget *budget, const kr_adjacency *g, double max_separator,
                                 int32_t *order, bool *is_ordered) {
  dissection d = {g, .order = order, .max_separator = max_separator};
  KR_TRY(run(budget, &d, dissect_all));
  *is_ordered = !d.has_given_up;
  return KR_OK;
}

kr_status kr_order_large_mesh(kr_budget *budget, const kr_adjacency *g, int32_t *order,
                              int64_t *top_separator) {
  const int32_t least_vertices = 100000; /* AMD takes a tenth of a second */
  dissection d = {g, .order = order, .max_separator = INFINITY};
  KR_TRY(g->count >= least_vertices ? kr_mesh_dimensions(budget, g, &d.dimensions) : KR_OK);
  KR_TRY(d.dimensions > 0 ? run(budget, &d, dissect_all) : KR_OK);
  *top_separator = d.dimensions > 0 && !d.has_given_up ? kr_max(d.top_separator, 1) : 0;
  return KR_OK;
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
