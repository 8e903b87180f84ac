/* The halo exchange. A rank's ghosts are the elements of x that its rows need from other ranks. An
   exchange defers any failure to the next all-reduce. */
#ifndef KRAIT_LINALG_DISTRIBUTED_HALO_H
#define KRAIT_LINALG_DISTRIBUTED_HALO_H

#include "linalg/distributed/columns_map.h"

typedef struct kr_neighbour {
  int rank;
  int64_t first, count; /* this neighbour's range in the halo buffer */
  int64_t run_start;    /* their first index in x if they are consecutive there, or -1 */
} kr_neighbour;

/* The elements that are sent, or those that are received, grouped by rank. */
typedef struct kr_halo_buffer {
  kr_space space;
  int neighbour_count;
  kr_neighbour *neighbours;
  void *values;   /* on the device */
  void *messages; /* `values`, or a host copy if the transport cannot use device memory */
} kr_halo_buffer;

typedef struct kr_halo {
  kr_context *context;
  kr_halo_buffer in, out;
  int32_t *sent_rows; /* the indices in x of the outgoing elements; on the device */
} kr_halo;

/* `out` starts zeroed. The caller destroys it before ending the arena, also after a failure. */
kr_status kr_halo_create(kr_arena *arena, kr_context *context, kr_dtype dtype,
                         const kr_columns_map *map, kr_halo *out);
void kr_halo_destroy(kr_halo *halo);

/* x must not change between these two calls. Afterwards `in.values` holds the ghosts. */
kr_status kr_halo_start(const kr_halo *halo, const void *x);
kr_status kr_halo_finish(const kr_halo *halo);

/* The adjoint: sends `in.values` to the ghosts' owners, which add them to y. */
kr_status kr_halo_start_adjoint(const kr_halo *halo);
kr_status kr_halo_finish_adjoint(const kr_halo *halo, void *y);

#endif
