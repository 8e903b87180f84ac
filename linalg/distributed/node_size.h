/* The consecutive unknowns that form a node: its rows reach the same nodes, in blocks that are over
   half full. */
#ifndef KRAIT_LINALG_DISTRIBUTED_NODE_SIZE_H
#define KRAIT_LINALG_DISTRIBUTED_NODE_SIZE_H

#include "linalg/csr/device_csr.h"

/* Collective, for each rank's rows. It is 1 if no size up to 6 shows and divides the rows of all.
 */
kr_status kr_find_node_size(const kr_arena *arena, const kr_device_csr *a, int *out);

#endif
