#include "linalg/distributed/columns_map.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/sort.h"
#include "linalg/array/shape.h"
#include "linalg/csr/device_csr.h"

int64_t kr_local_column(const kr_columns_map *map, int64_t global) {
  if (kr_is_own_column(map, global)) {
    return global - map->starts[map->rank];
  }
  const int64_t k = kr_search_sorted(map->ghosts, map->ghost_count, global);
  return k < map->ghost_count && map->ghosts[k] == global ? kr_own_columns(map) + k : -1;
}

kr_status kr_columns_map_create(kr_arena *arena, int64_t own_columns, kr_columns_map *out) {
  kr_context *context = arena->budget->context;
  *out = (kr_columns_map){.rank = kr_rank(context), .ranks = kr_rank_count(context)};
  KR_TRY(KR_ARENA_ALLOC_ON_HOST(arena, out->starts, out->ranks + 1));
  return kr_allgather_offsets(context, own_columns, out->starts);
}

kr_status kr_columns_map_copy(kr_arena *arena, const kr_columns_map *map, kr_columns_map *out) {
  const kr_columns_map given = *map;
  *out = given;
  if (!given.starts) {
    return KR_OK;
  }
  KR_TRY(KR_ARENA_ALLOC_ON_HOST(arena, out->starts, given.ranks + 1 + given.ghost_count));
  out->ghosts = out->starts + given.ranks + 1;
  memcpy(out->starts, given.starts, (size_t)(given.ranks + 1) * sizeof *given.starts);
  for (int64_t k = 0; k < given.ghost_count; k++) {
    out->ghosts[k] = given.ghosts[k];
  }
  return KR_OK;
}

static int compare_columns(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* A small table of recent columns spares the sort most of the repeats. */
kr_status kr_add_ghosts(kr_arena *arena, kr_column_list columns, kr_columns_map *map) {
  enum { RECENT = 1 << 14 };
  KR_SCOPED_ARENA(scratch, arena->budget);
  int64_t *recent = NULL;
  int64_t *all = NULL;
  int64_t count = 0;
  KR_TRY(KR_ARENA_ALLOC(&scratch, recent, RECENT));
  KR_TRY(KR_ARENA_ALLOC(&scratch, all, map->ghost_count + columns.count));
  for (; count < map->ghost_count; count++) {
    all[count] = map->ghosts[count];
  }
  for (int64_t k = 0; k < columns.count; k++) {
    const int64_t column =
        *(const int64_t *)((const char *)columns.first + (size_t)k * columns.stride);
    if (!kr_is_own_column(map, column) && recent[column % RECENT] != column + 1) {
      recent[column % RECENT] = column + 1;
      all[count++] = column;
    }
  }
  qsort(all, (size_t)count, sizeof *all, compare_columns);

  kr_columns_map wider = *map;
  wider.ghosts = all;
  wider.ghost_count = 0;
  for (int64_t k = 0; k < count; k++) {
    if (k == 0 || all[k] != all[wider.ghost_count - 1]) {
      all[wider.ghost_count++] = all[k];
    }
  }
  if (kr_own_columns(map) + wider.ghost_count > KR_MAX_INDEX) {
    return KR_FAIL(KR_UNSUPPORTED,
                   "a rank has %" PRId64
                   " columns with its ghosts; the limit is %d, so use more ranks",
                   kr_own_columns(map) + wider.ghost_count, KR_MAX_INDEX);
  }
  return kr_columns_map_copy(arena, &wider, map);
}

kr_status kr_gather_on_first_rank(kr_arena *arena, kr_columns_map *map) {
  const int64_t own = kr_own_columns(map);
  KR_TRY(kr_check_csr_size(map->starts[map->ranks]));
  map->ghost_count = map->rank == 0 ? map->starts[map->ranks] - own : 0;
  KR_TRY(KR_ARENA_ALLOC_ON_HOST(arena, map->ghosts, map->ghost_count));
  for (int64_t k = 0; k < map->ghost_count; k++) {
    map->ghosts[k] = own + k;
  }
  return KR_OK;
}

static void pack_requests(const void *self, kr_rank_buffers *requests) {
  const kr_columns_map *map = self;
  for (int64_t k = 0; k < map->ghost_count; k++) {
    const int owner = kr_owner_of(map, map->ghosts[k]);
    kr_rank_buffers_add(requests, owner,
                        &(int32_t){(int32_t)(map->ghosts[k] - map->starts[owner])});
  }
}

kr_status kr_request_ghosts(kr_arena *arena, const kr_columns_map *map, kr_rank_buffers *needed,
                            kr_rank_buffers *requested) {
  return kr_alltoallv(arena, arena->budget->context,
                      (kr_packer){sizeof(int32_t), pack_requests, map}, needed, requested);
}

typedef struct ghost_items {
  const kr_rank_buffers *requested;
  const char *own;
  int ranks;
} ghost_items;

static void pack_items(const void *self, kr_rank_buffers *buffers) {
  const ghost_items *g = self;
  const int32_t *rows = g->requested->items;
  for (int rank = 0; rank < g->ranks; rank++) {
    for (int64_t k = g->requested->starts[rank]; k < g->requested->starts[rank + 1]; k++) {
      kr_rank_buffers_add(buffers, rank, g->own + (size_t)rows[k] * buffers->size);
    }
  }
}

kr_status kr_fetch_ghost_items(kr_budget *budget, const kr_columns_map *map, size_t size,
                               void *items) {
  if (!map->starts) {
    return KR_OK;
  }
  KR_SCOPED_ARENA(scratch, budget);
  kr_rank_buffers requested;
  kr_rank_buffers received;
  KR_TRY(kr_request_ghosts(&scratch, map, NULL, &requested));
  const kr_packer packer = {size, pack_items, &(ghost_items){&requested, items, map->ranks}};
  KR_TRY(kr_alltoallv(&scratch, budget->context, packer, NULL, &received));
  memcpy((char *)items + (size_t)kr_own_columns(map) * size, received.items,
         (size_t)map->ghost_count * size);
  return KR_OK;
}
