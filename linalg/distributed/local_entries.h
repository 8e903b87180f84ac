/* A rank's rows of a square matrix on the host, with its neighbours' entries in its columns. For an
   operator that is not distributed, this is the whole matrix. */
#ifndef KRAIT_LINALG_DISTRIBUTED_LOCAL_ENTRIES_H
#define KRAIT_LINALG_DISTRIBUTED_LOCAL_ENTRIES_H

#include "linalg/csr/host_csr.h"
#include "linalg/operator/operator.h"

/* Local unknowns are numbered first, and then the ghosts. In a ghost row, only the entries in local
   columns are meaningful. */
typedef struct kr_local_entries {
  const kr_operator *op;
  kr_host_csr a;
  int32_t own, ghosts;
  int64_t first;                /* the global index of the first local row */
  const int64_t *ghost_numbers; /* global */
  const int32_t *sent_rows;     /* a host copy of the halo's */
} kr_local_entries;

/* Collective. The result is read-only, and lasts as long as the arena. */
kr_status kr_local_entries_of(kr_arena *arena, kr_operator *op, kr_local_entries *out);

/* A collective halo exchange on the host. `items` has an item of `size` bytes, a multiple of 4, for
   each local row and each ghost. The ghosts' items are fetched from their owners. */
kr_status kr_fetch_ghost_items(const kr_local_entries *entries, kr_budget *budget, size_t size,
                               void *items);

static inline int64_t kr_global_number(const kr_local_entries *entries, int32_t local) {
  return local < entries->own ? entries->first + local
                              : entries->ghost_numbers[local - entries->own];
}

#endif
