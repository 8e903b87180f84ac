/* The elements of x that a rank's rows need from other ranks, its *ghosts*, and those that it must
   send them. Exchanges defer their failures. */
#ifndef KRAIT_LINALG_DISTRIBUTED_HALO_H
#define KRAIT_LINALG_DISTRIBUTED_HALO_H

#include "linalg/distributed/alltoallv.h"

typedef struct kr_neighbour {
  int rank;
  int64_t first, count; /* of the border's elements */
  int64_t stretch;      /* where they start in x, if they follow one another there; or -1 */
} kr_neighbour;

/* The elements that cross in one direction, by rank. */
typedef struct kr_halo_buffer {
  kr_space space;
  int neighbour_count;
  kr_neighbour *neighbours;
  void *values;   /* on the device */
  void *messages; /* the same, or a copy on the host if the transport cannot reach them */
} kr_halo_buffer;

/* It starts zeroed. */
typedef struct kr_halo {
  kr_context *context;
  kr_halo_buffer in, out;
  int32_t *places; /* of the outgoing elements in x; on the device */
} kr_halo;

/* The columns that each rank owns, and this one's ghosts in order, both by global numbers. */
typedef struct kr_columns_map {
  int64_t *starts, *ghosts;
  int64_t ranks, ghost_count;
} kr_columns_map;

static inline int kr_owner_of(const kr_columns_map *map, int64_t column) {
  return (int)kr_place_among(map->starts, map->ranks, column);
}

/* The caller destroys `out` before it ends the arena, also after a failure. */
kr_status kr_halo_create(kr_arena *arena, kr_context *context, kr_dtype dtype,
                         const kr_columns_map *map, kr_halo *out);
void kr_halo_destroy(kr_halo *halo);

/* Between these x must not change. Afterwards `in.values` holds the ghosts. */
kr_status kr_halo_start(const kr_halo *halo, const void *x);
kr_status kr_halo_finish(const kr_halo *halo);

/* The adjoint: the ghosts go back, and their owners add them to y. */
kr_status kr_halo_start_back(const kr_halo *halo);
kr_status kr_halo_finish_back(const kr_halo *halo, void *y);

#endif
