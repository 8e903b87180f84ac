/* Finding, from a matrix's pattern, that its unknowns come in groups of one size. */
#ifndef KRAIT_LINALG_CSR_NODE_SIZE_H
#define KRAIT_LINALG_CSR_NODE_SIZE_H

#include "linalg/csr/host_csr.h"

/* The unknowns at each node of a mesh, up to 6, if they are consecutive and coupled to each other,
   as in elasticity; and otherwise 1. It looks at a sample of the rows. */
int kr_find_node_size(const kr_host_csr *a);

#endif
