#include "linalg/ordering/scotch.h"

#include <setjmp.h>
#include <stdio.h>

/* After stdio.h, which it needs. */
#include <scotch/scotch.h>

/* Scotch neither survives every failure of malloc nor can be interrupted. So the build gives it the
   allocator below (tools/bazel/scotch.bzl), which leaves it by longjmp. On one thread it holds no
   lock, and nothing but this memory. */
typedef struct call {
  kr_arena *arena;
  const kr_tasks *tasks;
  jmp_buf escape;
} call;

static _Thread_local call *current;

void *kr_scotch_realloc(void *data, size_t bytes);
void *kr_scotch_malloc(size_t bytes);
void kr_scotch_free(void *data);
void kr_scotch_print(const char *format, ...);
void kr_scotch_warn(const char *format, ...);

void *kr_scotch_realloc(void *data, size_t bytes) {
  if (kr_is_interrupted(current->tasks) ||
      kr_arena_resize(current->arena, (int64_t)bytes, 1, &data) != KR_OK) {
    longjmp(current->escape, 1);
  }
  return data;
}

void *kr_scotch_malloc(size_t bytes) {
  return kr_scotch_realloc(NULL, bytes);
}

void kr_scotch_free(void *data) {
  kr_arena_drop(current->arena, data);
}

void kr_scotch_print(const char *format, ...) {
  (void)format;
}

void kr_scotch_warn(const char *format, ...) {
  (void)format;
}

/* One level of dissection: the better of a multilevel run and a level set, which on a regular grid
   finds the smaller diagonal cuts. A small graph's separator matters less, and gets fewer passes of
   Fiduccia-Mattheyses refinement. */
static const char strategy_text[] =
    "n{sep=/(levl=0)?((/(load>30000)?m{vert=200,low=h{pass=10},asc=f{bal=0.2}}"
    ":m{vert=100,low=h{pass=4},asc=f{bal=0.2,move=60,pass=3}};)"
    "|g{pass=2}f{bal=0.2,move=60,pass=3});,ole=s,ose=s}";

typedef struct request {
  const kr_adjacency *g;
  const int32_t *edge_weights;
  int32_t parts; /* or 0 for a separator */
  int32_t *out, *sizes;
} request;

static bool dissect_once(SCOTCH_Graph *graph, SCOTCH_Strat *strategy, const request *r) {
  SCOTCH_Num blocks = 0;
  SCOTCH_Num starts[5] = {0};
  const bool works = SCOTCH_stratGraphOrder(strategy, strategy_text) == 0 &&
                     SCOTCH_graphOrder(graph, strategy, NULL, r->out, &blocks, starts, NULL) == 0;
  for (int k = 0; k < 3; k++) {
    r->sizes[k] = k < blocks ? starts[k + 1] - starts[k] : 0;
  }
  return works;
}

/* The arena frees the strategy and the graphs. */
static bool serve(const request *r) {
  const kr_adjacency *g = r->g;
  SCOTCH_Strat strategy;
  SCOTCH_Context context;
  SCOTCH_Graph graph;
  SCOTCH_Graph bound;
  SCOTCH_stratInit(&strategy);
  SCOTCH_contextInit(&context);
  SCOTCH_graphInit(&graph);
  SCOTCH_graphInit(&bound);
  bool works =
      SCOTCH_contextRandomClone(&context) == 0 && SCOTCH_contextThreadSpawn(&context, 1, NULL) == 0;
  if (works) {
    SCOTCH_contextRandomSeed(&context, 1);
    works = SCOTCH_graphBuild(&graph, 0, g->count, g->starts, NULL, g->weights, NULL,
                              g->starts[g->count], g->neighbours, r->edge_weights) == 0 &&
            SCOTCH_contextBindGraph(&context, &graph, &bound) == 0 &&
            (r->sizes ? dissect_once(&bound, &strategy, r)
                      : SCOTCH_graphPart(&bound, r->parts, &strategy, r->out) == 0);
  }
  SCOTCH_contextExit(&context);
  return works;
}

/* A monitor that polls from inside Scotch may itself solve, so the outer call is put back. */
static kr_status call_scotch(kr_arena *arena, const kr_tasks *tasks, const request *r) {
  call *const outer = current;
  call own = {.arena = arena, .tasks = tasks};
  current = &own;
  if (setjmp(own.escape) != 0) {
    current = outer;
    return kr_was_interrupted(tasks) ? KR_NOT_SOLVED : KR_OUT_OF_MEMORY;
  }
  const bool works = serve(r);
  current = outer;
  return works ? KR_OK : KR_OUT_OF_MEMORY;
}

kr_status kr_find_separator(kr_arena *arena, const kr_tasks *tasks, const kr_adjacency *g,
                            int32_t *order, int32_t sizes[3]) {
  return call_scotch(arena, tasks, &(request){g, .out = order, .sizes = sizes});
}

kr_status kr_partition_graph(kr_arena *arena, const kr_adjacency *g, const int32_t *edge_weights,
                             int32_t count, int32_t *parts) {
  const kr_status status = call_scotch(arena, &(kr_tasks){.threads = 1},
                                       &(request){g, edge_weights, count, .out = parts});
  return status ? KR_FAIL(status, "out of memory for a partition of the graph") : KR_OK;
}
