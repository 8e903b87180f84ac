/* A rank's rows of a square matrix on the host, with its neighbours' entries in its columns. For an
   operator that is not distributed, this is the whole matrix. */
#ifndef KRAIT_LINALG_DISTRIBUTED_LOCAL_ENTRIES_H
#define KRAIT_LINALG_DISTRIBUTED_LOCAL_ENTRIES_H

#include "linalg/csr/host_csr.h"
#include "linalg/distributed/columns_map.h"
#include "linalg/operator/operator.h"

/* Local unknowns are numbered first, and then the ghosts. In a ghost row, only the entries in local
   columns are meaningful. */
typedef struct kr_local_entries {
  const kr_operator *op;
  kr_host_csr a;
  int32_t own, ghosts;
  kr_columns_map map;
} kr_local_entries;

/* Collective. The result is read-only, and lasts as long as the arena. */
kr_status kr_local_entries_of(kr_arena *arena, kr_operator *op, kr_local_entries *out);

static inline int64_t kr_global_number(const kr_local_entries *entries, int32_t local) {
  return kr_global_column(&entries->map, local);
}

#endif
