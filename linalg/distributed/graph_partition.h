/* Dividing a distributed matrix's rows anew, so that few entries couple the ranks. */
#ifndef KRAIT_LINALG_DISTRIBUTED_GRAPH_PARTITION_H
#define KRAIT_LINALG_DISTRIBUTED_GRAPH_PARTITION_H

#include "linalg/distributed/par_csr.h"

/* Collective, on the host. Gives each row its new rank, in an array with room for the ghosts too.
   Each `block` consecutive rows stay together. */
kr_status kr_partition_rows(kr_arena *arena, const kr_par_csr *a, int32_t block, int32_t **out);

#endif
