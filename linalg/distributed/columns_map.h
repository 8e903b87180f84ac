/* How a rank numbers the columns of its rows: its own first, and then its ghosts. */
#ifndef KRAIT_LINALG_DISTRIBUTED_COLUMNS_MAP_H
#define KRAIT_LINALG_DISTRIBUTED_COLUMNS_MAP_H

#include "linalg/distributed/alltoallv.h"

/* On the host. */
typedef struct kr_columns_map {
  int64_t *starts; /* each rank's first column, and then the total; null on a single rank */
  int64_t *ghosts; /* global, and ascending */
  int64_t ghost_count;
  int rank, ranks;
} kr_columns_map;

static inline int64_t kr_first_column(const kr_columns_map *map) {
  return map->starts ? map->starts[map->rank] : 0;
}

static inline int64_t kr_own_columns(const kr_columns_map *map) {
  return map->starts[map->rank + 1] - map->starts[map->rank];
}

static inline bool kr_is_own_column(const kr_columns_map *map, int64_t column) {
  return column >= map->starts[map->rank] && column < map->starts[map->rank + 1];
}

static inline int kr_owner_of(const kr_columns_map *map, int64_t column) {
  return (int)kr_search_sorted(map->starts, map->ranks, column);
}

static inline int64_t kr_global_column(const kr_columns_map *map, int64_t local) {
  return map->ghost_count == 0 || local < kr_own_columns(map)
             ? kr_first_column(map) + local
             : map->ghosts[local - kr_own_columns(map)];
}

/* It is -1 for a column that is neither the rank's own nor a ghost. */
int64_t kr_local_column(const kr_columns_map *map, int64_t global);

/* Collective: a map with no ghosts. These three allocate on the host, whatever the arena's device.
 */
kr_status kr_columns_map_create(kr_arena *arena, int64_t own_columns, kr_columns_map *out);
kr_status kr_columns_map_copy(kr_arena *arena, const kr_columns_map *map, kr_columns_map *out);

/* Global columns, `stride` bytes apart, in any order and with repeats. */
typedef struct kr_column_list {
  const void *first;
  int64_t count;
  size_t stride;
} kr_column_list;

/* Makes ghosts of those that are another rank's. */
kr_status kr_add_ghosts(kr_arena *arena, kr_column_list columns, kr_columns_map *map);

/* Makes every other rank's columns ghosts of the first rank, and leaves the rest with none. */
kr_status kr_gather_on_first_rank(kr_arena *arena, kr_columns_map *map);

/* Collective. Both buffers get int32_t indices among their owner's columns: of this rank's ghosts,
   and of what the others have as ghosts. */
kr_status kr_request_ghosts(kr_arena *arena, const kr_columns_map *map, kr_rank_buffers *needed,
                            kr_rank_buffers *requested);

/* A collective halo exchange on the host. `items` has an item of `size` bytes, a multiple of 4, for
   each column, and those of the ghosts are fetched. */
kr_status kr_fetch_ghost_items(kr_budget *budget, const kr_columns_map *map, size_t size,
                               void *items);

#endif
