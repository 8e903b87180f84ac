/* An operator that keeps a sparse matrix's present values. It reads the matrix's own arrays until
   that is about to get new ones, so a preconditioner that applies A needs no copy of it. */
#ifndef KRAIT_LINALG_SPARSE_SNAPSHOT_H
#define KRAIT_LINALG_SPARSE_SNAPSHOT_H

#include "linalg/operator/operator.h"

#include <pthread.h>

/* Those that share one matrix's values. The lock is for threads that share the null context. */
typedef struct kr_snapshots {
  pthread_mutex_t lock;
  struct kr_snapshot *first;
} kr_snapshots;

/* `snapshots` belongs to `a`, which the result keeps alive. */
kr_status kr_snapshots_add(kr_snapshots *snapshots, kr_operator *a, kr_operator **out);

/* Gives each its own copy of the values. */
kr_status kr_snapshots_detach(kr_snapshots *snapshots);

#endif
