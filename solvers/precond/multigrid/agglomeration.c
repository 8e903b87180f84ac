#include "solvers/precond/multigrid/agglomeration.h"

#include <string.h>

/* With fewer rows a rank mostly waits for its halo, and its aggregates are cramped. */
static int group_for(const kr_arena *arena, const kr_columns_map *map, int least) {
  const int64_t enough_rows = arena->device->backend->host_memory ? 1000 : 50000;
  int group = least;
  while (group < map->ranks &&
         map->starts[map->ranks] < enough_rows * kr_divide_up(map->ranks, group)) {
    group *= 2;
  }
  return (int)kr_min(group, map->ranks);
}

/* An item is a coarse unknown's near-null vectors, and then its node within the group. */
typedef struct unknowns {
  int leader;
  int32_t count, first_node;
  int64_t reals;
  double *near_null, *item;
  int32_t *node_of;
} unknowns;

static void pack_unknowns(const void *self, kr_rank_buffers *buffers) {
  const unknowns *u = self;
  for (int32_t k = 0; k < u->count; k++) {
    memcpy(u->item, u->near_null + k * u->reals, (size_t)u->reals * sizeof *u->item);
    u->item[u->reals] = u->first_node + u->node_of[k];
    kr_rank_buffers_add(buffers, u->leader, u->item);
  }
}

static kr_status allocate_unknowns(kr_arena *on_host, unknowns *u) {
  KR_TRY(KR_ARENA_ALLOC(on_host, u->near_null, u->count * u->reals));
  KR_TRY(KR_ARENA_ALLOC(on_host, u->item, u->reals + 1));
  return KR_ARENA_ALLOC(on_host, u->node_of, u->count);
}

static kr_status copy_unknowns(kr_arena *arena, const unknowns *u, bool is_upload,
                               kr_setup_level *level) {
  void *const sides[2][2] = {{level->near_null, level->node_of}, {u->near_null, u->node_of}};
  const size_t sizes[] = {(size_t)u->reals * sizeof(double), sizeof(int32_t)};
  for (int k = 0; k < 2 && sides[0][k] && u->count > 0; k++) {
    const size_t bytes = (size_t)u->count * sizes[k];
    KR_TRY(is_upload ? KR_ON_ARENA(arena, memory.upload, sides[1][k], bytes, sides[0][k])
                     : KR_ON_ARENA(arena, memory.download, sides[0][k], bytes, sides[1][k]));
  }
  return KR_OK;
}

/* The map of a group's total, from that of its ranks' shares. */
static void merge_groups(int group, kr_columns_map *map) {
  for (int rank = 0; rank < map->ranks; rank++) {
    map->starts[rank] = map->starts[kr_min(group * kr_divide_up(rank, group), map->ranks)];
  }
}

static kr_status move_unknowns(kr_arena *arena, unknowns u, kr_par_level *coarse) {
  KR_SCOPED_ARENA(on_host, arena->budget);
  kr_setup_level *level = &coarse->own;
  kr_columns_map nodes;
  kr_rank_buffers received;
  KR_TRY(kr_columns_map_create(&on_host, level->nodes, &nodes));
  u.first_node = (int32_t)(nodes.starts[nodes.rank] - nodes.starts[u.leader]);
  KR_TRY(allocate_unknowns(&on_host, &u));
  KR_TRY(copy_unknowns(arena, &u, false, level));
  const kr_packer packer = {(size_t)(u.reals + 1) * sizeof(double), pack_unknowns, &u};
  KR_TRY(kr_alltoallv(&on_host, arena->budget->context, packer, NULL, &received));

  u.count = (int32_t)received.starts[nodes.ranks];
  KR_TRY(allocate_unknowns(&on_host, &u));
  for (int32_t k = 0; k < u.count; k++) {
    const double *item = (const double *)received.items + k * (u.reals + 1);
    memcpy(u.near_null + k * u.reals, item, (size_t)u.reals * sizeof *item);
    u.node_of[k] = (int32_t)item[u.reals];
  }
  merge_groups(coarse->group, &nodes);
  level->nodes = (int32_t)kr_own_columns(&nodes);
  KR_TRY(KR_ARENA_ALLOC(arena, level->near_null, u.count * u.reals));
  KR_TRY(level->node_of ? KR_ARENA_ALLOC(arena, level->node_of, u.count) : KR_OK);
  return copy_unknowns(arena, &u, true, level);
}

kr_status kr_agglomerate(kr_arena *arena, bool has_stalled, kr_par_csr *tentative,
                         kr_arena *coarse_arena, kr_par_level *coarse) {
  kr_columns_map *map = &tentative->map;
  const int before = coarse->group;
  coarse->group = group_for(arena, map, has_stalled ? 4 * before : before);
  if (coarse->group == before) {
    return KR_OK;
  }
  const int64_t first = map->starts[map->rank];
  const unknowns u = {map->rank - map->rank % coarse->group, tentative->local.cols,
                      .reals = (int64_t)coarse->own.vectors * tentative->local.reals_per_entry};
  merge_groups(coarse->group, map);
  map->ghost_count = map->rank == u.leader ? 0 : u.count;
  KR_TRY(KR_ARENA_ALLOC_ON_HOST(arena, map->ghosts, map->ghost_count));
  for (int64_t k = 0; k < map->ghost_count; k++) {
    map->ghosts[k] = first + k;
  }
  KR_TRY(kr_check_csr_size(kr_own_columns(map)));
  tentative->local.cols = (int32_t)(kr_own_columns(map) + map->ghost_count);
  return move_unknowns(coarse_arena, u, coarse);
}
