#include "linalg/ordering/separator.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* After stdio.h, which it needs. */
#include <scotch/scotch.h>

/* Scotch leaves these to the program. Its calls also return a status. */
__attribute__((weak)) void SCOTCH_errorPrint(const char *const format, ...) {
  (void)format;
}

__attribute__((weak)) void SCOTCH_errorPrintW(const char *const format, ...) {
  (void)format;
}

/* One level of dissection: the better of a multilevel run and a level set, which on a regular grid
   finds the smaller diagonal cuts. A small graph's separator matters less, and gets fewer passes of
   Fiduccia-Mattheyses refinement. */
static const char strategy_text[] =
    "n{sep=/(levl=0)?((/(load>30000)?m{vert=200,low=h{pass=10},asc=f{bal=0.2}}"
    ":m{vert=100,low=h{pass=4},asc=f{bal=0.2,move=60,pass=3}};)"
    "|g{pass=2}f{bal=0.2,move=60,pass=3});,ole=s,ose=s}";

static SCOTCH_Strat strategy;
static bool has_strategy;
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

static bool parse_strategy(void) {
  pthread_mutex_lock(&parser_lock);
  if (!has_strategy) {
    has_strategy =
        SCOTCH_stratInit(&strategy) == 0 && SCOTCH_stratGraphOrder(&strategy, strategy_text) == 0;
  }
  const bool is_parsed = has_strategy;
  pthread_mutex_unlock(&parser_lock);
  return is_parsed;
}

/* Scotch does not survive every failure of malloc, so its needs are tried beforehand. */
static bool has_memory_for(const kr_adjacency *g) {
  const size_t per_edge = 32;
  const size_t per_vertex = 160;
  void *volatile trial =
      malloc(per_edge * (size_t)g->starts[g->count] + per_vertex * (size_t)g->count + 65536);
  const bool fits = trial != NULL;
  free(trial);
  return fits;
}

kr_status kr_find_separator(const kr_adjacency *g, int32_t *order, int32_t sizes[3]) {
  if (!has_memory_for(g)) {
    return KR_OUT_OF_MEMORY;
  }
  SCOTCH_Context context;
  SCOTCH_Graph graph;
  SCOTCH_Graph bound;
  SCOTCH_Num blocks = 0;
  SCOTCH_Num starts[5] = {0};
  SCOTCH_contextInit(&context);
  SCOTCH_graphInit(&graph);
  SCOTCH_graphInit(&bound);
  bool works = parse_strategy() && SCOTCH_contextRandomClone(&context) == 0 &&
               SCOTCH_contextThreadSpawn(&context, 1, NULL) == 0;
  if (works) {
    SCOTCH_contextRandomSeed(&context, 1);
    works = SCOTCH_graphBuild(&graph, 0, g->count, g->starts, NULL, g->weights, NULL,
                              g->starts[g->count], g->neighbours, NULL) == 0 &&
            SCOTCH_contextBindGraph(&context, &graph, &bound) == 0 &&
            SCOTCH_graphOrder(&bound, &strategy, NULL, order, &blocks, starts, NULL) == 0;
  }
  SCOTCH_graphExit(&bound);
  SCOTCH_graphExit(&graph);
  SCOTCH_contextExit(&context);
  for (int k = 0; k < 3; k++) {
    sizes[k] = k < blocks ? starts[k + 1] - starts[k] : 0;
  }
  return works ? KR_OK : KR_OUT_OF_MEMORY;
}
