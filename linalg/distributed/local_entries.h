/* A rank's rows of a square matrix, on the host, with what its neighbours hold of its columns. For
   an operator that is not distributed they are simply its entries. */
#ifndef KRAIT_LINALG_DISTRIBUTED_LOCAL_ENTRIES_H
#define KRAIT_LINALG_DISTRIBUTED_LOCAL_ENTRIES_H

#include "linalg/csr/host_csr.h"
#include "linalg/operator/operator.h"

/* The unknowns are numbered with the rank's own first, and then its ghosts. A ghost's row has its
   entries in the rank's own columns; any others in it mean nothing. */
typedef struct kr_local_entries {
  const kr_operator *op;
  kr_host_csr a;
  int32_t own, ghosts;
  int64_t first;                /* the global number of the first own row */
  const int64_t *ghost_numbers; /* global */
  const int32_t *sent_rows;     /* the halo's places */
} kr_local_entries;

/* All ranks call it together. The result lies in the arena, and is only for reading. */
kr_status kr_local_entries_of(kr_arena *arena, kr_operator *op, kr_local_entries *out);

/* `items` has one of `size` bytes, a multiple of 4, for each own row and each ghost. It fills in
   the ghosts' from their owners. All ranks call it together. */
kr_status kr_fetch_ghost_items(const kr_local_entries *entries, kr_budget *budget, size_t size,
                               void *items);

static inline int64_t kr_global_number(const kr_local_entries *entries, int32_t local) {
  return local < entries->own ? entries->first + local
                              : entries->ghost_numbers[local - entries->own];
}

#endif
